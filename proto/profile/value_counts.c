#include "proto/profile/value_counts.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/rows/cells.h"

enum {
    FIRST_SLOTS = 64,
    SKETCH_SLOTS = 1024, /* all that it keeps once it is not exact, so as to stay in the cache */
    REGISTER_BITS = 12,  /* a standard error of 1.6% */
    REGISTERS = 1 << REGISTER_BITS,
};

static tl_tally_entry *find(const tl_tally *self, uint64_t hash)
{
    size_t at = hash & (self->size - 1);
    while (self->slots[at].count && self->slots[at].hash != hash)
        at = (at + 1) & (self->size - 1);
    return &self->slots[at];
}

static void observe(uint8_t *registers, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << REGISTER_BITS | 1) + 1);
    uint8_t *slot = &registers[hash >> (64 - REGISTER_BITS)];
    *slot = MAX(*slot, rank);
}

/* Moves to a table of `size` slots, with `toll` taken off every count. */
static int rebuild(tl_tally *self, size_t size, uint64_t toll)
{
    tl_tally fresh = {self->most_slots, .size = MAX(size, (size_t)FIRST_SLOTS),
                      .registers = self->registers};
    if (!(fresh.slots = calloc(fresh.size, sizeof *fresh.slots)))
        return -ENOMEM;
    for (size_t i = 0; self->slots && i < self->size; i++) {
        tl_tally_entry entry = self->slots[i];
        if (entry.count > toll) {
            entry.count -= toll;
            *find(&fresh, entry.hash) = entry;
            fresh.used++;
        }
    }
    free(self->slots);
    self->slots = fresh.slots;
    self->size = fresh.size;
    self->used = fresh.used;
    return 0;
}

static size_t count_above(const tl_tally *self, uint64_t toll)
{
    size_t count = 0;
    for (size_t i = 0; i < self->size; i++)
        count += self->slots[i].count > toll;
    return count;
}

static int make_room(tl_tally *self)
{
    if (!self->slots || (!self->registers && self->size < self->most_slots))
        return rebuild(self, MIN(self->size * 4, self->most_slots), 0);
    if (!self->registers) {
        if (!(self->registers = calloc(REGISTERS, 1)))
            return -ENOMEM;
        for (size_t i = 0; i < self->size; i++)
            if (self->slots[i].count)
                observe(self->registers, self->slots[i].hash);
    }
    size_t size = MIN(self->size, (size_t)SKETCH_SLOTS);
    uint64_t toll = 1;
    while (count_above(self, toll) > size / 4)
        toll *= 2;
    return rebuild(self, size, toll);
}

int tl_tally_add(tl_tally *self, const uint64_t *hashes, size_t count, uint64_t first)
{
    for (size_t i = 0; i < count; i++) {
        if (hashes[i] == TL_NULL_HASH)
            continue;
        if ((!self->slots || self->used > self->size / 2) && make_room(self) < 0)
            return -ENOMEM;
        if (self->registers)
            observe(self->registers, hashes[i]);
        tl_tally_entry *entry = find(self, hashes[i]);
        if (entry->count++ == 0) {
            *entry = (tl_tally_entry){hashes[i], 1, first + i};
            self->used++;
        }
    }
    return 0;
}

uint64_t tl_tally_distinct(const tl_tally *self)
{
    if (!self->registers)
        return self->used;
    double sum = 0, empty = 0, count = REGISTERS;
    for (size_t i = 0; i < REGISTERS; i++) {
        sum += ldexp(1, -self->registers[i]);
        empty += self->registers[i] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / count) * count * count / sum;
    return (uint64_t)round(estimate < 2.5 * count && empty > 0 ? count * log(count / empty)
                                                               : estimate);
}

static bool is_commoner(const tl_tally_entry *one, const tl_tally_entry *other)
{
    return one->count != other->count ? one->count > other->count : one->row < other->row;
}

size_t tl_tally_commonest(const tl_tally *self, tl_tally_entry *entries, size_t most)
{
    /* Once things are forgotten, a small count says only that a thing came lately. */
    uint64_t least = self->registers ? FIRST_SLOTS : 2;
    size_t count = 0;
    for (size_t i = 0; i < self->size; i++) {
        const tl_tally_entry *entry = &self->slots[i];
        if (entry->count < least || (count == most && !is_commoner(entry, &entries[most - 1])))
            continue;
        size_t at = count < most ? count++ : most - 1;
        for (; at > 0 && is_commoner(entry, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = *entry;
    }
    return count;
}

void tl_tally_free(tl_tally *self)
{
    free(self->slots);
    free(self->registers);
    *self = (tl_tally){0};
}
