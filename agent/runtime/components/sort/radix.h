/* radix.h - a stable sort of records by their keys, on two threads.
 *
 * Eight bytes of each key are kept beside its record's address, so the records are read again only
 * where those agree. The time grows with the bytes that it takes to tell the keys apart, whatever
 * order they come in. */
#ifndef TL_RUNTIME_COMPONENTS_SORT_RADIX_H
#define TL_RUNTIME_COMPONENTS_SORT_RADIX_H

#include "agent/runtime/engine/record.h"

typedef struct {
    uint64_t prefix;
    const uint8_t *record;
} tl_sort_entry;

/* Lists in sorted order the `count` records that lie one after another at `records`. `entries` has
 * room for twice as many, and `count` is less than 2^32. */
void tl_radix_sort(const uint8_t *records, size_t count, tl_sort_entry *entries);

#endif
