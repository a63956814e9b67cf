/* hash.h - XXH3, for checksums and for sampling. Its values are stored, so it never changes. */
#ifndef TL_BASE_HASH_H
#define TL_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t tl_hash(const void *data, size_t size);

/* Whether a sample of this share, from 0 to 1, has the thing with this hash. */
static inline bool tl_hash_in_share(uint64_t hash, double share)
{
    return (double)(hash >> 11) * 0x1p-53 < share;
}

#endif
