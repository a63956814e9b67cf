#include "collector/rows/local_time.h"

#include <stdlib.h>

#include "proto/base/clock.h"
#include "tests/unit/unit.h"

/* 2026-03-30 12:00 UTC: noon on the day after the clocks went forward in this zone. */
#define NOW   INT64_C(1774872000)
#define HOURS INT64_C(3600)

static void live_in_central_europe(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
}

UNIT_TEST(times_are_read_as_people_type_them)
{
    static const struct {
        const char *text;
        int64_t ago;
    } cases[] = {
        {"2h", 2 * HOURS},
        {"90m", 5400},
        {"1h30m", 5400},
        {"1.5 Hours", 5400},
        {" 3 days ago ", 72 * HOURS},
        {"1w", 168 * HOURS},
        {"Today", 14 * HOURS},
        {"yesterday", 37 * HOURS},
        {"2026-03-30", 14 * HOURS},
        {"2026/3/30 13:00", HOURS},
        {"2026-03-30T11:59:30Z", 30},
        {"2026-03-30T17:45:00.000000+05:45", 0},
    };
    live_in_central_europe();
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        int64_t time = 0;
        unit_expect(tl_local_time_parse(cases[i].text, NOW * TL_SECOND, &time, NULL) == 0 &&
                        time == (NOW - cases[i].ago) * TL_SECOND,
                    "%s is %lld s ago", cases[i].text, (long long)(NOW - time / TL_SECOND));
    }
}

UNIT_TEST(what_could_mean_two_things_or_none_is_refused)
{
    static const char *const cases[] = {"",           "5",        "2 months",   "-2h",
                                        "1h30",       "03/04/26", "2026-02-30", "2026-03-30 25:00",
                                        "2026-03-30x"};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        unit_expect(tl_local_time_parse(cases[i], 0, &(int64_t){0}, NULL) == -EINVAL, "%s",
                    cases[i]);
}

UNIT_TEST(a_time_has_the_offset_of_its_own_day)
{
    live_in_central_europe();
    ck_assert_int_eq(tl_local_time(NOW * TL_SECOND).offset_minutes, 120);
    ck_assert_int_eq(tl_local_time((NOW - 48 * HOURS) * TL_SECOND).offset_minutes, 60);
}
