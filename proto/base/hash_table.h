/* hash_table.h - a hash table that numbers its keys from 0, in the order that they are first seen.
 *
 * It keeps a copy of each key and, if asked, a value for it. Keys are never removed. After a call
 * fails for lack of memory, the table can still be searched but takes no new keys. */
#ifndef TL_BASE_HASH_TABLE_H
#define TL_BASE_HASH_TABLE_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

#define TL_NO_KEY UINT32_MAX

/* All zeros is an empty table. Set the first two members, if at all, before adding to it. */
typedef struct {
    size_t value_size;
    bool ignore_case; /* keys are names, and compare as in tl_name_equal */

    struct tl_hash_slot *slots;
    size_t capacity, count;
    tl_buffer keys;   /* each is its size as a uint32_t, then its bytes */
    tl_buffer values; /* an array, by the keys' numbers */

    /* These are of the latest batch. */
    tl_buffer hashes, numbers;
    tl_buffer fresh; /* a uint32_t for each row whose key was new */
} tl_hash_table;

/* Makes a table that is freed with the arena. Returns NULL for lack of memory. */
tl_hash_table *tl_hash_table_new(tl_arena *arena, size_t value_size, bool ignore_case);
void tl_hash_table_free(tl_hash_table *self);

/* Both return the key's number, which for a new key is what `count` was. TL_NO_KEY means a lack of
 * memory in the first, and a missing key in the second. */
uint32_t tl_hash_table_add(tl_hash_table *self, tl_span key);
uint32_t tl_hash_table_find(const tl_hash_table *self, tl_span key);

/* The same two, but they return the key's value, or NULL. A new key's value is all zeros. Values
 * move when a key is added. */
void *tl_hash_table_put(tl_hash_table *self, tl_span key);
void *tl_hash_table_get(const tl_hash_table *self, tl_span key);

/* The same two for a batch of keys, which is faster. They return each key's number, valid until the
 * next batch, or NULL for lack of memory. The second never finds an empty key, which stands for
 * NULL in a join. They are not for a table that ignores case. */
const uint32_t *tl_hash_table_add_all(tl_hash_table *self, const tl_span *keys, size_t count);
const uint32_t *tl_hash_table_find_all(tl_hash_table *self, const tl_span *keys, size_t count);

static inline const uint32_t *tl_hash_table_fresh(const tl_hash_table *self, size_t *count)
{
    *count = self->fresh.size / sizeof(uint32_t);
    return (const uint32_t *)self->fresh.data;
}

#endif
