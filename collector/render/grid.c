#include "collector/render/grid.h"

#include "proto/value/value_text.h"

enum {
    GAP = 2,
    WIDEST = 80, /* a wider cell pushes the rest of its own row aside, not every row's */
};

typedef struct {
    tl_grid *grid;
    const tl_screen *screen;
    const tl_schema *schema;
    tl_buffer text;    /* of one cell */
    tl_buffer scratch; /* for measuring it */
} drawing;

static size_t *widths_of(tl_grid *grid)
{
    return grid->own_widths ? grid->own_widths : grid->widths;
}

tl_colour tl_grid_write_cell(const tl_grid_column *column, const tl_schema *schema,
                             const tl_value *row, tl_buffer *text)
{
    if (column->format)
        return column->format(row, column->field, text);
    const tl_field *field = &schema->fields[column->field];
    const tl_value *value = &row[column->field];
    if (field->type == TL_TEXT && field->scale == TL_LIST)
        tl_list_print(value->text, text);
    else if (!value->null)
        tl_value_print(field->type, field->scale, value, text);
    else if (column->null)
        tl_buffer_add_text(text, column->null);
    return value->null ? TL_DIM : TL_PLAIN;
}

/* `row` is NULL for the headings. */
static tl_colour write_cell(drawing *self, const tl_grid_column *column, const tl_value *row)
{
    self->text.size = 0;
    if (!row) {
        tl_buffer_add_text(&self->text, tl_span_of(column->heading).data);
        return TL_DIM;
    }
    return tl_grid_write_cell(column, self->schema, row, &self->text);
}

static size_t add_cell(drawing *self, const tl_grid_column *column, tl_colour colour,
                       tl_buffer *out)
{
    return tl_screen_add(self->screen, out, colour, tl_buffer_span(&self->text),
                         self->screen->terminal ? column->most : 0);
}

static size_t measure_cell(drawing *self, const tl_grid_column *column)
{
    self->scratch.size = 0;
    return add_cell(self, column, TL_PLAIN, &self->scratch);
}

static void widen(drawing *self, size_t index, const tl_value *row)
{
    const tl_grid_column *column = &self->grid->columns[index];
    write_cell(self, column, row);
    size_t width = measure_cell(self, column);
    width = width < WIDEST ? width : WIDEST;
    if (width > widths_of(self->grid)[index])
        widths_of(self->grid)[index] = width;
}

static void draw_row(drawing *self, const tl_value *row, tl_buffer *out)
{
    const tl_grid *grid = self->grid;
    size_t start = grid->indent; /* of the column */
    size_t reached = 0;          /* by the text so far */
    for (size_t i = 0; i < grid->count; i++) {
        const tl_grid_column *column = &grid->columns[i];
        if (widths_of(self->grid)[i] == 0)
            continue;
        tl_colour colour = write_cell(self, column, row);
        if (self->text.size > 0) {
            size_t width = column->right ? measure_cell(self, column) : widths_of(self->grid)[i];
            size_t place =
                start + (width < widths_of(self->grid)[i] ? widths_of(self->grid)[i] - width : 0);
            if (reached > 0 && place < reached + GAP)
                place = reached + GAP;
            tl_screen_pad(out, place - reached);
            if (i + 1 == grid->count && !column->most)
                tl_screen_add_lines(self->screen, out, colour, tl_buffer_span(&self->text), place);
            else
                reached = place + add_cell(self, column, colour, out);
        }
        start += widths_of(self->grid)[i] + GAP;
    }
    tl_buffer_add_byte(out, '\n');
}

static bool needs_headings(const tl_grid *self)
{
    return !self->begun && self->columns[0].heading;
}

void tl_grid_measure(tl_grid *self, const tl_screen *screen, const tl_table *table)
{
    drawing state = {self, screen, table->schema};
    for (size_t i = 0; i < self->count; i++) {
        /* Nothing follows the last column, so it is enough to know that it is not empty. */
        bool open_ended = i + 1 == self->count && !self->columns[i].right;
        for (size_t row = 0; row < table->rows && !(open_ended && widths_of(self)[i]); row++)
            widen(&state, i, tl_table_row(table, row));
        if (needs_headings(self) && (widths_of(self)[i] > 0 || self->more_to_come))
            widen(&state, i, NULL);
    }
    tl_buffer_free(&state.text);
    tl_buffer_free(&state.scratch);
}

void tl_grid_draw(tl_grid *self, const tl_screen *screen, const tl_table *table, tl_buffer *out)
{
    if (table->rows == 0)
        return;
    tl_grid_measure(self, screen, table);
    drawing state = {self, screen, table->schema};
    if (needs_headings(self))
        draw_row(&state, NULL, out);
    for (size_t row = 0; row < table->rows; row++)
        draw_row(&state, tl_table_row(table, row), out);
    self->begun = true;
    out->failed |= state.text.failed;
    tl_buffer_free(&state.text);
    tl_buffer_free(&state.scratch);
}
