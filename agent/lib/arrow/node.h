/* node.h - an Arrow array with its format understood. node.c reads formats, and cell.c values. */
#ifndef TL_ARROW_NODE_H
#define TL_ARROW_NODE_H

#include "agent/lib/secrets/secrets.h"
#include "proto/rows/arrow_abi.h"
#include "proto/rows/batch.h"
#include "proto/value/zone.h"

typedef enum {
    TL_ARROW_UNKNOWN,
    TL_ARROW_NULL,
    TL_ARROW_BITS,
    TL_ARROW_SIGNED, /* also times, durations and decimals that fit ours */
    TL_ARROW_UNSIGNED,
    TL_ARROW_HALF,
    TL_ARROW_VERBATIM, /* floats and GUIDs */
    TL_ARROW_MILLISECOND_DATE,
    TL_ARROW_WIDE, /* a decimal or an integer that only text can hold */
    TL_ARROW_WIDE_UNSIGNED,
    TL_ARROW_INTERVAL,
    TL_ARROW_FIXED_BYTES,
    TL_ARROW_BYTES,
    TL_ARROW_VIEWS,
    /* Shown as JSON. */
    TL_ARROW_STRUCT,
    TL_ARROW_LIST,
    TL_ARROW_LIST_VIEW,
    TL_ARROW_FIXED_LIST,
    TL_ARROW_MAP,
    TL_ARROW_SPARSE_UNION,
    TL_ARROW_DENSE_UNION,
    /* Shown as their last child is. */
    TL_ARROW_DICTIONARY,
    TL_ARROW_RUNS,
} tl_arrow_layout;

typedef struct tl_arrow_node {
    tl_arrow_layout layout;
    size_t width; /* bytes in a value or an offset; items in a fixed list */
    tl_type type; /* what it is shown as */
    int scale;
    int places;          /* of a wide decimal: any number, even below zero */
    const tl_zone *zone; /* of a timestamp, if its zone has a name; or else: */
    int offset_minutes;
    const char *name;
    const char *format;
    const struct ArrowArray *array; /* NULL if the layout is unknown */
    const uint8_t *validity;
    struct tl_arrow_node *children; /* a dictionary's are its indices and its values */
    size_t child_count;
} tl_arrow_node;

/* What cannot be understood becomes TL_ARROW_UNKNOWN, so this fails only for want of memory. */
int tl_arrow_node_read(tl_arrow_node *self, const struct ArrowSchema *schema,
                       const struct ArrowArray *array, tl_arena *arena);

/* Rows count from the array's own offset. */
static inline bool tl_arrow_is_null(const tl_arrow_node *self, size_t row)
{
    return self->validity && !tl_bit(self->validity, (size_t)self->array->offset + row);
}

/* For values whose text has to be made. All zeros but for `secrets` is empty. */
typedef struct {
    const tl_secrets *secrets;
    tl_buffer text, json, hidden;
} tl_arrow_scratch;

/* A value of the node's type. Its text lies in the array, or in `scratch` until the next call. */
tl_value tl_arrow_cell(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch);

#endif
