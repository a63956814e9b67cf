#include "agent/runtime/model/name_index.h"

#include <ctype.h>

#include "proto/base/buffer.h"
#include "proto/base/names.h"

/* Open addressing, at most half full. */
typedef struct tl_named {
    const char *name;
    const void *item;
} slot;

tl_name_index *tl_name_index_new(size_t most, tl_arena *arena)
{
    size_t capacity = 1;
    while (capacity <= 2 * most)
        capacity *= 2;
    tl_name_index *self = tl_arena_take(arena, sizeof *self);
    if (self)
        *self = (tl_name_index){tl_arena_array(arena, capacity, sizeof(slot)), capacity - 1};
    return self && self->slots ? self : NULL;
}

/* Names that are alike have the same. */
static size_t hash_of(const char *name)
{
    uint64_t hash = 0;
    for (tl_span rest = tl_span_of(name); rest.size;) {
        int32_t letter = (uint8_t)*rest.data;
        if (isascii(letter))
            rest = tl_span_after(rest, 1);
        else
            letter = tl_name_take_folded(&rest);
        if (letter != ' ' && letter != '\t')
            hash = (hash + (uint64_t)(letter | ('a' - 'A'))) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return hash >> 32;
}

/* The name's slot, or the free one that it would take. */
static slot *probe(const tl_name_index *self, const char *name, bool exactly)
{
    for (size_t i = hash_of(name);; i++) {
        slot *each = &self->slots[i & self->mask];
        if (!each->name ||
            (exactly ? strcmp(each->name, name) == 0 : tl_name_equal(each->name, name)))
            return each;
    }
}

void tl_name_index_add(tl_name_index *self, const char *name, const void *item)
{
    slot *found = probe(self, name, true);
    if (!found->name)
        *found = (slot){name, item};
}

const void *tl_name_index_find(const tl_name_index *self, const char *name)
{
    return probe(self, name, true)->item;
}

const void *tl_name_index_find_alike(const tl_name_index *self, const char *name)
{
    return probe(self, name, false)->item;
}
