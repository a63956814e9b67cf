/* column.h - one entry of a block's directory, which the encodings fill in and readers consult. */
#ifndef TL_ROWS_BLOCK_COLUMN_H
#define TL_ROWS_BLOCK_COLUMN_H

#include "proto/value/value.h"

/* The ranges leave NULLs out. */
typedef struct {
    uint8_t type;
    uint8_t scale;
    uint8_t encoding;
    uint8_t ranges; /* which of the two below it has, and any TL_ALL_ that is known to hold */
    uint32_t nulls;
    uint32_t offset; /* where its bytes are in the block */
    uint32_t size;
    uint32_t text_size; /* of all its TEXT or BYTES values together */
    uint32_t checksum;

    /* TL_RANGE_KEYS: the integer, the decimal's units, the days or ticks, or tl_block_text_key. */
    tl_int128 least_key, greatest_key;

    /* TL_RANGE_NUMBERS: every value is a number, or text that holds one, and lies within these.
     * They are rounded outwards. */
    double least_number, greatest_number;
} tl_block_column;

enum { TL_RANGE_KEYS = 1, TL_RANGE_NUMBERS = 2 };

/* Text whose values are all spelt in one way, so that its reading can be found without its bytes.
 * Blocks of release 0.1.0 never say so. */
enum {
    TL_ALL_INTEGERS = 4,    /* like -12, with no zero in front */
    TL_ALL_DATES = 8,       /* like 2026-01-31, in the years from 1901 to 2099 */
    TL_ALL_TIMESTAMPS = 16, /* the same with a time like 23:59:59 */
};

/* A text's first 15 bytes, as a number. A smaller key means an earlier text in byte order. */
tl_int128 tl_block_text_key(tl_span text);

#endif
