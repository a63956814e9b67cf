/* key_table.h - numbers each different key, from 0, in the order that they are first seen. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_KEY_TABLE_H
#define TL_RUNTIME_COMPONENTS_COMMON_KEY_TABLE_H

#include "agent/runtime/components/common/columns.h"

/* All zeros is an empty table. */
typedef struct {
    struct tl_key_slot *slots;
    size_t capacity, count;
    tl_buffer keys; /* each its size and its bytes */

    /* Of the latest call. */
    tl_buffer hashes, numbers;
    tl_buffer fresh; /* a uint32_t for each row whose key was new */
} tl_key_table;

/* Both give each key's number until the next call, or NULL for lack of memory. The second gives
 * TL_NO_ROW for a key that the table lacks, and for one of no bytes. */
const uint32_t *tl_key_table_add(tl_key_table *self, const tl_span *keys, size_t count);
const uint32_t *tl_key_table_find(tl_key_table *self, const tl_span *keys, size_t count);

static inline const uint32_t *tl_key_table_fresh(const tl_key_table *self, size_t *count)
{
    *count = self->fresh.size / sizeof(uint32_t);
    return (const uint32_t *)self->fresh.data;
}

void tl_key_table_free(tl_key_table *self);

#endif
