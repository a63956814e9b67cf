#include "collector/render/trace_text.h"
#include "collector/answers/trace/cells.h"
#include "collector/answers/words.h"

enum { SHOWN_ROWS = 3, INDENT = 7, USUAL_COLUMNS = 100 };

typedef struct {
    const char *verdict, *mark, *words;
    tl_colour colour;
} verdict_style;

static const verdict_style *verdict_style_of(const tl_value *step)
{
    static const verdict_style verdict_styles[] = {
        {"seen", "●", "seen", TL_GREEN},
        {"changed", "●", "changed", TL_CYAN},
        {"multiplied", "▲", "multiplied", TL_YELLOW},
        {"reduced", "▼", "reduced", TL_YELLOW},
        {"dropped", "✕", "dropped here", TL_RED},
        {"not_captured", "?", "not captured here", TL_DIM},
        {"absent", "·", "not here", TL_DIM},
    };
    size_t i = 0;
    while (i + 1 < TL_COUNT(verdict_styles) &&
           strcmp(verdict_styles[i].verdict, step[TL_STEP_VERDICT].text.data) != 0)
        i++;
    return &verdict_styles[i];
}

static tl_colour show_mark(const tl_value *step, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, field == TL_STEP_VERDICT ? verdict_style_of(step)->words
                                                      : verdict_style_of(step)->mark);
    return verdict_style_of(step)->colour;
}

static tl_colour show_label(const tl_value *step, size_t field, tl_buffer *text)
{
    tl_show_text(step, field, text);
    return verdict_style_of(step)->colour == TL_DIM ? TL_PLAIN : TL_BOLD;
}

static bool is_change(const tl_value *cell, const char *change)
{
    return strcmp(cell[TL_TRACE_CELL_CHANGE].text.data, change) == 0;
}

/* Returns its width. */
static size_t put_cell(tl_page page, const tl_value *cell)
{
    bool added = is_change(cell, "added"), removed = is_change(cell, "removed");
    bool changed = is_change(cell, "changed") || is_change(cell, "respelled");
    tl_buffer text = {0};
    tl_buffer_printf(&text, "%s%s",
                     added     ? "+"
                     : removed ? "-"
                               : "",
                     cell[TL_TRACE_CELL_COLUMN].text.data);
    size_t width = tl_screen_add(page.screen, page.out, TL_DIM, tl_buffer_span(&text), 0);
    text.size = 0;
    tl_buffer_add(&text, " ", !removed);
    if (changed)
        tl_contrast_quote(&cell[TL_TRACE_CELL_BEFORE], &cell[TL_TRACE_CELL_VALUE], false, &text);
    else if (!removed)
        tl_show_cell(cell, TL_TRACE_CELL_VALUE, &text);
    tl_contrast_append(&cell[TL_TRACE_CELL_DIFFERENCE], &text);
    width += tl_screen_add(page.screen, page.out, changed ? TL_YELLOW : TL_PLAIN,
                           tl_buffer_span(&text), 0);
    page.out->failed |= text.failed;
    tl_buffer_free(&text);
    return width;
}

/* Starts a line under a step, on the thread that joins it to the next. */
static size_t begin_line(tl_page page)
{
    tl_page_put(page, TL_DIM, "  │");
    tl_screen_pad(page.out, INDENT - 3);
    return INDENT;
}

/* The cells from `first` to `end`, which are of one row, but for those that stayed the same. */
static void put_row(tl_page page, const tl_table *cells, size_t first, size_t end)
{
    size_t edge = page.screen->columns ?: USUAL_COLUMNS, reached = 0, margin = 0;
    tl_buffer piece = {0};
    for (size_t i = first; i < end; i++) {
        const tl_value *cell = tl_table_row(cells, i);
        if (is_change(cell, "same"))
            continue;
        piece.size = 0;
        size_t width = put_cell((tl_page){page.screen, &piece}, cell) + 2;
        if (reached == 0) {
            tl_words position = tl_count_words(cell[TL_TRACE_CELL_POSITION].integer);
            reached = margin = begin_line(page) + strlen("row ") + strlen(position.text);
            tl_buffer_printf(page.out, "row %s", position.text);
        } else if (reached + width > edge) {
            tl_page_end_line(page);
            tl_screen_pad(page.out, margin - begin_line(page));
            reached = margin;
        }
        tl_screen_pad(page.out, 2);
        tl_buffer_add(page.out, piece.data, piece.size);
        reached += width;
    }
    if (reached > 0)
        tl_page_end_line(page);
    page.out->failed |= piece.failed;
    tl_buffer_free(&piece);
}

/* Each pass of a loop counts from 1, so the next row may have the same position. */
static bool is_of_row(const tl_value *cell, const tl_value *head)
{
    return cell[TL_TRACE_CELL_STEP].integer == head[TL_TRACE_CELL_STEP].integer &&
           cell[TL_TRACE_CELL_POSITION].integer == head[TL_TRACE_CELL_POSITION].integer &&
           strcmp(cell[TL_TRACE_CELL_COLUMN].text.data, head[TL_TRACE_CELL_COLUMN].text.data) != 0;
}

/* Shows the step's rows, whose cells begin at `first`. Returns where the next step's do. */
static size_t put_rows(tl_page page, const tl_table *cells, size_t first, const tl_value *step)
{
    size_t rows = 0, start = page.out->size;
    for (size_t end = first; end < cells->rows; first = end, rows++) {
        const tl_value *head = tl_table_row(cells, first);
        if (head[TL_TRACE_CELL_STEP].integer != step[TL_STEP_NUMBER].integer)
            break;
        while (++end < cells->rows && is_of_row(tl_table_row(cells, end), head))
            ;
        if (rows < SHOWN_ROWS)
            put_row(page, cells, first, end);
    }
    if (page.out->size > start && step[TL_STEP_ROWS].integer > SHOWN_ROWS) {
        begin_line(page);
        tl_buffer_printf(page.out, "and %s more\n",
                         tl_count_words(step[TL_STEP_ROWS].integer - SHOWN_ROWS).text);
    }
    return first;
}

void tl_trace_draw(const tl_trace *self, tl_page page)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_STEP_NUMBER, show_mark},
        {NULL, TL_STEP_LABEL, show_label, .most = 40},
        {NULL, TL_STEP_VERDICT, show_mark},
        {NULL, TL_STEP_MESSAGE},
    };
    const tl_value *summary = tl_table_row(&self->summary, 0);
    tl_page_put(page, TL_BOLD, summary[TL_TRACE_PACKAGE].text.data);
    tl_buffer_printf(page.out, "  run %lld", (long long)summary[TL_TRACE_RUN].integer);
    tl_page_field(page, "  ", tl_show_text, summary, TL_TRACE_COLUMN);
    tl_page_field(page, " = ", tl_show_cell, summary, TL_TRACE_VALUE);
    if (!summary[TL_TRACE_FOUND].boolean)
        tl_page_put(page, TL_YELLOW, "  is in no row that was kept");
    tl_buffer_add_text(page.out, "\n\n");

    tl_grid grid = TL_GRID(columns);
    tl_grid_measure(&grid, page.screen, &self->steps);
    for (size_t i = 0, cell = 0; i < self->steps.rows; i++) {
        tl_table line = tl_table_part(&self->steps, i, 1);
        tl_page_grid(page, grid, &line);
        cell = put_rows(page, &self->cells, cell, tl_table_row(&line, 0));
    }
    tl_remarks_draw(page, &self->notes);
}
