/* Open addressing, at most half full. A batch is hashed first, so that its slots can be fetched
 * ahead of their use. */
#include "agent/runtime/components/common/key_table.h"

#include <stdlib.h>

#include "agent/runtime/engine/record.h"
#include "proto/base/hash.h"

enum { FIRST_CAPACITY = 64, LOOK_AHEAD = 16 };

typedef struct tl_key_slot {
    uint32_t hash;
    uint32_t number; /* from 1, so that zeros are a free slot */
    size_t offset;   /* in `keys` */
} slot;

static inline slot *find_slot(const tl_key_table *self, tl_span key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        slot *each = &self->slots[i & (self->capacity - 1)];
        if (!each->number)
            return each;
        const uint8_t *kept = (const uint8_t *)self->keys.data + each->offset;
        if (each->hash == hash && tl_load32(kept) == key.size &&
            memcmp(kept + sizeof(uint32_t), key.data, key.size) == 0)
            return each;
    }
}

static bool grow(tl_key_table *self)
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

static bool insert(tl_key_table *self, slot *free_slot, tl_span key, uint32_t hash, uint32_t row)
{
    *free_slot = (slot){hash, (uint32_t)++self->count, self->keys.size};
    tl_buffer_add(&self->keys, &(uint32_t){(uint32_t)key.size}, sizeof(uint32_t));
    tl_buffer_add(&self->keys, key.data, key.size);
    tl_buffer_add(&self->fresh, &row, sizeof row);
    return !self->keys.failed && !self->fresh.failed &&
           (2 * self->count <= self->capacity || grow(self));
}

static inline const uint32_t *visit(tl_key_table *self, const tl_span *keys, size_t count, bool add)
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
        slot *found = find_slot(self, keys[row], hashes[row]);
        numbers[row] = add || keys[row].size ? found->number - 1 : TL_NO_ROW;
        if (!add || found->number)
            continue;
        numbers[row] = (uint32_t)self->count;
        if (!insert(self, found, keys[row], hashes[row], (uint32_t)row))
            return NULL;
    }
    return numbers;
}

const uint32_t *tl_key_table_add(tl_key_table *self, const tl_span *keys, size_t count)
{
    return visit(self, keys, count, true);
}

const uint32_t *tl_key_table_find(tl_key_table *self, const tl_span *keys, size_t count)
{
    return visit(self, keys, count, false);
}

void tl_key_table_free(tl_key_table *self)
{
    free(self->slots);
    tl_buffer_free(&self->keys);
    tl_buffer_free(&self->hashes);
    tl_buffer_free(&self->numbers);
    tl_buffer_free(&self->fresh);
}
