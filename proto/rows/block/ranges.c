/* The least and greatest of a column's values, by which a reader can pass over a block. */
#include <float.h>
#include <math.h>

#include "proto/rows/block/encoding.h"
#include "proto/value/value_text.h"

static double margin(double number)
{
    return isinf(number) ? 0 : fabs(number) * 8 * DBL_EPSILON + DBL_MIN;
}

void tl_block_column_set_numbers(tl_block_column *self, double least, double greatest)
{
    self->ranges |= TL_RANGE_NUMBERS;
    self->least_number = least - margin(least);
    self->greatest_number = greatest + margin(greatest);
}

static inline tl_int128 key_of_prefix(const uint64_t words[2])
{
    return (tl_int128)__builtin_bswap64(words[0]) << 56 | __builtin_bswap64(words[1]) >> 8;
}

tl_int128 tl_block_text_key(tl_span text)
{
    uint64_t words[2] = {0};
    if (text.size)
        memcpy(words, text.data, text.size < sizeof words ? text.size : sizeof words);
    return key_of_prefix(words);
}

static inline tl_int128 key_at(const tl_cells *cells, size_t index)
{
    if (cells->offsets) {
        uint64_t words[2];
        tl_cell_prefix(tl_cells_text(cells, index), words);
        return key_of_prefix(words);
    }
    const char *at = cells->values + index * tl_type_width(cells->type);
    switch (cells->type) {
    case TL_DECIMAL:
        return *(const tl_int128 *)at;
    case TL_UINT:
        return tl_word_load(at);
    case TL_DATE:
        return (int32_t)tl_word_load(at);
    default:
        return (int64_t)tl_word_load(at);
    }
}

static void find_keys(const tl_cells *cells, tl_block_column *column)
{
    tl_int128 least = key_at(cells, 0), greatest = least;
    for (size_t i = 1; i < cells->count; i++) {
        tl_int128 key = key_at(cells, i);
        if (__builtin_expect(key < least, 0))
            least = key;
        else if (key > greatest)
            greatest = key;
    }
    column->ranges |= TL_RANGE_KEYS;
    column->least_key = least;
    column->greatest_key = greatest;
}

/* NaN if it is not a number. */
static double number_at(const tl_cells *cells, size_t index)
{
    if (cells->type == TL_FLOAT)
        return ((const float *)cells->values)[index];
    if (cells->type == TL_DOUBLE)
        return ((const double *)cells->values)[index];
    tl_span text = tl_cells_text(cells, index);
    tl_value value;
    return tl_text_is_number(text) && tl_value_parse(TL_DOUBLE, 0, text, &value) == 0 ? value.real
                                                                                      : NAN;
}

static void find_numbers(const tl_cells *cells, tl_block_column *column)
{
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < cells->count; i++) {
        double number = number_at(cells, i);
        if (isnan(number))
            return;
        least = number < least ? number : least;
        greatest = number > greatest ? number : greatest;
    }
    tl_block_column_set_numbers(column, least, greatest);
}

static void find_spelling(const tl_cells *cells, tl_block_column *column)
{
    tl_column text = {TL_TEXT, .offsets = cells->offsets, .values = cells->values};
    tl_type type = tl_column_plain_moments(&text, cells->count);
    column->ranges |= type == TL_DATE ? TL_ALL_DATES : type == TL_TIMESTAMP ? TL_ALL_TIMESTAMPS : 0;
}

void tl_cells_find_ranges(const tl_cells *self, tl_block_column *column)
{
    tl_type type = self->type;
    bool real = type == TL_FLOAT || type == TL_DOUBLE;
    if (self->count == 0 || type == TL_BOOL || type == TL_GUID)
        return;
    if (type == TL_TEXT && !column->ranges)
        find_spelling(self, column);
    if (!real && !(column->ranges & TL_RANGE_KEYS))
        find_keys(self, column);
    if (type == TL_INT || type == TL_UINT || type == TL_DECIMAL) {
        double unit = pow(10, self->scale);
        tl_block_column_set_numbers(column, (double)column->least_key / unit,
                                    (double)column->greatest_key / unit);
    } else if ((real || type == TL_TEXT) && !(column->ranges & TL_RANGE_NUMBERS)) {
        find_numbers(self, column);
    }
}
