#include "agent/lib/secrets/prefilter.h"

#include <sys/param.h>

#include "proto/base/avx2.h"

#ifdef TL_AVX2

enum { BUCKETS = 8 * TL_CLUE_GROUPS, WIDTH = 32, LAST = TL_CLUE_SIZE - 1, REACH = WIDTH + LAST };

/* Only the low four bits of a byte are looked up. So that digits and spaces do not pass for common
 * letters, every byte below this one, or past ASCII, is first raised to it. */
#define FLOOR ':'

/* Case is ignored, and `?` is any byte. Buckets are dealt in turn. Clues with `?` let more through,
 * so they stand in the middle, where a bucket gets only one. The `@` of a login is a clue too, as
 * `???@`. */
/* clang-format off */
static const char clues[][TL_CLUE_SIZE + 1] = {
    /* Of sensitive names, and the other rules of credentials.c */
    "pass", "ecre", "oken", "sig=", "ure=", "izat", "arer", "ifie",
    /* Of the programs in login.c */
    "riad", "sqsh", "ongo", "beel", "-cli", "curl", "lftp",
    /* Of all kinds, with `?` */
    "bcp?", "sql?", "pdp?", "pwd?", "key?", "sk-?", "hf_?", "eyj?", "xox?", "a?ia",
    /* Of the prefixes in tokens.c */
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "pat_", "pat-", "xapp", "k_li", "k_te", "whse", "aiza",
    "npm_", "pypi",
};
/* clang-format on */

_Static_assert(TL_COUNT(clues) <= TL_CLUES_MAX, "the tables are too small");

static __attribute__((noinline)) void prepare(tl_prefilter *self)
{
    for (size_t i = 0; i < TL_COUNT(clues); i++) {
        uint8_t ignored[TL_CLUE_SIZE];
        for (size_t place = 0; place < TL_CLUE_SIZE; place++) {
            char byte = clues[i][place];
            ignored[place] = byte == '?' ? 0xff : 0x20;
            for (int low = 0; low < 16; low++)
                if (byte == '?' || low == (MAX(byte, FLOOR) & 15))
                    self->buckets[i % BUCKETS / 8][place][low] |= 1 << i % 8;
        }
        memcpy(&self->ignored[i], ignored, TL_CLUE_SIZE);
        memcpy(&self->bytes[i], clues[i], TL_CLUE_SIZE);
        self->bytes[i] |= self->ignored[i];
    }
    self->ready = true;
}

/* A bit for each of 32 places where a clue may start. */
TL_AVX2 static inline uint32_t candidates(const tl_prefilter *self, const char *text)
{
    tl_avx2_bytes any = (tl_avx2_bytes)(tl_avx2_load(text + LAST) == '@');
#pragma GCC unroll 4
    for (size_t group = 0; group < TL_CLUE_GROUPS; group++) {
        tl_avx2_bytes all = ~(tl_avx2_bytes){0};
#pragma GCC unroll 4
        for (size_t place = 0; place < TL_CLUE_SIZE; place++)
            all &= (tl_avx2_bytes)_mm256_shuffle_epi8(
                _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)self->buckets[group][place])),
                _mm256_max_epi8((__m256i)tl_avx2_load(text + place), _mm256_set1_epi8(FLOOR)));
        any |= all;
    }
    return ~tl_avx2_bits(any == 0);
}

TL_AVX2 static inline bool is_clue(const tl_prefilter *self, const char *text)
{
    uint32_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    __m256i found = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < TL_CLUES_MAX; i += WIDTH / sizeof bytes)
        found |= _mm256_cmpeq_epi32(_mm256_set1_epi32((int)bytes) |
                                        (__m256i)tl_avx2_load(self->ignored + i),
                                    (__m256i)tl_avx2_load(self->bytes + i));
    return text[LAST] == '@' || _mm256_movemask_epi8(found);
}

/* The text has at least REACH bytes. */
TL_AVX2 static bool search(const tl_prefilter *self, tl_span text)
{
    const char *last = text.data + text.size - REACH;
    for (const char *at = text.data;; at = last - at > WIDTH ? at + WIDTH : last) {
        /* The tables outnumber the registers. Unless the compiler is kept from loading them ahead
         * of the loop, it first copies them all to the stack. */
        __asm__("" : "+r"(self));
        for (uint32_t places = candidates(self, at); places; places &= places - 1)
            if (is_clue(self, at + __builtin_ctz(places)))
                return true;
        if (at == last)
            return false;
    }
}

bool tl_prefilter_matches(tl_prefilter *self, tl_span text)
{
    if (!self->ready) {
        if (!tl_has_avx2())
            return true;
        prepare(self);
    }
    if (text.size >= REACH)
        return search(self, text);
    char padded[REACH] = {0};
    memcpy(padded, text.data, text.size);
    return search(self, (tl_span){padded, REACH});
}

#else

bool tl_prefilter_matches(tl_prefilter *self, tl_span text)
{
    (void)self;
    return text.size > 0;
}

#endif
