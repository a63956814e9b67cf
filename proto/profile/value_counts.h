/* value_counts.h - how many distinct values a stream has, and which are commonest.
 *
 * A value is known by its hash. Memory is bounded, and counts are exact while the values fit. After
 * that, the number of distinct values is HyperLogLog's estimate, and the lightest values are
 * forgotten by the method of Misra and Gries, which makes the weights lower bounds. */
#ifndef TL_PROFILE_VALUE_COUNTS_H
#define TL_PROFILE_VALUE_COUNTS_H

#include "proto/base/buffer.h"

/* HyperLogLog by itself. The number of registers is a power of two, and they begin as zeros. */
static inline void tl_sketch_add(uint8_t *registers, size_t size, uint64_t hash)
{
    int bits = __builtin_ctzll(size);
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << bits | 1) + 1);
    uint8_t *slot = &registers[hash >> (64 - bits)];
    *slot = *slot > rank ? *slot : rank;
}

uint64_t tl_sketch_distinct(const uint8_t *registers, size_t size);

typedef struct {
    uint64_t hash;
    double weight; /* 0 in an empty slot */
    uint64_t tag;  /* the caller's, such as the number of a row that has the value */
} tl_value_count;

/* Set the first two members, which are powers of two from 64 up, in one of all zeros. It has a hash
 * table of its own, because it must forget values. */
typedef struct {
    size_t most_slots;   /* It is exact up to half as many values. */
    size_t sketch_slots; /* After that, a weight is short by at most 9 / this of the total. */
    tl_value_count *slots;
    size_t size, used;
    uint8_t *registers; /* HyperLogLog's, once it is no longer exact */
} tl_value_counts;

/* Adds a weight, which must be above 0, to a value. A value that it does not hold yet gets `tag`.
 * Returns the value's count, valid until the next addition, or NULL for lack of memory. */
tl_value_count *tl_value_counts_add(tl_value_counts *self, uint64_t hash, double weight,
                                    uint64_t tag);

/* The different values among some rows. TL_NULL_HASH stands for none. */
typedef struct {
    size_t rows, count;
    const uint64_t *hashes;
    const uint32_t *times, *first_rows;
    uint64_t first_tag; /* A value's tag is this plus its first row. */
} tl_counted_batch;

/* Adds each value with the times that it came. Returns 0 or -ENOMEM. */
int tl_value_counts_add_batch(tl_value_counts *self, const tl_counted_batch *batch);

/* Returns the value's slot, which is empty if it is not held. Something must have been added. */
static inline tl_value_count *tl_value_counts_find(const tl_value_counts *self, uint64_t hash)
{
    size_t at = hash & (self->size - 1);
    while (self->slots[at].weight > 0 && self->slots[at].hash != hash)
        at = (at + 1) & (self->size - 1);
    return &self->slots[at];
}

static inline bool tl_value_counts_are_exact(const tl_value_counts *self)
{
    return !self->registers;
}

uint64_t tl_value_counts_distinct(const tl_value_counts *self);

/* Lists the commonest values whose weight is `least` or more, which is above 0. Among equals, the
 * lowest tag is first. Returns how many. */
size_t tl_value_counts_commonest(const tl_value_counts *self, double least, tl_value_count *entries,
                                 size_t most);

void tl_value_counts_free(tl_value_counts *self);

#endif
