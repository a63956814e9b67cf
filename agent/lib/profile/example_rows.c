#include "agent/lib/profile/example_rows.h"

#include "proto/value/value_text.h"
#include "proto/wire/wire.h"

static bool fill_cell(Tapline__Cell *cell, const tl_column *column, size_t row, tl_buffer *text,
                      tl_arena *arena)
{
    tapline__cell__init(cell);
    tl_value value = tl_column_value(column, row);
    if (value.null)
        return true;
    tl_buffer_clear(text);
    tl_value_print(column->type, column->scale, &value, text);
    char *copy = tl_arena_copy(arena, tl_buffer_span(text).data, text->size);
    cell->kind_case = TAPLINE__CELL__KIND_DATA;
    cell->data = tl_wire_bytes((tl_span){copy, text->size});
    return copy && !text->failed;
}

static Tapline__Examples__Row *make_row(const tl_batch *batch, size_t row, uint64_t position,
                                        tl_arena *arena)
{
    Tapline__Examples__Row *made = tl_arena_take(arena, sizeof *made);
    Tapline__Cell *cells = tl_arena_array(arena, batch->width, sizeof *cells);
    Tapline__Cell **pointers = tl_arena_array(arena, batch->width, sizeof *pointers);
    if (!made || !cells || !pointers)
        return NULL;
    tapline__examples__row__init(made);
    made->position = position;
    made->cells = pointers;
    made->n_cells = batch->width;
    tl_buffer text = {0};
    bool whole = true;
    for (size_t i = 0; whole && i < batch->width; i++)
        whole = fill_cell(pointers[i] = &cells[i], &batch->columns[i], row, &text, arena);
    tl_buffer_free(&text);
    return whole ? made : NULL;
}

static Tapline__Examples *begin_message(const tl_schema *schema, size_t examples, tl_arena *arena)
{
    Tapline__Examples *self = tl_arena_take(arena, sizeof *self);
    if (!self)
        return NULL;
    tapline__examples__init(self);
    self->columns = tl_arena_array(arena, schema->width, sizeof *self->columns);
    self->rows = tl_arena_array(arena, TL_MOST_EXAMPLE_ROWS, sizeof *self->rows);
    self->example_rows = tl_arena_array(arena, examples, sizeof *self->example_rows);
    self->example_columns = tl_arena_array(arena, examples, sizeof *self->example_columns);
    if (!self->columns || !self->rows || !self->example_rows || !self->example_columns)
        return NULL;
    for (size_t i = 0; i < schema->width; i++)
        self->columns[self->n_columns++] = (char *)schema->fields[i].name;
    return self;
}

Tapline__Examples *tl_example_rows(const tl_even_sample *sample, const tl_sampled_rows *shown,
                                   const tl_examples *examples, tl_arena *arena)
{
    const tl_sample_entry *entries = (const tl_sample_entry *)sample->entries.data;
    Tapline__Examples *self = begin_message(shown->schema, examples->count, arena);
    /* For each row of the sample, its number in the message, counting from 1. */
    uint32_t *numbers = tl_arena_array(arena, shown->batch.rows, sizeof *numbers);
    if (!self || !numbers)
        return NULL;
    for (size_t turn = 0; turn < TL_COLUMN_EXAMPLES; turn++) {
        for (size_t i = 0, rank = 0; i < examples->count; i++) {
            tl_example example = examples->list[i];
            rank = i && example.column == examples->list[i - 1].column ? rank + 1 : 0;
            if (rank != turn || (!numbers[example.row] && self->n_rows == TL_MOST_EXAMPLE_ROWS))
                continue;
            if (!numbers[example.row]) {
                self->rows[self->n_rows] =
                    make_row(&shown->batch, example.row, entries[example.row].position, arena);
                if (!self->rows[self->n_rows])
                    return NULL;
                numbers[example.row] = (uint32_t)++self->n_rows;
            }
            self->example_rows[self->n_example_rows++] = numbers[example.row] - 1;
            self->example_columns[self->n_example_columns++] = example.column;
        }
    }
    return self;
}
