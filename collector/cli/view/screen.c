/* screen.c - `view` on a terminal: its loop, its keys and its charts. */
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/cli/view/frame.h"
#include "collector/cli/view/paint.h"
#include "collector/render/chart_text.h"
#include "collector/rows/row_source.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"

enum {
    POLL_MS = 40,
    IDLE_POLL_MS = 500,
    ESCAPE = 27,
    DELETE = 127,
    CLEAR_LINE = 'U' - '@',
    REPAINT = 'L' - '@'
};

typedef enum { NO_ERRAND, COPY, SAVE } errand;

typedef struct {
    tl_view_source *view;
    tl_view_grid grid;
    tl_view_page page;
    size_t column; /* the current one in the list */
    bool loaded, quitting;

    tl_chart_request charts[TL_CHART_KINDS];
    bool chosen[TL_CHART_KINDS];
    tl_buffer chart;    /* as text; empty if it has to be made anew */
    int64_t chart_rows; /* `grid.end` when it was made */

    errand errand; /* to be done with the next frame's rows */
    bool naming;   /* a file */
    tl_buffer file, clipboard;
    tl_error message; /* in place of the hints, until the next key */
    bool alarming;
    size_t versions_noted; /* of the columns: the size of the rowset's list of them */
} screen;

static bool shows_chart(const screen *self)
{
    return self->page >= TL_HISTOGRAM_PAGE && self->page <= TL_COLUMN_CHART_PAGE;
}

/* ---- Drawing ---- */

static int make_chart(screen *self, tl_error *error)
{
    tl_view_source *view = self->view;
    tl_chart_kind kind = (tl_chart_kind)(self->page - TL_HISTOGRAM_PAGE);
    tl_chart_request *request = &self->charts[kind];
    size_t width = view->rowset.schema.width;
    bool usable = self->chosen[kind] && request->x < width && request->y < width;
    int result = usable ? 0 : tl_view_source_choose_chart(view, kind, request, error);
    self->chosen[kind] = true;
    tl_chart_text_fit(request, (size_t)COLS, tl_page_height() - 1);
    tl_chart chart = {0};
    if (result == 0)
        result = tl_chart_make(&chart, view->reading.store, &view->rowset, request, error);
    tl_buffer_clear(&self->chart);
    if (result == 0)
        tl_chart_text(&chart, (size_t)COLS, tl_page_height() - 1, &self->chart);
    self->chart_rows = self->grid.end;
    tl_chart_free(&chart);
    return result;
}

/* Block elements, U+2580 to U+259F, are the data, and get the colour. */
static bool is_block(const char *text)
{
    return text[0] == '\xe2' && text[1] == '\x96';
}

static int draw_chart(screen *self, tl_error *error)
{
    int result =
        self->chart.size && self->chart_rows == self->grid.end ? 0 : make_chart(self, error);
    int line = TL_PAGE_TOP + 1, column = 0;
    for (const char *at = tl_buffer_text(&self->chart), *end; *at && line < LINES - 2; at = end) {
        bool block = is_block(at);
        for (end = at; *end && *end != '\n' && is_block(end) == block;)
            end += block ? 3 : 1;
        attr_t attributes =
            line == TL_PAGE_TOP + 1 ? A_BOLD : tl_paint_colour(block ? TL_CYAN : TL_PLAIN);
        column = tl_paint_span(line, column, attributes, (tl_span){at, (size_t)(end - at)}, COLS);
        if (*end == '\n')
            end++, line++, column = 0;
    }
    return result;
}

static int draw_page(screen *self, tl_error *error)
{
    if (self->page == TL_KEYS_PAGE) {
        tl_view_frame_draw_keys();
        return 0;
    }
    size_t width = self->view->rowset.schema.width;
    self->column = MIN(self->column, MAX(width, 1) - 1);
    if (self->page == TL_COLUMNS_PAGE && width > 0)
        return tl_view_grid_draw_columns(&self->grid, self->column, error);
    if (self->grid.first == self->grid.end)
        tl_view_frame_draw_empty(self->view);
    else if (shows_chart(self))
        return draw_chart(self, error);
    return self->page == TL_GRID_PAGE ? tl_view_grid_draw(&self->grid, error) : 0;
}

static void draw_last_line(screen *self)
{
    if (self->naming) {
        int end = tl_paint(LINES - 1, 1, A_BOLD, "Save as: ");
        end = tl_paint_span(LINES - 1, end, A_NORMAL, tl_buffer_span(&self->file), COLS);
        tl_paint(LINES - 1, end, A_REVERSE, " ");
    } else if (*self->message.text) {
        tl_paint(LINES - 1, 1, tl_paint_colour(self->alarming ? TL_RED : TL_GREEN), "%s",
                 self->message.text);
    } else {
        tl_view_frame_draw_hints(self->view, self->page);
    }
}

static void run_errand(screen *self)
{
    if (self->errand == COPY)
        self->alarming = tl_view_grid_copy(&self->grid, &self->clipboard, &self->message) < 0;
    else if (self->errand == SAVE)
        self->alarming =
            tl_view_grid_save(&self->grid, tl_buffer_text(&self->file), &self->message) < 0;
    self->errand = NO_ERRAND;
}

/* Only a new version of the columns can hide more. */
static void note_hidden(screen *self)
{
    tl_view_source *view = self->view;
    if (view->rowset.version_list.size == self->versions_noted)
        return;
    self->versions_noted = view->rowset.version_list.size;
    tl_buffer notes = {0};
    tl_row_source_note_hidden(&view->source, view->reading.store, TL_ALL_COLUMNS, &notes);
    if (notes.size && !self->alarming) {
        *self->message.text = '\0';
        for (char *rest = (char *)tl_buffer_text(&notes); rest && *rest;)
            tl_error_append(&self->message, "%s%s", *self->message.text ? "; " : "",
                            strsep(&rest, "\n"));
    }
    tl_buffer_free(&notes);
}

static int draw(screen *self, tl_error *error)
{
    tl_view_source *view = self->view;
    tl_store_begin_snapshot(view->reading.store);
    int result = 0;
    if (view->viewer || !self->loaded)
        result = tl_view_source_refresh(view, error) ?: tl_view_grid_update(&self->grid, error);
    self->loaded = true;
    note_hidden(self);
    erase();
    if (result == 0 && (result = draw_page(self, error)) == 0) {
        run_errand(self);
        tl_view_frame_draw(&self->grid, self->page);
        draw_last_line(self);
    }
    if ((result = tl_snapshot_end(view->reading.store, result, error)) < 0)
        return result;
    refresh();
    (void)tl_write_all(STDOUT_FILENO, self->clipboard.data, self->clipboard.size);
    tl_buffer_clear(&self->clipboard);
    return 0;
}

/* ---- Keys ---- */

static size_t turn(size_t index, bool forward, size_t count)
{
    return (index + (forward ? 1 : count - 1)) % count;
}

static void press_in_chart(screen *self, int key)
{
    tl_chart_request *request = &self->charts[self->page - TL_HISTOGRAM_PAGE];
    size_t width = MAX(self->view->rowset.schema.width, 1);
    if (key == KEY_LEFT || key == KEY_RIGHT) {
        request->x = turn(request->x, key == KEY_RIGHT, width);
    } else if (key != KEY_UP && key != KEY_DOWN) {
        return;
    } else if (self->page == TL_SCATTER_PAGE) {
        request->y = turn(request->y, key == KEY_DOWN, width);
    } else { /* a count comes after the last column's sum */
        size_t next = turn(request->sums ? request->y : width, key == KEY_DOWN, width + 1);
        request->sums = next < width;
        request->y = next % width;
    }
    self->chart.size = 0;
}

static void press_in_columns(screen *self, int key)
{
    size_t width = self->view->rowset.schema.width, page = (size_t)tl_view_grid_height();
    if (width == 0)
        return;
    tl_view_column *columns = tl_view_grid_column(&self->grid, 0);
    bool any_hidden = false;
    for (size_t i = 0; i < width; i++)
        any_hidden |= columns[i].hidden;
    if (key == KEY_UP || key == KEY_DOWN)
        self->column = turn(self->column, key == KEY_DOWN, width);
    else if (key == KEY_NPAGE || key == KEY_END)
        self->column = MIN(self->column + (key == KEY_END ? width : page), width - 1);
    else if (key == KEY_PPAGE || key == KEY_HOME)
        self->column -= MIN(self->column, key == KEY_HOME ? width : page);
    else if (key == KEY_LEFT || key == KEY_RIGHT)
        tl_view_grid_press(&self->grid, key == KEY_LEFT ? KEY_UP : KEY_DOWN);
    else if (key == ' ')
        columns[self->column].hidden ^= true;
    for (size_t i = 0; key == 'a' && i < width; i++)
        columns[i].hidden = !any_hidden;
    if (key == ' ' || key == 'a')
        self->grid.left = 0;
}

static void press_in_name(screen *self, int key)
{
    tl_buffer *name = &self->file;
    self->naming = key != '\n' && key != ESCAPE;
    if (key == '\n' && name->size)
        self->errand = SAVE;
    else if (key == CLEAR_LINE)
        name->size = 0;
    else if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
        while (name->size && tl_utf8_continues(name->data[--name->size]))
            ;
    else if (key >= ' ' && key <= UCHAR_MAX)
        tl_buffer_add_byte(name, (char)key);
}

static void steer(screen *self, tl_viewer_order order)
{
    if (tl_viewing_is_over(&self->view->state))
        return;
    /* Only a step from a hold shows where one batch ends and the next begins. */
    if (order == TL_VIEWER_CONTINUE) {
        self->grid.held_end = -1;
        self->grid.following = true;
    }
    self->alarming =
        tl_view_source_steer(self->view, order, self->view->state.hold, &self->message) < 0;
}

static void turn_to(screen *self, int page)
{
    self->page = (tl_view_page)page;
    self->chart.size = 0;
}

static void press_on_page(screen *self, int key)
{
    static const char letters[] = "hjklgG";
    static const int meanings[] = {KEY_LEFT, KEY_DOWN, KEY_UP, KEY_RIGHT, KEY_HOME, KEY_END};
    const char *letter = key > 0 && key <= CHAR_MAX ? strchr(letters, key) : NULL;
    key = letter ? meanings[letter - letters] : key;
    if (key >= '1' && key < '1' + TL_KEYS_PAGE)
        turn_to(self, key - '1');
    else if (key == '\t' || key == KEY_BTAB)
        turn_to(self, (int)turn(self->page, key == '\t', TL_KEYS_PAGE));
    else if (key == '?' && self->page != TL_KEYS_PAGE)
        turn_to(self, TL_KEYS_PAGE);
    else if (key == '\n' || key == ESCAPE || key == '?')
        turn_to(self, key == '\n' && self->page == TL_GRID_PAGE ? TL_COLUMNS_PAGE : TL_GRID_PAGE);
    else if (shows_chart(self))
        press_in_chart(self, key);
    else if (self->page == TL_COLUMNS_PAGE)
        press_in_columns(self, key);
    else if (self->page == TL_GRID_PAGE)
        tl_view_grid_press(&self->grid, key);
}

static void press(screen *self, int key)
{
    *self->message.text = '\0';
    if (key == KEY_RESIZE || key == REPAINT) {
        clear();
        turn_to(self, (int)self->page);
    } else if (self->naming) {
        press_in_name(self, key);
    } else if (key == 'q') {
        self->quitting = true;
    } else if (key == 'p' || key == 's' || key == 'n') {
        steer(self, key == 'p' ? TL_VIEWER_PAUSE : TL_VIEWER_STEP);
    } else if (key == 'c' || key == 'd') {
        steer(self, key == 'c' ? TL_VIEWER_CONTINUE : TL_VIEWER_DETACH);
    } else if (key == 'y') {
        self->errand = COPY;
    } else if (key == 'w') {
        self->naming = true;
    } else {
        press_on_page(self, key);
    }
}

/* ---- The loop ---- */

/* Waits for a key, or for news once `rest_until` has come. Keys that piled up are taken together.
 */
static void await_change(screen *self, int64_t rest_until)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    for (bool pressed = false; !self->quitting && !tl_view_source_signal && !self->errand;) {
        int key = getch();
        if (key != ERR) {
            press(self, key == KEY_ENTER ? '\n' : key);
            pressed = true;
            continue;
        }
        if (pressed)
            return;
        poll(&input, 1, self->view->viewer ? POLL_MS : IDLE_POLL_MS);
        self->quitting = input.revents & (POLLHUP | POLLERR | POLLNVAL);
        if (!input.revents && tl_clock() >= rest_until && tl_view_source_has_changed(self->view))
            return;
    }
}

int tl_view_source_on_screen(tl_view_source *self, tl_error *error)
{
    screen view = {
        self,
        {self, .following = self->viewer || !self->source.tap,
         .held_end = self->tap->pause ? 0 : -1, .batch_start = -1, .marked = -1},
        self->charting ? TL_HISTOGRAM_PAGE + self->chart : TL_GRID_PAGE,
    };
    SCREEN *terminal;
    int result = tl_paint_begin(&terminal, error);
    if (result < 0)
        return result;
    tl_buffer_printf(&view.file, "run-%" PRId64 ".csv", self->source.run);
    while (result == 0 && !view.quitting && !tl_view_source_signal) {
        int64_t began = tl_clock();
        result = draw(&view, error);
        /* News is drawn for a quarter of the time at most, so the job keeps its cores. */
        if (result == 0)
            await_change(&view, began + 4 * (tl_clock() - began));
    }
    tl_paint_end(terminal);
    tl_view_grid_free(&view.grid);
    tl_buffer_free(&view.chart);
    tl_buffer_free(&view.file);
    tl_buffer_free(&view.clipboard);
    return result;
}
