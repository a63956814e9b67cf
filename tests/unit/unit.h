/* unit.h - what the unit tests share. Each file is one suite:
 *
 *     UNIT_TEST(an_empty_buffer_has_no_bytes) { ck_assert(...); } */
#ifndef TL_UNIT_H
#define TL_UNIT_H

#include <check.h>
#include <stdint.h>

void unit_register(const char *file, const TTest *test);

#define UNIT_TEST(name)                                                                            \
    static void name(int);                                                                         \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        unit_register(__FILE__, &test);                                                            \
    }                                                                                              \
    static void name(__attribute__((unused)) int iteration)

/* For loops: unlike ck_assert, it writes no record when it holds. */
#define unit_expect(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)

/* SplitMix64, for property tests: the same numbers from the same seed, everywhere. */
static inline uint64_t unit_random(uint64_t *state)
{
    uint64_t z = (*state += UINT64_C(0x9e3779b97f4a7c15));
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

static inline uint64_t unit_below(uint64_t *state, uint64_t bound)
{
    return unit_random(state) % bound;
}

/* An empty folder for this test, removed when the tests end. */
const char *unit_folder(void);

#endif
