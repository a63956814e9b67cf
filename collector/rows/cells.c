#include "collector/rows/cells.h"

#include <stdlib.h>

#include "proto/value/value_text.h"

tl_value tl_cell_text(const tl_column *column, size_t row, tl_buffer *scratch)
{
    tl_value value = tl_column_value(column, row);
    if (value.null || column->type == TL_TEXT)
        return value;
    scratch->size = 0;
    tl_value_print(column->type, column->scale, &value, scratch);
    return (tl_value){.text = tl_buffer_span(scratch)};
}

int tl_cells_hash(const tl_column *recorded, size_t rows, const tl_reading *reading, uint64_t seed,
                  uint64_t *hashes)
{
    tl_typed_column typed = {0};
    int result = tl_typed_column_read(&typed, recorded, rows, reading);
    if (result == 0)
        tl_column_hash(&typed.column, rows, seed, hashes);
    for (size_t row = 0; result == 0 && typed.strays && row < rows; row++)
        if (tl_bit(typed.strays, row)) {
            tl_scalar text = tl_column_scalar(recorded, row);
            hashes[row] = tl_scalar_hash(&text, seed);
        }
    tl_typed_column_free(&typed);
    return result;
}

int tl_shared_columns_find(tl_shared_columns *self, const tl_kept *before, const tl_kept *after,
                           tl_arena *arena, tl_error *error)
{
    const tl_kept *kept[TL_SIDES] = {before, after};
    size_t width = after->rowset.schema.width;
    const int *pairs = tl_schema_pair(&after->rowset.schema, &before->rowset.schema, false, arena);
    *self = (tl_shared_columns){
        {before, after},
        .masked = tl_arena_array(arena, width + 1, sizeof(bool)),
        .readings = tl_arena_array(arena, width + 1, sizeof(tl_shared_reading)),
    };
    for (int side = 0; side < TL_SIDES; side++) {
        self->columns[side] = tl_arena_array(arena, width + 1, sizeof(size_t));
        self->fields[side] = tl_arena_array(arena, width + 1, sizeof(tl_field));
        if (!pairs || !self->masked || !self->readings || !self->columns[side] ||
            !self->fields[side])
            return tl_fail_memory(error);
    }
    for (size_t i = 0; i < width; i++) {
        for (int side = 0; pairs[i] >= 0 && side < TL_SIDES; side++) {
            size_t column = side == TL_AFTER ? i : (size_t)pairs[i];
            self->columns[side][self->count] = column;
            self->fields[side][self->count] = kept[side]->rowset.schema.fields[column];
            self->masked[self->count] |= kept[side]->masked[column];
        }
        self->count += pairs[i] >= 0;
    }
    return 0;
}

/* A unit is no part of a value, but $5 must not pass for €5. */
static bool are_comparable(const tl_reading *before, const tl_reading *after)
{
    return tl_types_are_comparable(before->type, after->type) &&
           (!*before->unit || !*after->unit || strcmp(before->unit, after->unit) == 0);
}

/* Beside other JSON values, the string "1" is held in quotes. A side with only strings must then
 * give them in that way too, or its "1" would match the number and differ from the string. */
static void quote_json_strings(const tl_shared_columns *self, size_t index, int side)
{
    const tl_field *own = &self->fields[side][index], *other = &self->fields[!side][index];
    tl_field *fields = (tl_field *)self->kept[side]->rowset.field_list.data;
    if (own->type == TL_TEXT && own->scale == TL_JSON_STRINGS_SCALE && other->type == TL_TEXT &&
        other->scale == TL_JSON_VALUES_SCALE && self->readings[index].own[side].type == TL_TEXT)
        fields[self->columns[side][index]].scale = TL_JSON_VALUES_SCALE;
}

int tl_shared_columns_read(tl_shared_columns *self, tl_store *store, size_t index, tl_error *error)
{
    tl_shared_reading *reading = &self->readings[index];
    if (self->masked[index])
        return 0;
    for (int side = 0; side < TL_SIDES; side++) {
        int result = tl_rowset_reading(&self->kept[side]->rowset, store, self->columns[side][index],
                                       &reading->own[side], error);
        if (result < 0)
            return result;
    }
    /* No text is read as a time or a GUID by itself, so the other side's type says that it is one.
     */
    for (int side = 0; side < TL_SIDES; side++) {
        tl_type other = reading->own[!side].type;
        if (reading->own[side].type == TL_TEXT && (other == TL_TIME || other == TL_GUID))
            reading->own[side] = reading->own[!side];
        quote_json_strings(self, index, side);
    }
    if (are_comparable(&reading->own[TL_BEFORE], &reading->own[TL_AFTER]))
        memcpy(reading->used, reading->own, sizeof reading->used);
    return 0;
}

int tl_shared_columns_read_all(tl_shared_columns *self, tl_store *store, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; i < self->count && result == 0; i++)
        result = tl_shared_columns_read(self, store, i, error);
    return result;
}

static uint64_t sum_of(const uint64_t *hashes, size_t rows)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += hashes[row];
    return sum;
}

int tl_shared_columns_hash(const tl_shared_columns *self, int side, size_t index,
                           const tl_column *column, size_t rows, uint64_t *hashes)
{
    if (self->masked[index]) {
        for (size_t row = 0; row < rows; row++)
            hashes[row] = tl_column_is_null(column, row) ? TL_NULL_HASH : 0;
        return 0;
    }
    tl_shared_reading *reading = &self->readings[index];
    if (reading->used[side].type == TL_TEXT || self->fields[TL_BEFORE][index].type != TL_TEXT ||
        self->fields[TL_AFTER][index].type != TL_TEXT)
        return tl_cells_hash(column, rows, &reading->used[side], 0, hashes);
    tl_column_hash(column, rows, 0, hashes);
    reading->text_sums[side] += sum_of(hashes, rows);
    int result = tl_cells_hash(column, rows, &reading->used[side], 0, hashes);
    reading->value_sums[side] += sum_of(hashes, rows);
    return result;
}

void tl_shared_columns_note(const tl_shared_columns *self, tl_buffer *notes)
{
    for (size_t i = 0; i < self->count; i++) {
        const tl_reading *own = self->readings[i].own;
        const char *name = self->fields[TL_AFTER][i].name;
        if (are_comparable(&own[TL_BEFORE], &own[TL_AFTER])) {
            tl_reading_note(&own[TL_BEFORE], name, TL_USE_MATCH, notes);
            tl_reading_note(&own[TL_AFTER], name, TL_USE_MATCH, notes);
            continue;
        }
        const tl_reading *typed = &own[own[TL_AFTER].type != TL_TEXT];
        tl_buffer_printf(notes,
                         "%s is read as %s%s before and as %s%s after, so it is compared as text; "
                         "--as '%s=%s' compares values\n",
                         name, own[TL_BEFORE].unit, tl_reading_name(&own[TL_BEFORE]),
                         own[TL_AFTER].unit, tl_reading_name(&own[TL_AFTER]), name,
                         tl_reading_name(typed));
    }
}

int tl_shared_columns_find_key(const tl_shared_columns *self, const char *name, size_t *index,
                               tl_error *error)
{
    int found = tl_schema_find(&(tl_schema){self->fields[TL_AFTER], self->count}, name, error);
    if (found < 0)
        return found;
    if (self->masked[found])
        return tl_fail(error, -EINVAL,
                       "%s is masked, so it cannot match rows; choose another --key", name);
    *index = (size_t)found;
    return 0;
}
