#include "proto/value/zone.h"

#include <stdlib.h>
#include <time.h>

#include "proto/base/buffer.h"
#include "tests/unit/unit.h"

static int offset_from_libc(time_t time)
{
    return (int)localtime_r(&time, &(struct tm){0})->tm_gmtoff;
}

/* Among them are a southern summer, one of half an hour, and Dublin's, whose rule is upside down.
 */
UNIT_TEST(offsets_are_those_of_libc_to_the_second)
{
    static const char *const names[] = {"Europe/Paris",   "Europe/Dublin",       "America/St_Johns",
                                        "America/Nuuk",   "Asia/Kathmandu",      "America/Santiago",
                                        "Asia/Jerusalem", "Australia/Lord_Howe", "Africa/Cairo",
                                        "Etc/GMT+5"};
    const int64_t first = -3000000000, last = 5000000000, stride = INT64_C(40) * 86400;
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        tl_arena arena = {0};
        const tl_zone *zone = tl_zone_read(names[i], &arena);
        ck_assert_ptr_nonnull(zone);
        setenv("TZ", names[i], 1);
        tzset();
        for (int64_t start = first; start < last; start += stride) {
            int64_t before = start, after = start + stride;
            while (after - before > 1 && offset_from_libc(before) != offset_from_libc(after)) {
                int64_t middle = before + (after - before) / 2;
                *(offset_from_libc(middle) == offset_from_libc(before) ? &before : &after) = middle;
            }
            unit_expect(tl_zone_offset(zone, before) == offset_from_libc(before) &&
                            tl_zone_offset(zone, after) == offset_from_libc(after),
                        "%s at %lld", names[i], (long long)before);
        }
        ck_assert_int_lt(abs(tl_zone_offset(zone, INT64_MAX)), 86400);
        tl_arena_free(&arena);
    }
}

UNIT_TEST(what_is_no_zone_is_not_read)
{
    static const char *const names[] = {"Mars/Olympus", "Europe", "zone.tab", "../zoneinfo/UTC"};
    tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        ck_assert_ptr_null(tl_zone_read(names[i], &arena));
    tl_arena_free(&arena);
}
