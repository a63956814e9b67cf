/* pages.c - drawing the grid, and the list of columns. */
#include <sys/param.h>

#include "collector/answers/runs/state.h"
#include "collector/answers/words.h"
#include "collector/cli/view/grid.h"
#include "collector/cli/view/paint.h"
#include "collector/render/chart_text.h"
#include "proto/value/value_text.h"

enum { GAP = 2, CELL_WIDTH_MAX = 40, CELL_BYTES_MAX = 4096, NAME_WIDTH_MAX = 32, TYPE_WIDTH = 16 };

/* Some rows as text. */
typedef struct {
    size_t width, rows;
    tl_buffer cells;     /* tl_span, whose data is NULL for NULL */
    tl_buffer positions; /* int64_t */
    tl_arena arena;
} page;

static int add_rows(void *context, const tl_schema *schema, const tl_rows *rows, tl_error *error)
{
    page *self = context;
    tl_buffer text = {0};
    for (size_t i = 0; i < rows->batch.rows * schema->width; i++) {
        const tl_column *column = &rows->batch.columns[i % schema->width];
        tl_value value = tl_column_value(column, i / schema->width);
        tl_span cell = {0};
        if (!value.null) {
            if (tl_type_is_variable(column->type))
                value.text = tl_span_first(value.text, CELL_BYTES_MAX);
            text.size = 0;
            tl_value_print(column->type, column->scale, &value, &text);
            cell =
                (tl_span){tl_arena_copy(&self->arena, tl_buffer_text(&text), text.size), text.size};
            text.failed |= !cell.data;
        }
        tl_buffer_add(&self->cells, &cell, sizeof cell);
    }
    tl_buffer_add(&self->positions, rows->positions, rows->batch.rows * sizeof(int64_t));
    bool failed = text.failed || self->cells.failed || self->positions.failed;
    tl_buffer_free(&text);
    self->rows += rows->batch.rows;
    return failed ? tl_fail_memory(error) : 0;
}

static int read_page(page *self, const tl_view_grid *grid, const size_t *columns, size_t width,
                     int64_t start, int64_t count, tl_error *error)
{
    *self = (page){width};
    tl_row_query query = {columns ?: (size_t[]){0}, width, .limit = (uint64_t)count,
                          .limited = true, .positions = true};
    return tl_view_grid_read(grid, start, query, add_rows, self, error);
}

static void free_page(page *self)
{
    tl_buffer_free(&self->cells);
    tl_buffer_free(&self->positions);
    tl_arena_free(&self->arena);
}

static tl_span cell_at(const page *self, size_t row, size_t column)
{
    return ((const tl_span *)self->cells.data)[row * self->width + column];
}

static tl_words row_number(const page *self, size_t row)
{
    return tl_count_words((uint64_t)((const int64_t *)self->positions.data)[row] + 1);
}

/* NULL is a sign, so that it differs from the word, and from nothing, without colour. */
static tl_span text_of(tl_span cell)
{
    return cell.data ? cell : tl_span_of("∅");
}

/* ---- The grid ---- */

static void keep_in_sight(tl_view_grid *self)
{
    int64_t height = tl_view_grid_height();
    self->current =
        MAX(self->first, self->following ? self->end - 1 : MIN(self->current, self->end - 1));
    self->top = MAX(MIN(self->top, self->current), self->current - height + 1);
    self->top = MAX(self->first, MIN(self->top, self->end - height));
}

static attr_t look_of_row(const tl_view_grid *self, int64_t row)
{
    attr_t attributes = row == self->marked ? A_BOLD | tl_paint_colour(TL_YELLOW) : A_NORMAL;
    if (row < self->batch_start && self->view->state.hold)
        attributes = A_DIM;
    return row == self->current && !self->following ? attributes | A_REVERSE : attributes;
}

static int draw_positions(const tl_view_grid *self, const page *rows)
{
    int width = 3;
    for (size_t row = 0; row < rows->rows; row++)
        width = MAX(width, (int)strlen(row_number(rows, row).text));
    tl_paint_band(TL_PAGE_TOP, A_UNDERLINE);
    tl_paint(TL_PAGE_TOP, 0, A_UNDERLINE | A_DIM, "%s %*s", self->left ? "‹" : " ", width, "row");
    for (size_t row = 0; row < rows->rows; row++) {
        int line = TL_PAGE_TOP + 1 + (int)row;
        int64_t index = self->top + (int64_t)row;
        attr_t attributes = look_of_row(self, index);
        tl_paint_band(line, attributes);
        tl_paint(line, 0, attributes ?: A_DIM, "%s %*s", index == self->marked ? "▶" : " ", width,
                 row_number(rows, row).text);
    }
    return width + 2;
}

/* Text that is read as numbers lines up as they do. The page alone is evidence enough for that. */
static bool is_numeric(const tl_field *field, const page *rows, size_t place)
{
    if (field->type != TL_TEXT)
        return tl_type_is_number(field->type);
    tl_evidence evidence = {0};
    for (size_t row = 0; row < rows->rows; row++)
        tl_evidence_add(&evidence, cell_at(rows, row, place));
    return tl_type_is_number(tl_reading_of(&evidence, 0).type);
}

static void draw_cell(int line, int left, int width, bool right, attr_t attributes, tl_span text)
{
    tl_paint_span(line, left + (right ? width - tl_paint_measure(text, width) : 0), attributes,
                  text, width);
}

/* Returns where the column ends, which may be past the edge. */
static int draw_column(const tl_view_grid *self, const page *rows, size_t place, size_t index,
                       int left)
{
    const tl_field *field = &self->view->rowset.schema.fields[index];
    int *wanted = &tl_view_grid_column(self, index)->width;
    *wanted = MAX(*wanted, MAX(1, tl_paint_measure(tl_span_of(field->name), CELL_WIDTH_MAX)));
    for (size_t row = 0; row < rows->rows; row++)
        *wanted = MAX(*wanted, tl_paint_measure(cell_at(rows, row, place), CELL_WIDTH_MAX));

    int width = MIN(*wanted, COLS - 1 - left);
    bool right = is_numeric(field, rows, place);
    draw_cell(TL_PAGE_TOP, left, width, right, A_BOLD | A_UNDERLINE, tl_span_of(field->name));
    for (size_t row = 0; row < rows->rows; row++) {
        tl_span cell = cell_at(rows, row, place);
        attr_t attributes = look_of_row(self, self->top + (int64_t)row);
        draw_cell(TL_PAGE_TOP + 1 + (int)row, left, width, right,
                  attributes ?: tl_paint_colour(cell.data ? TL_PLAIN : TL_CYAN), text_of(cell));
    }
    return left + *wanted;
}

int tl_view_grid_draw(tl_view_grid *self, tl_error *error)
{
    keep_in_sight(self);
    tl_buffer list = {0};
    size_t count = tl_view_grid_chosen(self, self->left, &list), drawn = 0;
    const size_t *columns = (const size_t *)list.data;
    page rows;
    int result = read_page(&rows, self, columns, MIN(count, (size_t)COLS / (GAP + 1)), self->top,
                           tl_view_grid_height(), error);
    if (result == 0) {
        int end = draw_positions(self, &rows);
        for (; drawn < rows.width && end + GAP < COLS - 1; drawn++)
            end = draw_column(self, &rows, drawn, columns[drawn], end + GAP);
        self->more_to_the_right = drawn < count || end >= COLS;
        if (self->more_to_the_right)
            tl_paint(TL_PAGE_TOP, COLS - 1, A_UNDERLINE | A_BOLD, "›");
    }
    free_page(&rows);
    tl_buffer_free(&list);
    return result;
}

/* ---- The list of columns ---- */

static void draw_field(const tl_view_grid *self, size_t index, int line, int type_at,
                       attr_t attributes)
{
    const tl_field *field = &self->view->rowset.schema.fields[index];
    tl_paint_band(line, attributes);
    tl_paint(line, 1, attributes, "[%c]", tl_view_grid_column(self, index)->hidden ? ' ' : 'x');
    tl_paint_span(line, 5, attributes | A_BOLD, tl_span_of(field->name), NAME_WIDTH_MAX);
    int end = tl_paint(line, type_at, attributes, "%s", tl_type_name(field->type));
    if (field->scale)
        tl_paint(line, end, attributes, "(%d)", field->scale);
    else if (tl_column_is_masked(self->view->reading.store, &self->view->rowset, field->name))
        tl_paint(line, end, attributes, ", masked");
}

int tl_view_grid_draw_columns(const tl_view_grid *self, size_t current, tl_error *error)
{
    const tl_schema *schema = &self->view->rowset.schema;
    size_t height = (size_t)tl_view_grid_height(), top = current - current % height;
    tl_buffer list = {0};
    int type_at = 6;
    for (size_t i = top; i < MIN(top + height, schema->width); i++) {
        tl_buffer_add(&list, &i, sizeof i);
        type_at =
            MAX(type_at, tl_paint_measure(tl_span_of(schema->fields[i].name), NAME_WIDTH_MAX));
    }
    type_at += 5 + GAP;
    page row;
    int result =
        read_page(&row, self, (const size_t *)list.data, list.size / sizeof top,
                  MAX(self->first, self->following ? self->end - 1 : self->current), 1, error);
    const attr_t heading = A_BOLD | A_UNDERLINE;
    tl_paint_band(TL_PAGE_TOP, A_UNDERLINE);
    tl_paint(TL_PAGE_TOP, 5, heading, "column");
    tl_paint(TL_PAGE_TOP, type_at, heading, "type");
    if (result == 0 && row.rows)
        tl_paint(TL_PAGE_TOP, type_at + TYPE_WIDTH, heading, "in row %s", row_number(&row, 0).text);
    for (size_t i = 0; result == 0 && i < row.width; i++) {
        int line = TL_PAGE_TOP + 1 + (int)i;
        attr_t attributes = top + i == current ? A_REVERSE : A_NORMAL;
        draw_field(self, top + i, line, type_at, attributes);
        if (row.rows)
            tl_paint_span(line, type_at + TYPE_WIDTH, attributes, text_of(cell_at(&row, 0, i)),
                          COLS);
    }
    free_page(&row);
    tl_buffer_free(&list);
    return result;
}
