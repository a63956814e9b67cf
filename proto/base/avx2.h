/* avx2.h - AVX2, chosen at run time.
 *
 * A loop is written once, as TL_ALWAYS_INLINE, and compiled into both a TL_AVX2 function and a
 * portable one. Most callers go wide only for a full run or tile, so that the portable way is in
 * use, and tested, on every machine. TL_AVX2 is defined only where there can be such instructions.
 */
#ifndef TL_BASE_AVX2_H
#define TL_BASE_AVX2_H

#include <stdbool.h>
#include <stdint.h>

#define TL_ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#include <immintrin.h>

#define TL_AVX2 __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))

static inline bool tl_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("pclmul");
}

/* As in simd.h, for 32 bytes. Only TL_AVX2 functions may use them. */
typedef uint8_t tl_avx2_bytes __attribute__((vector_size(32)));
typedef signed char tl_avx2_flags __attribute__((vector_size(32)));
typedef uint64_t tl_avx2_words __attribute__((vector_size(32)));

TL_AVX2 static inline tl_avx2_bytes tl_avx2_load(const void *data)
{
    return (tl_avx2_bytes)_mm256_loadu_si256(data);
}

TL_AVX2 static inline void tl_avx2_store(void *to, tl_avx2_words words)
{
    _mm256_storeu_si256(to, (__m256i)words);
}

TL_AVX2 static inline uint32_t tl_avx2_bits(tl_avx2_flags flags)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)flags);
}
#endif

#endif
