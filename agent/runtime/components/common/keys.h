/* keys.h - the columns by which rows are matched or grouped, as one string of bytes for each row.
 * Equal keys have equal bytes, and the bytes are in the sort's order. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_KEYS_H
#define TL_RUNTIME_COMPONENTS_COMMON_KEYS_H

#include "agent/runtime/components/common/columns.h"
#include "agent/runtime/engine/record.h"
#include "proto/expr/conversion.h"
#include "proto/value/collation.h"

typedef struct {
    size_t column;
    tl_field field;            /* after its conversion */
    tl_conversion *conversion; /* to the type of the key that it is matched with */
    tl_expr *fold;             /* takes away its case */
    tl_converted converted;    /* of the latest batch */
    tl_column_builder collated;
} tl_key_part;

typedef struct {
    tl_key_part *parts;
    tl_sort_column *order; /* the owner may set their directions */
    tl_column *columns;    /* of the latest batch, converted, folded and collated */
    size_t count;
    tl_collation *collation; /* of the step's 'locale', or NULL */
    tl_buffer records, spans;
} tl_keys;

/* Makes room for `most` parts. If the step has a 'locale', text is in that one's order. */
int tl_keys_open(tl_keys *self, const tl_step *step, size_t most, tl_error *error);
int tl_keys_add(tl_keys *self, tl_schema columns, size_t column, bool ignore_case, tl_error *error);

/* Opens the keys of two sides that are to be matched, and gives each pair one type. The names on
 * the left may have directions, and stand for those on the right if these are NULL. */
int tl_keys_open_pair(tl_keys sides[2], const tl_step *step, const tl_schema columns[2],
                      const tl_node *left, const tl_node *right, bool ignore_case, tl_error *error);

static inline bool tl_keys_is_collated(const tl_keys *self, size_t part)
{
    return self->collation && self->parts[part].field.type == TL_TEXT;
}

/* Sets `columns`. Returns 0 or -ENOMEM. */
int tl_keys_prepare(tl_keys *self, const tl_batch *batch);

/* Each row's key, until the next call; NULL for lack of memory. One that could not be converted
 * has no bytes. The caller may write over them, and over the TL_RECORD_HEADER bytes before each. */
tl_span *tl_keys_pack(tl_keys *self, const tl_batch *batch);

/* Adds "'Id' is '7' and 'Day' is NULL" to a message. */
void tl_keys_describe(const tl_keys *self, const tl_batch *batch, size_t row, tl_error *error);

static inline int tl_key_compare(tl_span left, tl_span right)
{
    return memcmp(left.data, right.data, left.size < right.size ? left.size : right.size);
}

void tl_keys_free(tl_keys *self);

#endif
