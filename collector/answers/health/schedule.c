#include "collector/answers/health/schedule.h"

#include <stdlib.h>
#include <strings.h>

#include "proto/base/names.h"
#include "proto/value/calendar.h"

#define BLANKS " \t\r\n"

enum { MINUTE = 60, HOUR = 3600, SUNDAY = 7, WEEKDAY_OF_1970 = 4 };

/* The 29th of February can take this long to fall on a given day of the week. */
enum { LONGEST_WAIT_DAYS = 41 * 366 };

typedef struct {
    const char *what;
    uint8_t least, most;
    const char *names[13];
} field_kind;

static const field_kind kinds[TL_SCHEDULE_FIELDS] = {
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day of the month", 1, 31},
    {"month",
     1,
     12,
     {"january", "february", "march", "april", "may", "june", "july", "august", "september",
      "october", "november", "december"}},
    {"day of the week",
     0,
     SUNDAY,
     {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}},
};

/* ---- Reading ---- */

static bool take(const char **at, char sign)
{
    bool found = **at == sign;
    *at += found;
    return found;
}

/* Returns -1 if there is none. */
static long take_number(const char **at)
{
    size_t size = strspn(*at, "0123456789");
    *at += size;
    return size ? strtol(*at - size, NULL, 10) : -1;
}

/* A number, or at least three letters of a name. */
static long take_value(const char **at, const field_kind *kind)
{
    size_t size = strcspn(*at, ",-/" BLANKS);
    for (int i = 0; size >= 3 && kind->names[i]; i++)
        if (strncasecmp(*at, kind->names[i], size) == 0) {
            *at += size;
            return kind->least + i;
        }
    return take_number(at);
}

/* Adds one item of a list to `values`. Returns what is wrong with it, or NULL. */
static const char *take_range(const char **at, const field_kind *kind, uint64_t *values)
{
    long first = kind->least, last = kind->most;
    bool is_range = take(at, '*');
    if (!is_range) {
        first = take_value(at, kind);
        is_range = take(at, '-');
        last = is_range ? take_value(at, kind) : first;
    }
    bool has_step = take(at, '/');
    long step = has_step ? take_number(at) : 1;
    if (kind == &kinds[TL_WEEKDAYS] && first > 0 && last == 0)
        last = SUNDAY;
    if (first < kind->least || first > kind->most || last < kind->least || last > kind->most ||
        !strchr("," BLANKS, **at))
        return "is not valid";
    if (first > last)
        return "has a range that runs backwards";
    if (has_step && !is_range)
        return "has a step that follows no range or star";
    if (step < 1 || step > INT16_MAX)
        return "has a step that is out of range";
    for (long value = first; value <= last; value += step)
        *values |= UINT64_C(1) << value;
    return NULL;
}

static const char *expand_nickname(const char *text)
{
    static const char *const nicknames[][2] = {
        {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
        {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
        {"@hourly", "0 * * * *"},
    };
    for (size_t i = 0; i < TL_COUNT(nicknames); i++)
        if (tl_name_equal(text, nicknames[i][0]))
            return nicknames[i][1];
    return text;
}

static size_t count_words(const char *at)
{
    size_t count = 0;
    for (; *(at += strspn(at, BLANKS)); at += strcspn(at, BLANKS))
        count++;
    return count;
}

int tl_schedule_parse(const char *text, tl_schedule *self, tl_error *error)
{
    const char *at = expand_nickname(text);
    if (count_words(at) != TL_SCHEDULE_FIELDS)
        return tl_fail(error, -EINVAL,
                       "'%s' is not a schedule; write a minute, hour, day, month and day of the "
                       "week in quotes, as in '15 2 * * *', or a word such as @daily",
                       text);
    tl_schedule read = {0};
    for (int i = 0; i < TL_SCHEDULE_FIELDS; i++) {
        const char *field = at += strspn(at, BLANKS), *wrong;
        read.starred[i] = *field == '*';
        do
            wrong = take_range(&at, &kinds[i], &read.values[i]);
        while (!wrong && take(&at, ','));
        if (wrong)
            return tl_fail(error, -EINVAL, "in the schedule '%s', the %s (%d to %d) '%.*s' %s",
                           text, kinds[i].what, kinds[i].least, kinds[i].most,
                           (int)strcspn(field, BLANKS), field, wrong);
    }
    read.values[TL_WEEKDAYS] |= read.values[TL_WEEKDAYS] >> SUNDAY;
    if (!tl_schedule_next(&read, NULL, 0))
        return tl_fail(error, -EINVAL, "the schedule '%s' names no day that exists", text);
    *self = read;
    return 0;
}

/* ---- Timing ---- */

static bool has(const tl_schedule *self, int field, int64_t value)
{
    return self->values[field] >> value & 1;
}

/* If both the day of the month and the day of the week are restricted, either is enough. */
static bool is_due_on(const tl_schedule *self, int64_t day)
{
    tl_date date = tl_date_of_days(day);
    bool by_date = has(self, TL_DAYS, date.day);
    bool by_weekday = has(self, TL_WEEKDAYS, (day % 7 + 7 + WEEKDAY_OF_1970) % 7);
    bool needs_both = self->starred[TL_DAYS] || self->starred[TL_WEEKDAYS];
    return has(self, TL_MONTHS, date.month) &&
           (needs_both ? by_date && by_weekday : by_date || by_weekday);
}

/* A zone's offsets round one day. If they differ, `change` is when the later one begins. */
typedef struct {
    int before, after;
    int64_t change;
} day_offsets;

static day_offsets offsets_round(const tl_zone *zone, int64_t day)
{
    int64_t early = (day - 1) * TL_DAY_SECONDS, late = (day + 2) * TL_DAY_SECONDS;
    if (!zone)
        return (day_offsets){0, 0, late};
    int before = tl_zone_offset(zone, early), after = tl_zone_offset(zone, late);
    while (before != after && late - early > 1) {
        int64_t middle = early + (late - early) / 2;
        if (tl_zone_offset(zone, middle) == before)
            early = middle;
        else
            late = middle;
    }
    return (day_offsets){before, after, late};
}

/* Returns the first moment after `after` that a reading of the clock stands for, or INT64_MAX. */
static int64_t moment_of(const tl_schedule *self, day_offsets offsets, int64_t clock, int64_t after)
{
    int64_t first = clock - offsets.before, second = clock - offsets.after;
    bool follows_clock = self->starred[TL_MINUTES] || self->starred[TL_HOURS];
    if (first < offsets.change && (first > after || !follows_clock))
        return first > after ? first : INT64_MAX;
    if (second < offsets.change && !follows_clock)
        second = offsets.change;
    return second >= offsets.change && second > after ? second : INT64_MAX;
}

/* Returns the earlier of `best` and the day's first moment after `after`. */
static int64_t search_day(const tl_schedule *self, const tl_zone *zone, int64_t day, int64_t after,
                          int64_t best)
{
    day_offsets offsets = offsets_round(zone, day);
    int least = offsets.before < offsets.after ? offsets.before : offsets.after;
    int most = offsets.before + offsets.after - least;
    for (int64_t hour = 0; hour < 24; hour++) {
        int64_t start = day * TL_DAY_SECONDS + hour * HOUR;
        if (!has(self, TL_HOURS, hour) || start + HOUR - least <= after)
            continue;
        for (int64_t minute = 0; minute < 60; minute++) {
            int64_t clock = start + minute * MINUTE;
            if (clock - most >= best)
                return best;
            if (!has(self, TL_MINUTES, minute))
                continue;
            int64_t moment = moment_of(self, offsets, clock, after);
            best = moment < best ? moment : best;
        }
    }
    return best;
}

/* No zone is a whole day from UTC, so a day's moments lie between the day before and that after. */
int64_t tl_schedule_next(const tl_schedule *self, const tl_zone *zone, int64_t after)
{
    int64_t first = after / TL_DAY_SECONDS - 1, best = INT64_MAX;
    for (int64_t day = first; day < first + LONGEST_WAIT_DAYS && (day - 1) * TL_DAY_SECONDS < best;
         day++)
        if (is_due_on(self, day))
            best = search_day(self, zone, day, after, best);
    return best == INT64_MAX ? 0 : best;
}
