/* avx2.h - AVX2, chosen at run time.
 *
 * A loop is written once, as TL_SHARED, and compiled into both a TL_WIDE function and a portable
 * one. Most callers go wide only for a full run or tile, so that the portable way is in use, and
 * tested, on every machine. TL_WIDE is defined only where there can be such instructions. */
#ifndef TL_BASE_AVX2_H
#define TL_BASE_AVX2_H

#include <stdbool.h>
#include <stdint.h>

#define TL_SHARED static inline __attribute__((always_inline))

#ifdef __x86_64__
#include <immintrin.h>

#define TL_WIDE __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))

static inline bool tl_can_go_wide(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("pclmul");
}

/* As in lanes.h, for 32 bytes. Only TL_WIDE functions may use them. */
typedef uint8_t tl_wide_lanes __attribute__((vector_size(32)));
typedef signed char tl_wide_flags __attribute__((vector_size(32)));
typedef uint64_t tl_wide_words __attribute__((vector_size(32)));

TL_WIDE static inline tl_wide_lanes tl_wide_load(const void *data)
{
    return (tl_wide_lanes)_mm256_loadu_si256(data);
}

TL_WIDE static inline void tl_wide_store(void *to, tl_wide_words words)
{
    _mm256_storeu_si256(to, (__m256i)words);
}

TL_WIDE static inline uint32_t tl_wide_bits(tl_wide_flags flags)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)flags);
}
#endif

#endif
