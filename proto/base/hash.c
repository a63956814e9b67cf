#include "proto/base/hash.h"

#include <xxhash.h>

uint64_t tl_hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
