/* A fraction of a second has all the digits of its scale, and is left out when it is zero. A year
 * outside 0000 to 9999 has a sign, and so has a time that lies outside the day. */
#include "proto/value/time_text.h"

#include <stdlib.h>

#include "proto/value/calendar.h"
#include "proto/value/digits.h"

#define SECOND INT64_C(1000000000)
#define DAY    (TL_DAY_SECONDS * SECOND)

enum { DAY_MINUTES = 1440 };

static int64_t nanoseconds_per_unit(tl_type type, int scale)
{
    return type == TL_DATE ? DAY : (int64_t)tl_power_of_ten(TL_MOMENT_SCALE - scale);
}

static int offset_of(tl_type type, const tl_value *value)
{
    int64_t minutes = type == TL_TIMESTAMPTZ ? value->zoned.offset_minutes : 0;
    return minutes > -DAY_MINUTES && minutes < DAY_MINUTES ? (int)minutes : 0;
}

tl_moment tl_moment_of(tl_type type, int scale, const tl_value *value)
{
    tl_int128 units = type == TL_DATE ? value->days : value->integer;
    int offset = offset_of(type, value);
    return (tl_moment){units * nanoseconds_per_unit(type, scale) + offset * (60 * SECOND), offset,
                       type != TL_TIME, type == TL_TIMESTAMPTZ};
}

bool tl_moment_store(const tl_moment *self, tl_type type, int scale, tl_value *value)
{
    tl_int128 units =
        tl_floor_divide(type == TL_TIMESTAMPTZ ? tl_moment_instant(self) : self->nanoseconds,
                        nanoseconds_per_unit(type, scale));
    if (type == TL_DATE ? units != (int32_t)units : units != (int64_t)units)
        return false;
    if (type == TL_DATE)
        *value = (tl_value){.days = (int32_t)units};
    else
        *value = (tl_value){.zoned = {(int64_t)units, self->offset_minutes}};
    return true;
}

static char *put_part(char *out, char separator, uint64_t value)
{
    out[0] = separator;
    out[1] = (char)('0' + value / 10);
    out[2] = (char)('0' + value % 10);
    return out + 3;
}

static char *put_date(char *out, int64_t days)
{
    tl_date date = tl_date_of_days(days);
    if (date.year < 0 || date.year > 9999)
        *out++ = date.year < 0 ? '-' : '+';
    out = tl_digits_put(out, (uint64_t)llabs(date.year), 4);
    return put_part(put_part(out, '-', (uint64_t)date.month), '-', (uint64_t)date.day);
}

static char *put_clock(char *out, uint64_t ticks, int scale)
{
    uint64_t second = (uint64_t)tl_power_of_ten(scale), seconds = ticks / second;
    out = tl_digits_put(out, seconds / 3600, 2);
    out = put_part(put_part(out, ':', seconds / 60 % 60), ':', seconds % 60);
    if (ticks % second == 0)
        return out;
    *out++ = '.';
    return tl_digits_put(out, ticks % second, scale);
}

char *tl_time_put(char *out, tl_type type, int scale, const tl_value *value)
{
    if (type == TL_DATE)
        return put_date(out, value->days);
    int64_t second = (int64_t)tl_power_of_ten(scale), day = second * TL_DAY_SECONDS;
    if (type == TL_TIME) {
        if (value->integer < 0 || value->integer >= day)
            *out++ = value->integer < 0 ? '-' : '+';
        return put_clock(out, (uint64_t)tl_magnitude(value->integer), scale);
    }
    int offset = offset_of(type, value);
    tl_int128 ticks = (tl_int128)value->integer + offset * (60 * second);
    tl_int128 days = tl_floor_divide(ticks, day);
    out = put_date(out, (int64_t)days);
    *out++ = 'T';
    out = put_clock(out, (uint64_t)(ticks - days * day), scale);
    if (type == TL_TIMESTAMP)
        return out;
    uint64_t minutes = (uint64_t)abs(offset);
    return put_part(put_part(out, offset < 0 ? '-' : '+', minutes / 60), ':', minutes % 60);
}

typedef struct {
    const char *at, *end;
    bool any_spelling;
    int places;    /* in the fraction of a second */
    bool too_fine; /* a digit past the nanosecond was not zero */
} cursor;

/* A small letter also takes its capital. */
static bool take(cursor *text, char wanted)
{
    bool found = text->at < text->end && (*text->at | (wanted >= 'a' ? 0x20 : 0)) == wanted;
    text->at += found;
    return found;
}

static int take_sign(cursor *text)
{
    return take(text, '-') ? -1 : take(text, '+');
}

static bool take_word(cursor *text, const char *word)
{
    cursor rest = *text;
    while (take(&rest, ' '))
        continue;
    while (*word)
        if (!take(&rest, *word++))
            return false;
    *text = rest;
    return true;
}

/* Returns -1 if there are too few digits. */
static int64_t take_number(cursor *text, int fewest, int most)
{
    int64_t value = 0;
    int count = 0;
    for (; count < most && text->at < text->end && tl_is_digit(*text->at); count++)
        value = value * 10 + (*text->at++ - '0');
    return count < fewest ? -1 : value;
}

static bool count_days(tl_date date, int64_t *days)
{
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > tl_days_in_month(date.year, date.month))
        return false;
    *days = tl_days_of_date(date);
    return true;
}

/* The year comes first: 2020-11-04, 2020/11/4, 2020.11.04 or 20201104. */
static bool take_date(cursor *text, int64_t *days)
{
    int sign = take_sign(text);
    tl_date date = {take_number(text, 4, sign ? 12 : 4)};
    if (date.year < 0)
        return false;
    char separator = take(text, '-') ? '-' : take(text, '/') ? '/' : take(text, '.') ? '.' : 0;
    date.year *= sign ? sign : 1;
    date.month = (int)take_number(text, separator ? 1 : 2, 2);
    if (separator && !take(text, separator))
        return false;
    date.day = (int)take_number(text, separator ? 1 : 2, 2);
    return count_days(date, days);
}

/* Returns nanoseconds, or -1. */
static int64_t take_fraction(cursor *text)
{
    /* SQL Server's older styles have a colon before the milliseconds. */
    if (!take(text, '.') && !take(text, ',') && !(text->any_spelling && take(text, ':')))
        return 0;
    const char *first = text->at;
    int64_t digits = take_number(text, 1, TL_MOMENT_SCALE);
    text->places = (int)(text->at - first);
    int64_t unit = (int64_t)tl_power_of_ten(TL_MOMENT_SCALE - text->places);
    for (int64_t digit; (digit = take_number(text, 1, 1)) >= 0;)
        text->too_fine |= digit > 0;
    return digits < 0 ? -1 : digits * unit;
}

/* `mark` stands between the hours, minutes and seconds, or is 0 if nothing does. */
static bool take_clock(cursor *text, char mark, bool any_hour, tl_int128 *nanoseconds)
{
    int64_t hour = take_number(text, 1, any_hour ? 16 : 2);
    int64_t minute = !mark || take(text, mark) ? take_number(text, 2, 2) : -1;
    int64_t second = 0, fraction = 0;
    if (!mark || take(text, mark)) {
        second = take_number(text, 2, 2);
        fraction = take_fraction(text);
    }
    bool afternoon = take_word(text, "pm");
    if (afternoon || take_word(text, "am"))
        hour = hour < 1 || hour > 12 ? -1 : hour % 12 + (afternoon ? 12 : 0);
    *nanoseconds = (((tl_int128)hour * 60 + minute) * 60 + second) * SECOND + fraction;
    return hour >= 0 && (any_hour || hour < 24) && minute >= 0 && minute < 60 && second >= 0 &&
           second < 60 && fraction >= 0;
}

static bool take_zone(cursor *text, int *offset_minutes)
{
    if (take_word(text, "z") || take_word(text, "utc"))
        return true;
    take(text, ' ');
    int sign = take_sign(text);
    take(text, ' '); /* SSIS takes -3:30 and + 5:35 */
    bool one_digit = text->end - text->at > 1 && text->at[1] == ':';
    int64_t hours = take_number(text, one_digit ? 1 : 2, 2), minutes = 0;
    if (take(text, ':') || text->at < text->end)
        minutes = take_number(text, 2, 2);
    *offset_minutes = sign * (int)(hours * 60 + minutes);
    return sign && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

/* What may follow a date: a time, then a zone. */
static bool take_after_date(cursor *text, tl_moment *moment)
{
    if (text->at == text->end)
        return true;
    if (!take(text, 't') && !take(text, ' '))
        return false;
    while (take(text, ' '))
        continue;
    if (!take_clock(text, ':', false, &moment->nanoseconds))
        return false;
    moment->has_zone = text->at < text->end;
    return !moment->has_zone || take_zone(text, &moment->offset_minutes);
}

int tl_moment_parse(tl_span text, tl_moment *moment)
{
    text = tl_span_trimmed(text);
    cursor rest = {text.data, text.data + text.size};
    int64_t days;
    tl_moment found = {.has_date = true};
    if (take_date(&rest, &days) && take_after_date(&rest, &found)) {
        found.nanoseconds += (tl_int128)days * DAY;
    } else {
        rest = (cursor){text.data, rest.end};
        found = (tl_moment){0};
        int sign = take_sign(&rest);
        if (!take_clock(&rest, ':', sign != 0, &found.nanoseconds))
            return -EINVAL;
        found.nanoseconds *= sign ? sign : 1;
    }
    if (rest.at != rest.end)
        return -EINVAL;
    *moment = found;
    return rest.too_fine ? -ERANGE : 0;
}

int tl_time_parse(tl_type type, int scale, tl_span text, tl_value *value)
{
    tl_moment moment;
    int result = tl_moment_parse(text, &moment);
    if (result < 0)
        return result;
    if (moment.has_date != (type != TL_TIME) || moment.has_zone != (type == TL_TIMESTAMPTZ))
        return -EINVAL;
    tl_value stored;
    if (!tl_moment_store(&moment, type, scale, &stored) ||
        tl_moment_of(type, scale, &stored).nanoseconds != moment.nanoseconds)
        return -ERANGE;
    *value = stored;
    return 0;
}

/* ---- The spellings of databases and libraries ---- */

static bool is_letter(char letter)
{
    return (unsigned)((letter | 0x20) - 'a') < 26;
}

static bool take_spaces(cursor *text)
{
    const char *first = text->at;
    while (take(text, ' '))
        continue;
    return text->at > first;
}

static tl_span peek_letters(const cursor *text)
{
    const char *end = text->at;
    while (end < text->end && is_letter(*end))
        end++;
    return (tl_span){text->at, (size_t)(end - text->at)};
}

/* Takes an English name, or at least its first three letters. Returns its number from 1, or 0. */
static inline int take_name(cursor *text, const char (*names)[10], int count)
{
    if (text->end - text->at < 3)
        return 0;
    /* Every word of a text column comes this way, and three letters rule most of them out. */
    char start[3];
    for (size_t i = 0; i < sizeof start; i++)
        start[i] = (char)(text->at[i] | 0x20);
    int found = 0;
#pragma GCC unroll 12
    for (; found < count; found++)
        if (start[0] == names[found][0] && start[1] == names[found][1] &&
            start[2] == names[found][2])
            break;
    if (found == count)
        return 0;
    tl_span word = peek_letters(text);
    for (size_t i = sizeof start; i < word.size; i++)
        if ((word.data[i] | 0x20) != names[found][i])
            return 0;
    text->at += word.size;
    return found + 1;
}

static int take_month(cursor *text)
{
    static const char names[][10] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
    return take_name(text, names, TL_COUNT(names));
}

static void skip_weekday(cursor *text)
{
    static const char names[][10] = {"monday", "tuesday",  "wednesday", "thursday",
                                     "friday", "saturday", "sunday"};
    if (take_name(text, names, TL_COUNT(names))) {
        take(text, ',');
        take_spaces(text);
    }
}

/* The names of RFC 2822, and others that mean one offset all over the world. */
static bool take_zone_name(cursor *text, int *offset_minutes)
{
    static const struct {
        char name[5];
        int8_t hours;
    } zones[] = {{"z", 0},     {"utc", 0},   {"gmt", 0},   {"ut", 0},    {"est", -5},
                 {"edt", -4},  {"cst", -6},  {"cdt", -5},  {"mst", -7},  {"mdt", -6},
                 {"pst", -8},  {"pdt", -7},  {"wet", 0},   {"west", 1},  {"cet", 1},
                 {"cest", 2},  {"eet", 2},   {"eest", 3},  {"msk", 3},   {"jst", 9},
                 {"kst", 9},   {"hkt", 8},   {"sgt", 8},   {"aest", 10}, {"aedt", 11},
                 {"nzst", 12}, {"nzdt", 13}, {"hst", -10}, {"akst", -9}, {"akdt", -8}};
    tl_span word = peek_letters(text);
    for (size_t i = 0; word.size && i < TL_COUNT(zones); i++) {
        if (tl_span_is_word(word, zones[i].name)) {
            text->at += word.size;
            *offset_minutes = zones[i].hours * 60;
            return true;
        }
    }
    return false;
}

/* A name, an offset or both, as in GMT+0100. PostgreSQL gives seconds in the offsets of old dates.
 */
static bool take_any_zone(cursor *text, tl_moment *moment)
{
    cursor rest = *text;
    take_spaces(&rest);
    bool named = take_zone_name(&rest, &moment->offset_minutes);
    int sign = take_sign(&rest);
    if (!named && !sign)
        return true;
    moment->has_zone = true;
    int64_t hours = sign ? take_number(&rest, 1, 2) : 0, minutes = 0, seconds = 0;
    if (sign && (take(&rest, ':') || (rest.at < rest.end && tl_is_digit(*rest.at))))
        minutes = take_number(&rest, 2, 2);
    if (sign && take(&rest, ':'))
        seconds = take_number(&rest, 2, 2);
    moment->offset_minutes += sign * (int)(hours * 60 + minutes);
    moment->nanoseconds -= (tl_int128)sign * seconds * SECOND;
    *text = rest;
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && seconds >= 0;
}

/* After an offset, Java adds [Europe/Paris], Go adds CET, and mail and JavaScript add (CET). */
static void skip_zone_comment(cursor *text)
{
    take_spaces(text);
    if ((take(text, '[') && text->end[-1] == ']') || (take(text, '(') && text->end[-1] == ')'))
        text->at = text->end;
    else if (take_sign(text))
        take_number(text, 2, 4);
    else
        text->at += peek_letters(text).size;
}

/* Oracle and Db2 have points for colons, and ISO 8601's basic form has neither. */
static bool take_any_clock(cursor *text, tl_written_moment *written)
{
    const char *after = text->at;
    while (after < text->end && tl_is_digit(*after))
        after++;
    char mark = after - text->at > 2 ? 0 : after < text->end && *after == '.' ? '.' : ':';
    written->has_clock = true;
    return take_clock(text, mark, false, &written->moment.nanoseconds) &&
           take_any_zone(text, &written->moment);
}

/* March 4, 2026, or Mar 4 10:00:00 UTC 2026 as C, Java and date(1) write it. */
static bool take_month_led_date(cursor *text, tl_written_moment *written, tl_date *date)
{
    date->month = take_month(text);
    if (!date->month || !take_spaces(text))
        return false;
    date->day = (int)take_number(text, 1, 2);
    take(text, ',');
    if (!take_spaces(text))
        return false;
    bool clock_first = text->end - text->at > 2 && text->at[2] == ':';
    if (clock_first && !(take_any_clock(text, written) && take_spaces(text)))
        return false;
    date->year = take_number(text, 4, 4);
    return !clock_first || written->moment.has_zone || take_any_zone(text, &written->moment);
}

/* 4 Mar 2026, 04-MAR-26, 04.03.2026, or 04/03/2026, of which only the last has two orders. */
static bool take_number_led_date(cursor *text, bool month_first, tl_written_moment *written,
                                 tl_date *date)
{
    int first = (int)take_number(text, 1, 2);
    char mark = text->at < text->end ? *text->at : 0;
    if (!mark || !strchr(" -/.", mark) || !take(text, mark))
        return false;
    *date = (tl_date){.month = take_month(text), .day = first};
    bool named = date->month;
    if (!named)
        date->month = mark == ' ' ? -1 : (int)take_number(text, 1, 2);
    if (!take(text, mark))
        return false;
    const char *year = text->at;
    date->year = take_number(text, named ? 2 : 4, 4);
    if (text->at - year == 2 && named) /* POSIX's rule for the century */
        date->year += date->year < 69 ? 2000 : 1900;
    written->year_last = !named && mark != '.';
    if (written->year_last && month_first)
        *date = (tl_date){date->year, date->day, date->month};
    return text->at - year != 3;
}

static bool take_any_date(cursor *text, bool month_first, tl_written_moment *written, int64_t *days)
{
    tl_date date;
    skip_weekday(text);
    if (text->end - text->at < 8)
        return false;
    if (tl_is_digit(text->at[0]) && tl_is_digit(text->at[1]) && tl_is_digit(text->at[2]))
        /* Eight digits with no time after them are a number. */
        return (!tl_is_digit(text->at[4]) || text->end - text->at > 8) && take_date(text, days);
    bool taken = tl_is_digit(*text->at) ? take_number_led_date(text, month_first, written, &date)
                                        : take_month_led_date(text, written, &date);
    return taken && date.year >= 0 && count_days(date, days);
}

bool tl_written_moment_read(tl_span text, bool month_first, tl_written_moment *written)
{
    *written = (tl_written_moment){.moment.has_date = true};
    cursor rest = {text.data, text.data + text.size, .any_spelling = true};
    int64_t days;
    if (text.size < 8 || !take_any_date(&rest, month_first, written, &days))
        return false;
    if (rest.at < rest.end && !written->has_clock) {
        bool parted = take(&rest, 't') || take(&rest, ':') || take(&rest, ',') || take(&rest, '-');
        if (!(take_spaces(&rest) || parted) || !take_any_clock(&rest, written))
            return false;
    }
    if (written->moment.has_zone && rest.at < rest.end)
        skip_zone_comment(&rest);
    written->moment.nanoseconds += (tl_int128)days * DAY;
    written->places = rest.places;
    return rest.at == rest.end && !rest.too_fine;
}
