/* batch.h - rows as typed columns, in Arrow's layout.
 *
 * The one form that rows have in the runtime, the library, the shipper and the readers. The types
 * here only look at memory; builder.h owns some. */
#ifndef TL_ROWS_BATCH_H
#define TL_ROWS_BATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/base/buffer.h"

#define TL_COLUMNS_MAX 16384

/* The numbers are those of tapline.proto and tapline.h, and are stored. */
typedef enum {
    TL_TEXT,        /* any bytes, usually UTF-8 */
    TL_BYTES,       /* any bytes, shown in hexadecimal */
    TL_BOOL,        /* one bit a row, lowest first */
    TL_INT,         /* int64_t */
    TL_UINT,        /* uint64_t */
    TL_FLOAT,       /* float */
    TL_DOUBLE,      /* double */
    TL_DECIMAL,     /* tl_int128, in units of 10^-scale; scale is at most 38 */
    TL_DATE,        /* int32_t days since 1970-01-01 */
    TL_TIME,        /* int64_t ticks since midnight; a tick is 10^-scale s, scale at most 9 */
    TL_TIMESTAMP,   /* int64_t ticks since 1970-01-01T00:00, in no zone */
    TL_TIMESTAMPTZ, /* tl_zoned */
    TL_GUID,        /* 16 bytes, in the order that they are written */
} tl_type;

#define TL_TYPE_COUNT (TL_GUID + 1)

/* Arrow promises its buffers only 8-byte alignment. */
__extension__ typedef __int128 tl_int128 __attribute__((aligned(8)));

typedef struct {
    int64_t ticks;          /* since 1970-01-01T00:00Z */
    int64_t offset_minutes; /* east of UTC */
} tl_zoned;

/* One cell, of a type known from elsewhere. Every member starts at the same byte, so a fixed-width
 * value can be copied in or out with tl_type_width(). */
typedef struct {
    union {
        tl_span text; /* TEXT, BYTES */
        bool boolean;
        int64_t integer; /* INT, TIME, TIMESTAMP */
        uint64_t unsigned_integer;
        float single;
        double real;
        tl_int128 decimal;
        int32_t days;
        tl_zoned zoned;
        uint8_t guid[16];
    };
    bool null;
} tl_value;

typedef struct {
    const char *name;
    tl_type type;
    int scale;
} tl_field;

typedef struct {
    const tl_field *fields;
    size_t width;
} tl_schema;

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

static inline bool tl_type_is_variable(tl_type type)
{
    return type == TL_TEXT || type == TL_BYTES;
}

/* Bytes in one value; 0 for TEXT, BYTES and BOOL. */
static inline size_t tl_type_width(tl_type type)
{
    static const uint8_t widths[TL_TYPE_COUNT] = {
        [TL_INT] = 8,  [TL_UINT] = 8, [TL_FLOAT] = 4,     [TL_DOUBLE] = 8,       [TL_DECIMAL] = 16,
        [TL_DATE] = 4, [TL_TIME] = 8, [TL_TIMESTAMP] = 8, [TL_TIMESTAMPTZ] = 16, [TL_GUID] = 16,
    };
    return widths[type];
}

/* Text of this scale is a column of only NULLs, whose type its publisher has yet to learn. */
enum { TL_UNTYPED_SCALE = 1 };

static inline bool tl_is_untyped(int type, int scale)
{
    return type == TL_TEXT && scale == TL_UNTYPED_SCALE;
}

/* Whether these are a type and a scale that it can have. Both may come from outside. */
bool tl_type_is_valid(int type, int scale);

/* "text", "int", "timestamptz" and so on. */
const char *tl_type_name(tl_type type);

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

/* Finds a column by its exact name, else by the only name that differs in case or outer spaces.
 * Returns its index, or -ENOENT with the nearest name in the message. */
int tl_schema_find(const tl_schema *self, const char *name, tl_error *error);

#endif
