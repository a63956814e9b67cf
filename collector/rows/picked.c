#include "collector/rows/picked.h"

#include <stdlib.h>

#include "collector/rows/table_json.h"

static const tl_field place_fields[TL_PICKED_CELLS] = {
    {"number", TL_UINT}, {"position", TL_INT}, {"batch", TL_UINT}};
static const tl_schema place_schema = {place_fields, TL_PICKED_CELLS};

typedef struct {
    tl_table *table;
    const tl_rowset *rowset;
    tl_cursor *cursor;
    tl_value *row;
} picker;

static bool is_full(const tl_table *table)
{
    return table->cells.size + table->text.total >= TL_PAGE_BYTES;
}

static int compare_places(const void *one, const void *other)
{
    uint32_t left = *(const uint32_t *)one, right = *(const uint32_t *)other;
    return (left > right) - (left < right);
}

/* Adds the first of the rows, and as many after it as are in its block. Returns how many. */
static int pick_from_block(picker *self, const uint64_t *numbers, size_t most, tl_error *error)
{
    size_t index = tl_rowset_block_of(self->rowset, numbers[0]), count = 0;
    const tl_rowset_block *block = &self->rowset->blocks[index];
    uint32_t rising[TL_PAGE_ROWS];
    for (; count < most && numbers[count] - block->rows_before < block->rows; count++)
        rising[count] = (uint32_t)(numbers[count] - block->rows_before);
    qsort(rising, count, sizeof *rising, compare_places);

    tl_rows rows;
    int result = tl_cursor_pick(self->cursor, index, rising, count, &rows, error);
    for (size_t i = 0; i < count && result == 0 && !is_full(self->table); i++) {
        uint32_t place = (uint32_t)(numbers[i] - block->rows_before);
        size_t row =
            (uint32_t *)bsearch(&place, rising, count, sizeof place, compare_places) - rising;
        self->row[TL_PICKED_NUMBER] = (tl_value){.unsigned_integer = numbers[i]};
        self->row[TL_PICKED_POSITION] = (tl_value){.integer = rows.positions[row]};
        self->row[TL_PICKED_BATCH] = (tl_value){.unsigned_integer = index};
        for (size_t column = 0; column < rows.batch.width; column++)
            self->row[TL_PICKED_CELLS + column] = tl_column_value(&rows.batch.columns[column], row);
        tl_table_add(self->table, self->row);
    }
    return result < 0 ? result : (int)count;
}

static bool describe(tl_picked *self, const tl_schema *columns)
{
    size_t width = TL_PICKED_CELLS + columns->width;
    tl_field *fields = tl_arena_array(&self->arena, width, sizeof *fields);
    for (size_t i = 0; fields && i < width; i++)
        fields[i] = i < TL_PICKED_CELLS ? place_fields[i] : columns->fields[i - TL_PICKED_CELLS];
    self->schema = (tl_schema){fields, width};
    return fields;
}

int tl_picked_read(tl_picked *self, tl_store *store, const tl_rowset *rowset,
                   const tl_row_query *query, const uint64_t *numbers, size_t count,
                   tl_error *error)
{
    *self = (tl_picked){{&self->schema}};
    picker state = {&self->table, rowset};
    tl_row_query columns = {query->columns, query->column_count, .positions = true};
    int result = tl_cursor_open(store, rowset, &columns, &state.cursor, error);
    if (result == 0 &&
        (!describe(self, tl_cursor_schema(state.cursor)) ||
         !(state.row = tl_arena_array(&self->arena, self->schema.width, sizeof *state.row))))
        result = tl_fail_memory(error);
    for (size_t done = 0; result >= 0 && done < count && !is_full(&self->table); done += result)
        result = pick_from_block(&state, numbers + done, count - done, error);
    tl_cursor_close(state.cursor);
    return result < 0 ? result : tl_table_check(&self->table, store, error);
}

void tl_picked_columns_json(const tl_picked *self, tl_buffer *out)
{
    tl_json_begin_array(out, NULL);
    for (size_t i = TL_PICKED_CELLS; i < self->schema.width; i++) {
        tl_json_begin_object(out, NULL);
        tl_json_text(out, "name", self->schema.fields[i].name);
        tl_json_text(out, "type", tl_type_name(self->schema.fields[i].type));
        tl_json_end_object(out);
    }
    tl_json_end_array(out);
}

void tl_picked_row_json(const tl_picked *self, size_t row, tl_buffer *out)
{
    const tl_value *values = tl_table_row(&self->table, row);
    tl_json_begin_object(out, NULL);
    tl_json_members(&place_schema, values, out);
    tl_json_begin_array(out, "cells");
    for (size_t i = TL_PICKED_CELLS; i < self->schema.width; i++) {
        tl_json_key(out, NULL);
        tl_json_scalar(self->schema.fields[i].type, self->schema.fields[i].scale, &values[i], out);
    }
    tl_json_end_array(out);
    tl_json_end_object(out);
}

void tl_picked_free(tl_picked *self)
{
    tl_table_free(&self->table);
    tl_arena_free(&self->arena);
}
