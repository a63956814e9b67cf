/* simd.h - sixteen bytes at a time, in the vectors that every 64-bit processor has.
 *
 * Operators work on each lane, and a comparison gives all ones or all zeros. */
#ifndef TL_BASE_SIMD_H
#define TL_BASE_SIMD_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define TL_SIMD_WIDTH 16

typedef uint8_t tl_simd_bytes __attribute__((vector_size(TL_SIMD_WIDTH)));
typedef signed char tl_simd_flags __attribute__((vector_size(TL_SIMD_WIDTH)));

static inline tl_simd_bytes tl_simd_load(const char *data)
{
    tl_simd_bytes lanes;
    memcpy(&lanes, data, sizeof lanes);
    return lanes;
}

/* A bit for each lane in which a comparison held, lowest first. */
static inline unsigned tl_simd_bits(tl_simd_flags flags)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    unsigned bits = 0;
    for (int i = 0; i < TL_SIMD_WIDTH; i++)
        bits |= (flags[i] & 1U) << i;
    return bits;
#endif
}

/* Asks for memory that will soon be used. There need be nothing at that place. */
static inline __attribute__((always_inline)) void tl_prefetch(const void *data, size_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)data + offset));
}

/* Both sides need this many bytes to spare after a tl_simd_copy. */
#define TL_SIMD_SLACK 32

/* A memcpy that is quick for short texts, because it may copy more than it is asked to. */
static inline void tl_simd_copy(char *to, const char *from, size_t size)
{
    if (__builtin_expect(size <= TL_SIMD_SLACK, 1))
        memcpy(to, from, TL_SIMD_SLACK);
    else
        memcpy(to, from, size);
}

#endif
