/* value.h - the types that a value can have, and one value in memory. */
#ifndef TL_VALUE_VALUE_H
#define TL_VALUE_VALUE_H

#include "proto/base/buffer.h"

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

static inline bool tl_type_is_variable(tl_type type)
{
    return type == TL_TEXT || type == TL_BYTES;
}

static inline bool tl_type_is_integer(tl_type type)
{
    return type == TL_INT || type == TL_UINT;
}

static inline bool tl_type_is_real(tl_type type)
{
    return type == TL_FLOAT || type == TL_DOUBLE;
}

static inline bool tl_type_is_number(tl_type type)
{
    return tl_type_is_integer(type) || tl_type_is_real(type) || type == TL_DECIMAL;
}

static inline bool tl_type_is_temporal(tl_type type)
{
    return type >= TL_DATE && type <= TL_TIMESTAMPTZ;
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

/* Text has no decimal places, so its scale marks special kinds of column. */
enum {
    TL_UNTYPED_SCALE = 1, /* only NULLs, of a type that the publisher has yet to learn; stored */
    TL_JSON_STRINGS_SCALE = 2, /* each value was a JSON string, so none is a number; stored */
    TL_JSON_VALUES_SCALE = 3, /* JSON values, of which a string like "1" keeps its quotes; stored */
    TL_LIST = -1, /* in answers only: each value is a list, with a NUL after each item */
};

static inline bool tl_is_untyped(int type, int scale)
{
    return type == TL_TEXT && scale == TL_UNTYPED_SCALE;
}

/* Whether these are a type and a scale that it can have. Both may come from outside. */
bool tl_type_is_valid(int type, int scale);

/* "text", "int", "timestamptz" and so on. */
const char *tl_type_name(tl_type type);

#endif
