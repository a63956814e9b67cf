#include "collector/rows/local_time.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "proto/base/clock.h"
#include "proto/base/names.h"

tl_zoned tl_local_time(int64_t time)
{
    /* Neighbouring rows are mostly of the same second. */
    static _Thread_local struct {
        time_t second;
        int64_t offset_minutes;
    } last = {.second = INT64_MIN};

    time_t second = time / TL_SECOND;
    struct tm local;
    if (second != last.second && localtime_r(&second, &local)) {
        last.second = second;
        last.offset_minutes = local.tm_gmtoff / 60;
    }
    return (tl_zoned){time / 1000, last.offset_minutes};
}

static bool read_day(const char *text, int64_t now, long double *seconds)
{
    bool yesterday = tl_name_equal(text, "yesterday");
    struct tm day;
    if (!(yesterday || tl_name_equal(text, "today")) ||
        !localtime_r(&(time_t){now / TL_SECOND}, &day))
        return false;
    *seconds = mktime(&(struct tm){.tm_year = day.tm_year,
                                   .tm_mon = day.tm_mon,
                                   .tm_mday = day.tm_mday - yesterday,
                                   .tm_isdst = -1});
    return true;
}

/* Moves `text` past a number and its unit, and adds them to `seconds`. */
static bool take_amount(const char **text, long double *seconds)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"seconds", 1},  {"secs", 1},   {"minutes", 60}, {"mins", 60},
                 {"hours", 3600}, {"hrs", 3600}, {"days", 86400}, {"weeks", 604800}};

    char *unit = NULL;
    long double count = strtold(*text, &unit);
    unit += strspn(unit, " ");
    size_t size = strcspn(unit, " 0123456789");
    if (!isdigit((unsigned char)**text) || size == 0)
        return false;
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (strncasecmp(unit, units[i].name, size) == 0) {
            *seconds += count * units[i].seconds;
            *text = unit + size + strspn(unit + size, " ");
            return true;
        }
    return false;
}

static bool take_duration(const char **text, long double *seconds)
{
    bool found = false;
    for (*seconds = 0; take_amount(text, seconds);)
        found = true;
    return found;
}

bool tl_duration_parse(const char *text, long double *seconds)
{
    text += strspn(text, " ");
    return take_duration(&text, seconds) && !*text;
}

static bool read_age(const char *text, int64_t now, long double *seconds)
{
    long double age;
    if (!take_duration(&text, &age) || !(tl_name_equal(text, "") || tl_name_equal(text, "ago")))
        return false;
    *seconds = (long double)now / TL_SECOND - age;
    return true;
}

/* Moves `text` past what fits the format, if all of it does. */
static bool take(const char **text, const char *format, struct tm *parts)
{
    struct tm taken = *parts;
    const char *rest = strptime(*text, format, &taken);
    if (rest) {
        *text = rest;
        *parts = taken;
    }
    return rest;
}

static bool read_date(const char *text, long double *seconds)
{
    struct tm parts = {.tm_isdst = -1};
    if (strspn(text, "0123456789") != 4 ||
        !(take(&text, "%Y-%m-%d", &parts) || take(&text, "%Y/%m/%d", &parts)))
        return false;
    struct tm day = parts;
    if (timegm(&day) == -1 || day.tm_mday != parts.tm_mday)
        return false; /* 30 February */

    long double fraction = 0;
    bool timed = take(&text, "T%H:%M", &parts) || take(&text, " %H:%M", &parts);
    if (timed && take(&text, ":%S", &parts) && *text == '.') {
        fraction = strtold(text, NULL);
        text += 1 + strspn(text + 1, "0123456789");
    }
    bool zoned = timed && take(&text, " %z", &parts);
    long offset = parts.tm_gmtoff;
    *seconds = (zoned ? timegm(&parts) - offset : mktime(&parts)) + fraction;
    return tl_name_equal(text, "");
}

int tl_local_time_parse(const char *text, int64_t now, int64_t *time, tl_error *error)
{
    long double seconds = 0;
    text += strspn(text, " ");
    if (!read_day(text, now, &seconds) && !read_age(text, now, &seconds) &&
        !read_date(text, &seconds))
        return tl_fail(error, -EINVAL,
                       "'%s' is not a time; write an age (90m, 2h, 7d), today, yesterday, or a "
                       "date with the year first (2026-03-31, '2026-03-31 18:00')",
                       text);
    const long double furthest = 9e9L; /* what 64 bits of nanoseconds hold */
    *time = llroundl(fmaxl(-furthest, fminl(furthest, seconds)) * TL_SECOND);
    return 0;
}
