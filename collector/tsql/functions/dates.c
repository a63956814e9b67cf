/* dates.c - reading and writing times, and DATEADD, DATEDIFF and DATEPART. */
#include <sys/param.h>

#include "collector/tsql/functions/functions.h"
#include "proto/base/clock.h"
#include "proto/value/digits.h"

#define MINUTE (60 * TL_SECOND)

enum { YEAR, QUARTER, MONTH, WEEK, DAY_OF_YEAR, WEEKDAY, DAY, HOUR, MINUTES, SECOND };

static const struct {
    const char *names;
    int64_t size; /* in months up to MONTH, and then in nanoseconds */
} units[] = {
    [YEAR] = {"year yy yyyy", 12},
    [QUARTER] = {"quarter qq q", 3},
    [MONTH] = {"month mm m", 1},
    [WEEK] = {"week wk ww", 7 * TSQL_DAY},
    [DAY_OF_YEAR] = {"dayofyear dy y", TSQL_DAY},
    [WEEKDAY] = {"weekday dw w", TSQL_DAY},
    [DAY] = {"day dd d", TSQL_DAY},
    [HOUR] = {"hour hh", 60 * MINUTE},
    [MINUTES] = {"minute mi n", MINUTE},
    [SECOND] = {"second ss s", TL_SECOND},
    {"millisecond ms", TL_MILLISECOND},
    {"microsecond mcs", 1000},
    {"nanosecond ns", 1},
};

int tsql_unit_named(const char *name)
{
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (tsql_is_among(name, units[i].names))
            return (int)i;
    return -1;
}

bool tsql_unit_is_of_dates(int unit)
{
    return unit <= DAY;
}

bool tsql_time_read(tl_span text, tl_moment *time)
{
    if (tl_moment_parse(text, time) < 0)
        return false;
    if (time->has_date)
        return true;
    bool within_day = time->nanoseconds >= 0 && time->nanoseconds < TSQL_DAY;
    time->nanoseconds += TSQL_1900;
    return within_day;
}

int64_t tsql_time_split(tl_moment time, struct tm *parts)
{
    time_t seconds = (time_t)tl_floor_divide(time.nanoseconds, TL_SECOND);
    *parts = (struct tm){0};
    gmtime_r(&seconds, parts);
    return (int64_t)(time.nanoseconds - (tl_int128)seconds * TL_SECOND);
}

static tl_int128 rounded(tl_int128 value, int64_t unit)
{
    return tl_floor_divide(value + unit / 2, unit) * unit;
}

static tl_int128 round_to_type(tl_int128 time, tsql_type type)
{
    if (type.kind == TSQL_DATE)
        return time;
    if (type.kind == TSQL_SMALLDATETIME)
        return rounded(time, MINUTE);
    /* A datetime counts 300ths of a second. */
    if (type.kind == TSQL_DATETIME)
        time = rounded(3 * time, 10 * TL_MILLISECOND) / 3;
    return rounded(time, (int64_t)tl_power_of_ten(TL_MOMENT_SCALE - type.scale));
}

bool tsql_time_write(tl_moment time, tsql_type type, tl_buffer *out)
{
    time.nanoseconds = round_to_type(time.nanoseconds, type);
    tl_int128 days = tl_floor_divide(time.nanoseconds, TSQL_DAY);
    if (days < tl_days_of_date((tl_date){tsql_counts_days(type) ? 1753 : 1, 1, 1}) ||
        days > tl_days_of_date((tl_date){9999, 12, 31}))
        return false;
    char pattern[40];
    snprintf(pattern, sizeof pattern, "%s%s%.*s%s",
             type.kind == TSQL_TIME   ? ""
             : type.kind == TSQL_DATE ? "yyyy-MM-dd"
                                      : "yyyy-MM-dd ",
             type.kind == TSQL_DATE ? "" : "HH:mm:ss", type.scale ? type.scale + 1 : 0, ".fffffff",
             type.kind == TSQL_DATETIMEOFFSET ? "zzz" : "");
    return tsql_write_time_as(time, tl_span_of(pattern), out);
}

int tsql_give_time(tsql_call *call, tl_moment time, tsql_type type)
{
    if (!tsql_time_write(time, type, &call->text))
        return tsql_fail(call, 242, "the date is out of the range of %s", tsql_type_name(type));
    return 0;
}

static tl_moment time_at(const tsql_call *call, int argument)
{
    tl_moment time = {0};
    tsql_time_read(call->arguments[argument].bytes, &time);
    return time;
}

static tl_date date_of(tl_int128 nanoseconds)
{
    return tl_date_of_days((int64_t)tl_floor_divide(nanoseconds, TSQL_DAY));
}

static int64_t month_number(tl_date date)
{
    return date.year * 12 + date.month - 1;
}

int tsql_run_dateadd(tsql_call *call)
{
    tl_moment time = time_at(call, 0);
    int64_t count = call->arguments[1].integer, unit = call->arguments[2].integer;
    if (count < INT32_MIN || count > INT32_MAX)
        return tsql_fail(call, 8115, "DATEADD's number overflows int");
    if (unit <= MONTH) {
        tl_date from = date_of(time.nanoseconds);
        int64_t month = MAX(month_number(from) + count * units[unit].size, 0);
        tl_date to = {month / 12, (int)(month % 12) + 1};
        to.day = MIN(from.day, tl_days_in_month(to.year, to.month));
        time.nanoseconds += (tl_int128)(tl_days_of_date(to) - tl_days_of_date(from)) * TSQL_DAY;
    } else {
        time.nanoseconds += (tl_int128)count * units[unit].size;
    }
    return tsql_give_time(call, time, tsql_type_unpack((int)call->arguments[3].integer));
}

/* How many of the unit's boundaries lie before a time, in UTC. Weeks begin on Sunday. */
static tl_int128 boundaries(tl_moment time, int64_t unit)
{
    enum { DAYS_FROM_SUNDAY_TO_1970 = 4 };
    tl_int128 instant = tl_moment_instant(&time);
    if (unit <= MONTH)
        return month_number(date_of(instant)) / units[unit].size;
    return tl_floor_divide(instant + (unit == WEEK ? DAYS_FROM_SUNDAY_TO_1970 * TSQL_DAY : 0),
                           units[unit].size);
}

int tsql_run_datediff(tsql_call *call)
{
    int64_t unit = call->arguments[2].integer;
    tl_int128 count = boundaries(time_at(call, 1), unit) - boundaries(time_at(call, 0), unit);
    if (count < INT64_MIN || count > INT64_MAX)
        return tsql_fail(call, 535, "DATEDIFF overflows; use a larger date part");
    return tsql_give(call, tl_sql_int(count));
}

int tsql_run_datepart(tsql_call *call)
{
    tl_moment time = time_at(call, 0);
    int64_t unit = call->arguments[1].integer;
    struct tm parts;
    int64_t fraction = tsql_time_split(time, &parts);
    const int numbers[] = {
        [YEAR] = parts.tm_year + 1900,
        [QUARTER] = parts.tm_mon / 3 + 1,
        [MONTH] = parts.tm_mon + 1,
        [WEEK] = (parts.tm_yday + 6 - parts.tm_wday) / 7 + 1,
        [DAY_OF_YEAR] = parts.tm_yday + 1,
        [WEEKDAY] = parts.tm_wday + 1,
        [DAY] = parts.tm_mday,
        [HOUR] = parts.tm_hour,
        [MINUTES] = parts.tm_min,
        [SECOND] = parts.tm_sec,
    };
    tl_sql_value number = tl_sql_int(unit <= SECOND ? numbers[unit] : fraction / units[unit].size);
    if (!call->arguments[2].integer)
        return tsql_give(call, number);
    if (unit == MONTH || unit == WEEKDAY)
        tsql_write_time_as(time, tl_span_of(unit == MONTH ? "MMMM" : "dddd"), &call->text);
    else
        tsql_write_plainly(number, &call->text);
    return 0;
}
