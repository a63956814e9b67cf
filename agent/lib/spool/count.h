/* count.h - a number in mapped memory that has one writer, and shows when it has been damaged.
 *
 * Its low byte is the XOR of the other seven. Being one word, it is whole after a kill at any
 * moment, which a number with a checksum beside it would not be. All zeros is 0. */
#ifndef TL_SPOOL_COUNT_H
#define TL_SPOOL_COUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    _Atomic uint64_t word;
} tl_count;

static inline uint8_t tl_xor_of_bytes(uint64_t word)
{
    word ^= word >> 32;
    word ^= word >> 16;
    return (uint8_t)(word ^ word >> 8);
}

static inline uint64_t tl_count_get(const tl_count *self)
{
    return atomic_load_explicit(&self->word, memory_order_relaxed) >> 8;
}

static inline void tl_count_set(tl_count *self, uint64_t value)
{
    atomic_store_explicit(&self->word, value << 8 | tl_xor_of_bytes(value << 8),
                          memory_order_release);
}

static inline void tl_count_add(tl_count *self, uint64_t more)
{
    tl_count_set(self, tl_count_get(self) + more);
}

/* For a reader in another process. Sets `damaged`, and never clears it. */
static inline uint64_t tl_count_read(const tl_count *self, bool *damaged)
{
    uint64_t word = atomic_load(&self->word);
    *damaged |= tl_xor_of_bytes(word) != 0;
    return word >> 8;
}

#endif
