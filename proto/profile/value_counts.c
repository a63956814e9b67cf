#include "proto/profile/value_counts.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/base/simd.h"
#include "proto/value/scalar.h"

enum {
    FIRST_SLOTS = 64,
    EXPONENTS = 2048, /* of a double */
    REGISTERS = 4096, /* a standard error of 1.6% */
    LOOK_AHEAD = 8,
};

/* Moves to a table of `size` slots, with `cut` taken off every weight. */
static int rebuild(tl_value_counts *self, size_t size, double cut)
{
    tl_value_counts old = *self;
    tl_value_count *slots = calloc(size, sizeof *slots);
    if (!slots)
        return -ENOMEM;
    self->slots = slots;
    self->size = size;
    self->used = 0;
    for (const tl_value_count *entry = old.slots; entry && entry < old.slots + old.size; entry++)
        if (entry->weight > cut) {
            *tl_value_counts_find(self, entry->hash) =
                (tl_value_count){entry->hash, entry->weight - cut, entry->tag};
            self->used++;
        }
    free(old.slots);
    return 0;
}

/* Returns the least power of two that no more than `most` weights are above. It must hold more
 * values than that. */
static double choose_cut(const tl_value_counts *self, size_t most)
{
    uint32_t counts[EXPONENTS] = {0};
    uint64_t exponent = 0;
    for (size_t i = 0; i < self->size; i++) {
        uint64_t bits;
        memcpy(&bits, &self->slots[i].weight, sizeof bits);
        if (bits == 0)
            continue;
        uint64_t rounded_up = (bits + (UINT64_C(1) << 52) - 1) >> 52;
        counts[rounded_up]++;
        exponent = MAX(exponent, rounded_up);
    }
    for (size_t above = 0; above + counts[exponent] <= most; exponent--)
        above += counts[exponent];
    return ldexp(1, (int)exponent - 1023);
}

__attribute__((noinline)) static int make_room(tl_value_counts *self)
{
    if (!self->slots)
        return rebuild(self, FIRST_SLOTS, 0);
    if (!self->registers && self->size < self->most_slots)
        return rebuild(self, MIN(self->size * 4, self->most_slots), 0);
    if (!self->registers) {
        if (!(self->registers = calloc(REGISTERS, 1)))
            return -ENOMEM;
        for (size_t i = 0; i < self->size; i++)
            if (self->slots[i].weight > 0)
                tl_sketch_add(self->registers, REGISTERS, self->slots[i].hash);
    }
    size_t size = MAX(MIN(self->size, self->sketch_slots), (size_t)FIRST_SLOTS);
    return rebuild(self, size, choose_cut(self, size / 4));
}

tl_value_count *tl_value_counts_add(tl_value_counts *self, uint64_t hash, double weight,
                                    uint64_t tag)
{
    if ((!self->slots || self->used > self->size / 2) && make_room(self) < 0)
        return NULL;
    if (self->registers)
        tl_sketch_add(self->registers, REGISTERS, hash);
    tl_value_count *entry = tl_value_counts_find(self, hash);
    if (entry->weight > 0) {
        entry->weight += weight;
    } else {
        *entry = (tl_value_count){hash, weight, tag};
        self->used++;
    }
    return entry;
}

__attribute__((flatten)) int tl_value_counts_add_batch(tl_value_counts *self,
                                                       const tl_counted_batch *batch)
{
    /* A share of a batch that is within the error of the weights need not be added to them. */
    size_t negligible = batch->rows / self->sketch_slots;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t hash = batch->hashes[i];
        if (hash == TL_NULL_HASH)
            continue;
        if (self->registers && batch->times[i] <= negligible) {
            tl_sketch_add(self->registers, REGISTERS, hash);
            continue;
        }
        if (i + LOOK_AHEAD < batch->count)
            tl_prefetch(self->slots,
                        (batch->hashes[i + LOOK_AHEAD] & (self->size - 1)) * sizeof *self->slots);
        if (!tl_value_counts_add(self, hash, batch->times[i],
                                 batch->first_tag + batch->first_rows[i]))
            return -ENOMEM;
    }
    return 0;
}

uint64_t tl_sketch_distinct(const uint8_t *registers, size_t size)
{
    double sum = 0, empty = 0, count = (double)size;
    for (size_t i = 0; i < size; i++) {
        sum += ldexp(1, -registers[i]);
        empty += registers[i] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / count) * count * count / sum;
    return (uint64_t)round(estimate < 2.5 * count && empty > 0 ? count * log(count / empty)
                                                               : fmin(estimate, 0x1p63));
}

uint64_t tl_value_counts_distinct(const tl_value_counts *self)
{
    return self->registers ? tl_sketch_distinct(self->registers, REGISTERS) : self->used;
}

static bool is_commoner(const tl_value_count *one, const tl_value_count *other)
{
    return one->weight != other->weight ? one->weight > other->weight : one->tag < other->tag;
}

size_t tl_value_counts_commonest(const tl_value_counts *self, double least, tl_value_count *entries,
                                 size_t most)
{
    /* Once values are forgotten, a small count says only that a value came lately. */
    least = self->registers ? fmax(least, FIRST_SLOTS) : least;
    size_t count = 0;
    for (size_t i = 0; i < self->size; i++) {
        const tl_value_count *entry = &self->slots[i];
        if (entry->weight < least || (count == most && !is_commoner(entry, &entries[most - 1])))
            continue;
        size_t at = count < most ? count++ : most - 1;
        for (; at > 0 && is_commoner(entry, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = *entry;
    }
    return count;
}

void tl_value_counts_free(tl_value_counts *self)
{
    free(self->slots);
    free(self->registers);
    *self = (tl_value_counts){0};
}
