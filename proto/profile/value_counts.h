/* value_counts.h - how many different things a stream has, and which are commonest, in bounded
 * memory.
 *
 * Counts are exact while the things fit. After that the number of different ones is HyperLogLog's
 * estimate, and the rarest are forgotten as Misra and Gries do, which makes counts lower bounds. */
#ifndef TL_PROFILE_VALUE_COUNTS_H
#define TL_PROFILE_VALUE_COUNTS_H

#include "proto/base/buffer.h"

typedef struct {
    uint64_t hash;
    uint64_t count; /* 0 in an empty slot */
    uint64_t row;   /* one that has the thing */
} tl_tally_entry;

/* Set `most_slots`, a power of two, in one of all zeros. It is exact up to half as many things. */
typedef struct {
    size_t most_slots;
    tl_tally_entry *slots;
    size_t size, used;
    uint8_t *registers; /* only once it is no longer exact */
} tl_tally;

/* Counts all but NULL's hash. They are of the rows from `first` on. Returns 0 or -ENOMEM. */
int tl_tally_add(tl_tally *self, const uint64_t *hashes, size_t count, uint64_t first);

static inline bool tl_tally_is_exact(const tl_tally *self)
{
    return !self->registers;
}

uint64_t tl_tally_distinct(const tl_tally *self);

/* Lists the commonest things that repeat, the earliest first among equals. Returns how many. */
size_t tl_tally_commonest(const tl_tally *self, tl_tally_entry *entries, size_t most);

void tl_tally_free(tl_tally *self);

#endif
