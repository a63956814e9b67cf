/* batch.h - rows as typed columns, in Arrow's layout.
 *
 * The one form that rows have in the runtime, the library, the shipper and the readers. The types
 * here only look at memory; builder.h owns some. */
#ifndef TL_ROWS_BATCH_H
#define TL_ROWS_BATCH_H

#include "proto/rows/schema.h"

typedef struct {
    tl_type type;
    int scale;
    const uint8_t *validity; /* a set bit for each row that has a value; NULL if all have */
    const int32_t *offsets;  /* TEXT, BYTES: row i is values[offsets[i]] to values[offsets[i+1]] */
    const void *values;      /* never NULL; what lies under a NULL cell means nothing */
} tl_column;

typedef struct {
    const tl_column *columns;
    size_t width;
    size_t rows;
} tl_batch;

static inline size_t tl_bitmap_size(size_t bits)
{
    return (bits + 7) / 8;
}

static inline bool tl_bit(const uint8_t *bitmap, size_t index)
{
    return (bitmap[index / 8] >> (index % 8)) & 1;
}

static inline bool tl_column_is_null(const tl_column *self, size_t row)
{
    return self->validity && !tl_bit(self->validity, row);
}

static inline tl_span tl_column_text(const tl_column *self, size_t row)
{
    return (tl_span){(const char *)self->values + self->offsets[row],
                     (size_t)(self->offsets[row + 1] - self->offsets[row])};
}

/* Text in the result points into the column. */
tl_value tl_column_value(const tl_column *self, size_t row);

/* The bytes of offsets and values that rows `first` to `first + count` take. */
size_t tl_column_size(const tl_column *self, size_t first, size_t count);

/* Whether `rows + 1` offsets from outside start at 0 or above and never go down. */
bool tl_offsets_are_valid(const int32_t *offsets, size_t rows);

/* A column from a row on, which must be a multiple of 8 so that its bitmaps start on a byte. */
tl_column tl_column_from(tl_column self, size_t row);

#endif
