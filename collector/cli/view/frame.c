#include "collector/cli/view/frame.h"

#include <inttypes.h>
#include <sys/param.h>

#include "collector/answers/words.h"
#include "collector/cli/view/paint.h"
#include "collector/render/chart_text.h"

#define COUNT(count) tl_count_words((uint64_t)(count)).text

/* At the right of a line, in what is left after `used` columns. */
static void draw_at_right(int line, int used, attr_t attributes, tl_buffer *text)
{
    int room = COLS - 1 - used;
    if (room > 0)
        tl_paint_span(line, COLS - 1 - tl_paint_measure(tl_buffer_span(text), room), attributes,
                      tl_buffer_span(text), room);
    tl_buffer_free(text);
}

static void draw_tabs(const tl_view_source *view, tl_view_page page)
{
    static const char *const names[] = {"Grid", "Histogram", "Scatter", "Bars", "Columns"};
    int end = 0;
    for (size_t i = 0; i < TL_COUNT(names); i++)
        end = tl_paint(0, end, i == page ? A_REVERSE | A_BOLD : A_NORMAL, " %zu %s ", i + 1,
                       names[i]);
    /* Where there is little room, the path goes without its wrapping. */
    const char *path = view->state.source.path.id_string ?: view->tap->path;
    tl_buffer title = {0};
    tl_buffer_printf(&title, "run %" PRId64 " · %s", view->source.run, path);
    if (end + 2 + (int)title.size > COLS && strncmp(path, "Paths[", strlen("Paths[")) == 0) {
        title.size -= strlen(path);
        tl_buffer_add(&title, path + strlen("Paths["), strcspn(path + strlen("Paths["), "]"));
    }
    draw_at_right(0, end + 1, A_BOLD, &title);
}

static void describe_flow(const tl_view_source *view, tl_buffer *out)
{
    if (tl_viewer_is_stepping(view->viewer))
        tl_buffer_add_text(out, "will hold at the next batch");
    else if (*view->tap->break_when)
        tl_buffer_printf(out, "will hold when %s", view->tap->break_when);
}

static void describe(const tl_view_grid *grid, tl_buffer *out)
{
    const tl_view_source *view = grid->view;
    const tl_viewing *state = &view->state;
    if (state->phase == TL_VIEWING_WAITING)
        tl_buffer_add_text(out, "for the run to start");
    else if (state->phase == TL_VIEWING_FLOWING)
        describe_flow(view, out);
    else if (state->at_breakpoint)
        tl_buffer_printf(out, "at row %s%s: %s", COUNT(state->position + 1),
                         grid->marked < 0 ? " (not shown)" : "",
                         state->breakpoint_error ?: view->tap->break_when);
    else if (state->phase == TL_VIEWING_HELD)
        tl_buffer_printf(out, "after row %s", COUNT(state->position + 1));
    else if (state->phase == TL_VIEWING_DETACHED)
        tl_buffer_add_text(out, "the job goes on");
    else if (state->failure)
        tl_buffer_add_text(out, state->failure);
    else
        tl_buffer_printf(out, "%s%s", state->run_status, view->source.tap ? "" : "; its last rows");
    if (state->hold && grid->batch_start >= 0)
        tl_buffer_printf(out, ", %s new", COUNT(grid->end - grid->batch_start));
}

static void draw_state(const tl_view_grid *grid)
{
    static const struct {
        const char *word;
        tl_colour colour;
    } badges[] = {
        [TL_VIEWING_WAITING] = {"WAITING", TL_CYAN},  [TL_VIEWING_FLOWING] = {"FLOWING", TL_GREEN},
        [TL_VIEWING_HELD] = {"HELD", TL_YELLOW},      [TL_VIEWING_DETACHED] = {"DETACHED"},
        [TL_VIEWING_FAILED] = {"TAP FAILED", TL_RED}, [TL_VIEWING_ENDED] = {"ENDED"},
    };
    const tl_viewing *state = &grid->view->state;
    int line = LINES - 2;
    int end = tl_paint(line, 0, A_REVERSE | A_BOLD | tl_paint_colour(badges[state->phase].colour),
                       " %s ", badges[state->phase].word);
    tl_buffer counts = {0}, words = {0};
    tl_buffer_printf(&counts, "passed %s · shown %s", COUNT(state->passed), COUNT(grid->end));
    if (state->expired)
        tl_buffer_printf(&counts, " · newest %s kept", COUNT(grid->end - grid->first));
    if (state->dropped)
        tl_buffer_printf(&counts, " · lost %s", COUNT(state->dropped));
    describe(grid, &words);
    tl_paint_span(line, end + 1, A_NORMAL, tl_buffer_span(&words),
                  COLS - end - 4 - tl_paint_measure(tl_buffer_span(&counts), COLS));
    draw_at_right(line, end + 1, A_NORMAL, &counts);
    tl_buffer_free(&words);
}

void tl_view_frame_draw(const tl_view_grid *grid, tl_view_page page)
{
    draw_tabs(grid->view, page);
    draw_state(grid);
}

/* `hints` is pairs of a key and what it does, with a | after each. Those with no room are left out.
 */
static int draw_hints(int end, int edge, const char *hints)
{
    for (size_t size; (size = strcspn(hints, "|")); hints += size + 1) {
        size_t key = strcspn(hints, " ");
        if (end + tl_paint_measure((tl_span){hints, size}, COLS) > edge)
            break;
        end = tl_paint_span(LINES - 1, end, A_BOLD | tl_paint_colour(TL_CYAN),
                            (tl_span){hints, key}, COLS);
        end = tl_paint_span(LINES - 1, end, A_NORMAL, (tl_span){hints + key, size - key}, COLS) + 2;
    }
    return end;
}

void tl_view_frame_draw_hints(const tl_view_source *view, tl_view_page page)
{
    static const char *const of_page[] = {
        [TL_GRID_PAGE] = "y copy|w save|Enter row|End newest|[] batches|",
        [TL_HISTOGRAM_PAGE] = "←→ column|",
        [TL_SCATTER_PAGE] = "←→ column across|↑↓ column up|",
        [TL_COLUMN_CHART_PAGE] = "←→ column|↑↓ count or sum|",
        [TL_COLUMNS_PAGE] = "Space show or hide|a all|←→ row|",
        [TL_KEYS_PAGE] = "Esc back|",
    };
    enum { LAST_HINTS = 16 };
    int end = 1, edge = COLS - LAST_HINTS;
    if (!tl_viewing_is_over(&view->state))
        end = draw_hints(end, edge,
                         tl_viewer_is_stepping(view->viewer) || view->state.hold
                             ? "c continue|s step|d detach|"
                             : "p pause|d detach|");
    draw_hints(draw_hints(end, edge, of_page[page]), COLS, "? keys|q quit|");
}

void tl_view_frame_draw_empty(const tl_view_source *view)
{
    const tl_viewing *state = &view->state;
    int line = TL_PAGE_TOP + 2;
    if (state->phase == TL_VIEWING_WAITING)
        tl_paint(line, 2, A_NORMAL, "In another terminal: tapline start %" PRId64,
                 view->source.run);
    else if (state->failure)
        tl_paint(line, 2, tl_paint_colour(TL_RED), "%s", state->failure);
    else if (tl_viewing_is_over(state))
        tl_paint(line, 2, A_NORMAL,
                 state->met ? "There are no rows to show." : "No rows were seen on this path.");
    else if (!state->met)
        tl_paint(line, 2, A_NORMAL, "Waiting for rows on '%s'.", view->tap->path);
    else
        tl_paint(line, 2, A_NORMAL, "No row has %s since the viewer was attached.",
                 *view->tap->where ? "matched" : "passed");
}

void tl_view_frame_draw_keys(void)
{
    static const char *const keys[][2] = {
        {"p", "Pause: hold the job at its next batch"},
        {"s or n", "Step: let one more batch through"},
        {"c", "Continue, up to the next breakpoint"},
        {"d", "Detach: let the job go, and keep the rows here"},
        {"q", "Detach and quit"},
        {"", ""},
        {"1 to 5, Tab", "Choose a page"},
        {"arrows, hjkl", "Scroll; in a chart, choose the columns"},
        {"PgUp PgDn", "A screen at a time"},
        {"[ ]", "A batch at a time"},
        {"Home End, g G", "The oldest row; the newest, and follow it"},
        {"Enter", "The row's values, with the columns' types"},
        {"", ""},
        {"y", "Copy the rows in sight to the clipboard"},
        {"w", "Save all the rows as CSV"},
        {"", ""},
        {"∅", "is NULL; an empty cell is empty text"},
        {"▶", "is the row that met the breakpoint"},
    };
    for (size_t i = 0; i < MIN(TL_COUNT(keys), tl_page_height() - 1); i++) {
        tl_paint(TL_PAGE_TOP + 1 + (int)i, 2, A_BOLD | tl_paint_colour(TL_CYAN), "%s", keys[i][0]);
        tl_paint(TL_PAGE_TOP + 1 + (int)i, 18, A_NORMAL, "%s", keys[i][1]);
    }
}
