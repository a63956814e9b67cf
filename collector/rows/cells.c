#include "collector/rows/cells.h"

#include <math.h>
#include <stdlib.h>

#define XXH_INLINE_ALL /* a call for each short cell would cost as much as hashing it */
#include <xxhash.h>

#include "proto/value/value.h"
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

/* Of its sign, its significant digits and their exponent, so that 1.50 and 15e-1 agree. */
static uint64_t hash_number(tl_span text, uint64_t seed)
{
    uint64_t hash = seed, exponent = 0, zeros = 0;
    bool negative = false, fraction = false, any = false;
    size_t at = 0;
    for (; at < text.size && text.data[at] != 'e' && text.data[at] != 'E'; at++) {
        char byte = text.data[at];
        negative |= byte == '-';
        fraction |= byte == '.';
        if (byte < '0' || byte > '9')
            continue;
        exponent -= fraction;
        zeros += any && byte == '0';
        if (byte != '0') {
            hash = tl_hash_mix(hash + (zeros << 8 | (uint8_t)byte));
            zeros = 0;
            any = true;
        }
    }
    tl_value written = {0};
    if (at < text.size)
        (void)tl_value_parse(TL_INT, 0, tl_span_after(text, at + 1), &written);
    exponent += zeros + written.unsigned_integer;
    return tl_hash_mix(any ? hash + (exponent << 1 | negative) : ~seed);
}

/* Of a cell's text, read as a value of the type in which both sides can meet. */
static uint64_t hash_meaning(tl_span text, tl_field common, uint64_t seed)
{
    char spelling[TL_VALUE_TEXT_MAX];
    tl_value value;
    if (tl_type_is_number(common.type) && tl_text_is_number(text))
        return hash_number(text, seed);
    if (!tl_type_is_variable(common.type) &&
        tl_value_parse(common.type, common.scale, text, &value) == 0)
        text = (tl_span){spelling, tl_value_format(common.type, common.scale, &value, spelling)};
    return XXH3_64bits_withSeed(text.data, text.size, seed);
}

/* The same whichever comes first: any type before text, a timestamp before a date. */
static tl_field common_type(const tl_column *column, const tl_field *other)
{
    return (tl_field){NULL, column->type > other->type ? column->type : other->type,
                      column->type == other->type && column->scale > other->scale ? column->scale
                      : column->type > other->type                                ? column->scale
                                                                                  : other->scale};
}

static int hash_meanings(const tl_column *column, size_t rows, const tl_field *other, uint64_t seed,
                         uint64_t *hashes)
{
    tl_field common = common_type(column, other);
    tl_buffer scratch = {0};
    for (size_t row = 0; row < rows; row++) {
        tl_value cell = tl_cell_text(column, row, &scratch);
        hashes[row] = cell.null ? 0 : hash_meaning(cell.text, common, seed);
    }
    int result = scratch.failed ? -ENOMEM : 0;
    tl_buffer_free(&scratch);
    return result;
}

__attribute__((flatten)) static void hash_values(const tl_column *column, size_t rows,
                                                 uint64_t seed, uint64_t *hashes)
{
    const char *values = column->values;
    size_t width = tl_type_width(column->type);
    if (tl_type_is_variable(column->type)) {
        for (size_t row = 0; row < rows; row++) {
            tl_span text = tl_column_text(column, row);
            hashes[row] = XXH3_64bits_withSeed(text.data, text.size, seed);
        }
    } else if (column->type == TL_BOOL) {
        for (size_t row = 0; row < rows; row++)
            hashes[row] = tl_hash_mix(~seed + tl_bit(column->values, row));
    } else {
        for (size_t row = 0; row < rows; row++)
            hashes[row] = XXH3_64bits_withSeed(values + row * width, width, seed);
    }
    /* NaN has many spellings, and zero two. */
    for (size_t row = 0; (column->type == TL_DOUBLE || column->type == TL_FLOAT) && row < rows;
         row++) {
        tl_value value = tl_column_value(column, row);
        double real = value.null ? 0 : column->type == TL_FLOAT ? value.single : value.real;
        if (isnan(real) || real == 0)
            hashes[row] = tl_hash_mix(~seed + (real == 0));
    }
}

int tl_cells_hash(const tl_column *column, size_t rows, const tl_field *other, uint64_t seed,
                  uint64_t *hashes)
{
    int result = 0;
    if (column->type == other->type && column->scale == other->scale)
        hash_values(column, rows, seed, hashes);
    else
        result = hash_meanings(column, rows, other, seed, hashes);
    for (size_t row = 0; column->validity && row < rows; row++)
        if (!tl_bit(column->validity, row))
            hashes[row] = TL_NULL_HASH;
    return result;
}

int tl_shared_columns_find(tl_shared_columns *self, const tl_kept *before, const tl_kept *after,
                           tl_arena *arena, tl_error *error)
{
    const tl_kept *kept[TL_SIDES] = {before, after};
    size_t width = after->rowset.schema.width;
    const int *pairs = tl_schema_pair(&after->rowset.schema, &before->rowset.schema, false, arena);
    *self = (tl_shared_columns){.masked = tl_arena_array(arena, width + 1, sizeof(bool))};
    for (int side = 0; side < TL_SIDES; side++) {
        self->columns[side] = tl_arena_array(arena, width + 1, sizeof(size_t));
        self->fields[side] = tl_arena_array(arena, width + 1, sizeof(tl_field));
        if (!pairs || !self->masked || !self->columns[side] || !self->fields[side])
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

int tl_shared_columns_hash(const tl_shared_columns *self, int side, size_t index,
                           const tl_column *column, size_t rows, uint64_t *hashes)
{
    if (!self->masked[index])
        return tl_cells_hash(column, rows, &self->fields[!side][index], 0, hashes);
    for (size_t row = 0; row < rows; row++)
        hashes[row] = tl_column_is_null(column, row) ? TL_NULL_HASH : 0;
    return 0;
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
