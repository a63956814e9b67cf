/* The table uses open addressing, and is at most half full. */
#include "proto/base/hash_table.h"

#include <stdlib.h>

#include "proto/base/hash.h"
#include "proto/base/names.h"

enum { FIRST_CAPACITY = 64, LOOK_AHEAD = 16 };

typedef struct tl_hash_slot {
    uint32_t hash;
    uint32_t number; /* from 1, so that zeros are a free slot */
    size_t offset;   /* in `keys` */
} slot;

/* Returns the key's slot, or the free one that it would take. */
static inline slot *find_slot(const tl_hash_table *self, tl_span key, uint32_t hash,
                              bool ignore_case)
{
    for (size_t i = hash;; i++) {
        slot *each = &self->slots[i & (self->capacity - 1)];
        if (!each->number)
            return each;
        if (each->hash != hash)
            continue;
        uint32_t size;
        memcpy(&size, self->keys.data + each->offset, sizeof size);
        tl_span kept = {self->keys.data + each->offset + sizeof size, size};
        if (ignore_case ? tl_name_spans_equal(kept, key) : tl_span_equal(kept, key))
            return each;
    }
}

static bool grow(tl_hash_table *self)
{
    size_t capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY;
    slot *slots = capacity <= (size_t)UINT32_MAX + 1 ? calloc(capacity, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (size_t old = 0; self->slots && old < self->capacity; old++) {
        if (!self->slots[old].number)
            continue;
        size_t i = self->slots[old].hash;
        while (slots[i & (capacity - 1)].number)
            i++;
        slots[i & (capacity - 1)] = self->slots[old];
    }
    free(self->slots);
    self->slots = slots;
    self->capacity = capacity;
    return true;
}

/* Returns the new key's number, or TL_NO_KEY. */
static inline __attribute__((always_inline)) uint32_t insert(tl_hash_table *self, slot *free_slot,
                                                             tl_span key, uint32_t hash)
{
    size_t offset = self->keys.size;
    tl_buffer_add(&self->keys, &(uint32_t){(uint32_t)key.size}, sizeof(uint32_t));
    tl_buffer_add(&self->keys, key.data, key.size);
    void *value = self->value_size ? tl_buffer_extend(&self->values, self->value_size) : NULL;
    if (value)
        memset(value, 0, self->value_size);
    if (self->keys.failed || self->values.failed)
        return TL_NO_KEY;
    *free_slot = (slot){hash, (uint32_t)++self->count, offset};
    self->keys.failed = 2 * self->count > self->capacity && !grow(self);
    return (uint32_t)self->count - 1;
}

static uint32_t hash_of(const tl_hash_table *self, tl_span key)
{
    return (uint32_t)(self->ignore_case ? tl_name_hash(key) : tl_hash(key.data, key.size));
}

uint32_t tl_hash_table_add(tl_hash_table *self, tl_span key)
{
    if (!self->slots && !grow(self))
        return TL_NO_KEY;
    uint32_t hash = hash_of(self, key);
    slot *found = find_slot(self, key, hash, self->ignore_case);
    return found->number ? found->number - 1 : insert(self, found, key, hash);
}

uint32_t tl_hash_table_find(const tl_hash_table *self, tl_span key)
{
    if (!self->slots)
        return TL_NO_KEY;
    return find_slot(self, key, hash_of(self, key), self->ignore_case)->number - 1;
}

static void *value_of(const tl_hash_table *self, uint32_t number)
{
    return number == TL_NO_KEY ? NULL : self->values.data + number * self->value_size;
}

void *tl_hash_table_put(tl_hash_table *self, tl_span key)
{
    return value_of(self, tl_hash_table_add(self, key));
}

void *tl_hash_table_get(const tl_hash_table *self, tl_span key)
{
    return value_of(self, tl_hash_table_find(self, key));
}

/* The whole batch is hashed first, so that its slots can be fetched ahead of their use. */
static inline const uint32_t *visit(tl_hash_table *self, const tl_span *keys, size_t count,
                                    bool add)
{
    uint32_t *hashes = (uint32_t *)tl_buffer_room(&self->hashes, count * sizeof *hashes);
    uint32_t *numbers = (uint32_t *)tl_buffer_room(&self->numbers, count * sizeof *numbers);
    if (!hashes || !numbers || (!self->slots && !grow(self)))
        return NULL;
    self->fresh.size = 0;
    for (size_t row = 0; row < count; row++)
        hashes[row] = (uint32_t)tl_hash(keys[row].data, keys[row].size);
    for (size_t row = 0; row < count; row++) {
        if (row + LOOK_AHEAD < count)
            __builtin_prefetch(&self->slots[hashes[row + LOOK_AHEAD] & (self->capacity - 1)]);
        slot *found = find_slot(self, keys[row], hashes[row], false);
        numbers[row] = add || keys[row].size ? found->number - 1 : TL_NO_KEY;
        if (!add || found->number)
            continue;
        if ((numbers[row] = insert(self, found, keys[row], hashes[row])) == TL_NO_KEY)
            return NULL;
        tl_buffer_add(&self->fresh, &(uint32_t){(uint32_t)row}, sizeof(uint32_t));
    }
    return self->fresh.failed ? NULL : numbers;
}

const uint32_t *tl_hash_table_add_all(tl_hash_table *self, const tl_span *keys, size_t count)
{
    return visit(self, keys, count, true);
}

const uint32_t *tl_hash_table_find_all(tl_hash_table *self, const tl_span *keys, size_t count)
{
    return visit(self, keys, count, false);
}

void tl_hash_table_free(tl_hash_table *self)
{
    free(self->slots);
    tl_buffer_free(&self->keys);
    tl_buffer_free(&self->values);
    tl_buffer_free(&self->hashes);
    tl_buffer_free(&self->numbers);
    tl_buffer_free(&self->fresh);
    *self = (tl_hash_table){self->value_size, self->ignore_case};
}

static void free_table(void *table)
{
    tl_hash_table_free(table);
}

tl_hash_table *tl_hash_table_new(tl_arena *arena, size_t value_size, bool ignore_case)
{
    tl_hash_table *self = tl_arena_object(arena, sizeof *self, free_table);
    if (self)
        *self = (tl_hash_table){value_size, ignore_case};
    return self;
}
