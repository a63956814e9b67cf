/* convert.c - CAST and CONVERT, written or implied. */
#include <math.h>
#include <stdlib.h>

#include "collector/tsql/functions/functions.h"
#include "proto/base/characters.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

enum { SHOWN_MAX = 100, ISO_STYLE = 121 };

typedef struct {
    tsql_call *call;
    tl_sql_value value;
    tsql_type from, to;
    int style;
} conversion;

/* In a clock, `.` and `;` stand for the type's own fraction, after a point and after a colon. */
static const struct style {
    int number, other_number;
    const char *date, *between, *clock;
    const char *reading; /* for strptime, where the year is not first */
} styles[] = {
    {100, 0, "MMM _dd yyyy", " ", "_hh:mmtt"},
    {101, 101, "MM/dd/yyyy", "", "", "%m/%d/%Y"},
    {102, 102, "yyyy.MM.dd", "", ""},
    {103, 103, "dd/MM/yyyy", "", "", "%d/%m/%Y"},
    {104, 104, "dd.MM.yyyy", "", "", "%d.%m.%Y"},
    {105, 105, "dd-MM-yyyy", "", "", "%d-%m-%Y"},
    {106, 106, "dd MMM yyyy", "", ""},
    {107, 107, "MMM dd, yyyy", "", ""},
    {108, 8, "", "", "HH:mm:ss"},
    {110, 110, "MM-dd-yyyy", "", "", "%m-%d-%Y"},
    {111, 111, "yyyy/MM/dd", "", ""},
    {112, 112, "yyyyMMdd", "", ""},
    {113, 13, "dd MMM yyyy", " ", "HH:mm:ss;"},
    {114, 14, "", "", "HH:mm:ss;"},
    {120, 20, "yyyy-MM-dd", " ", "HH:mm:ss"},
    {121, 21, "yyyy-MM-dd", " ", "HH:mm:ss."},
    {126, 126, "yyyy-MM-dd", "T", "HH:mm:ss."},
    {23, 23, "yyyy-MM-dd", "", ""},
    {24, 24, "", "", "HH:mm:ss"},
};

static const struct style *find_style(int number)
{
    for (size_t i = 0; i < TL_COUNT(styles); i++)
        if (styles[i].number == number || styles[i].other_number == number)
            return &styles[i];
    return NULL;
}

bool tsql_knows_style(tsql_type from, tsql_type to, int style)
{
    if (style == TSQL_NO_STYLE || style == 0)
        return true;
    if (from.kind == TSQL_FLOAT && tsql_is_text(to))
        return false;
    bool matters = tsql_is_temporal(from) ? tsql_is_text(to) : tsql_is_temporal(to);
    return !matters || find_style(style);
}

static int fail_text(const conversion *self, int number, const char *advice)
{
    tl_span text = tl_characters_first(self->value.bytes, SHOWN_MAX);
    return tl_fail(self->call->error, -EINVAL, "error %d: '%.*s' cannot be converted to %s%s",
                   number, (int)text.size, text.data, tsql_type_name(self->to), advice);
}

static int fail_overflow(const conversion *self)
{
    return tsql_fail(self->call, 8115, "the value overflows %s", tsql_type_name(self->to));
}

static void write_styled(const conversion *self, tl_buffer *out)
{
    tl_moment time = {0};
    tsql_time_read(self->value.bytes, &time);
    tsql_type type = self->from;
    const struct style *style = find_style(self->style != TSQL_NO_STYLE ? self->style
                                           : tsql_counts_days(type)     ? 0
                                                                        : ISO_STYLE);
    bool iso = *style->between == 'T';
    bool date = *style->date && type.kind != TSQL_TIME;
    bool clock = *style->clock && (type.kind != TSQL_DATE || !date);
    if (date)
        tsql_write_time_as(time, tl_span_of(style->date), out);
    if (!clock)
        return;
    tl_buffer_add_text(out, date ? style->between : "");
    size_t size = strcspn(style->clock, ".;");
    tsql_write_time_as(time, (tl_span){style->clock, size}, out);
    int scale = tsql_counts_days(type) ? 3 : type.scale;
    if (style->clock[size] && scale && (!iso || tsql_time_split(time, &(struct tm){0}))) {
        tl_buffer_add_byte(out, style->clock[size] == ';' && tsql_counts_days(type) ? ':' : '.');
        tsql_write_time_as(time, (tl_span){"fffffff", (size_t)scale}, out);
    }
    if (type.kind == TSQL_DATETIMEOFFSET && (date || style->clock[size]))
        tsql_write_time_as(time, tl_span_of(iso ? "zzz" : " zzz"), out);
}

/* Six digits, and three in an exponent. */
static void write_float(double value, tl_buffer *out)
{
    char text[32];
    snprintf(text, sizeof text, "%g", value);
    const char *exponent = strchrnul(text, 'e');
    tl_buffer_add(out, text, (size_t)(exponent - text));
    if (*exponent)
        tl_buffer_printf(out, "e%+04ld", strtol(exponent + 1, NULL, 10));
}

static int to_text(const conversion *self)
{
    tl_buffer *out = &self->call->text;
    if (tsql_is_temporal(self->from))
        write_styled(self, out);
    else if (self->from.kind == TSQL_DECIMAL)
        tsql_write_fixed(self->value, self->from.scale, out);
    else if (self->value.type == SQLITE_FLOAT)
        write_float(self->value.real, out);
    else
        tsql_write_plainly(self->value, out);
    if (!self->to.size)
        return 0;
    tl_span kept = tl_characters_first(tl_buffer_span(out), self->to.size);
    if (kept.size < out->size && tsql_is_number(self->from))
        return fail_overflow(self);
    out->size = kept.size;
    if (self->to.kind == TSQL_CHAR)
        tl_buffer_printf(out, "%*s", self->to.size - (int)tl_characters_count(kept), "");
    return 0;
}

static int to_guid(const conversion *self)
{
    tl_value guid;
    if (self->value.type != SQLITE_TEXT)
        return fail_overflow(self);
    if (tl_value_parse(TL_GUID, 0, self->value.bytes, &guid) < 0)
        return fail_text(self, 8169, "");
    for (int i = 0; i < (int)sizeof guid.guid; i++)
        tl_buffer_printf(&self->call->text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02X" : "%02X",
                         guid.guid[i]);
    return 0;
}

static bool read_number(const conversion *self, tl_sql_value *number)
{
    tl_span text = tl_span_trimmed(self->value.bytes);
    tl_value value = {0};
    if (self->to.kind == TSQL_BIT &&
        (tl_span_is_word(text, "true") || tl_span_is_word(text, "false"))) {
        *number = tl_sql_int(tl_span_is_word(text, "true"));
        return true;
    }
    if (!text.size) {
        *number = tl_sql_int(0);
        return self->to.kind != TSQL_DECIMAL;
    }
    bool whole = tsql_is_whole(self->to);
    for (size_t i = 1; whole && i < text.size; i++)
        if (!tl_is_digit(text.data[i]))
            return false;
    if (!tl_text_is_number(text) || tl_value_parse(whole ? TL_INT : TL_DOUBLE, 0, text, &value) < 0)
        return false;
    *number = whole ? tl_sql_int(value.integer) : tl_sql_real(value.real);
    return true;
}

static int to_whole(const conversion *self, tl_sql_value number)
{
    static const int64_t limits[][2] = {
        [TSQL_TINYINT] = {0, UINT8_MAX},
        [TSQL_SMALLINT] = {INT16_MIN, INT16_MAX},
        [TSQL_INT] = {INT32_MIN, INT32_MAX},
        [TSQL_BIGINT] = {INT64_MIN, INT64_MAX},
    };
    if (self->to.kind == TSQL_BIT)
        return tsql_give(self->call, tl_sql_int(tsql_real(number) != 0));
    if (number.type == SQLITE_FLOAT) {
        if (!(fabs(number.real) < 0x1p63))
            return fail_overflow(self);
        number = tl_sql_int(tsql_counts_days(self->from) ? round(number.real) : number.real);
    }
    if (number.integer < limits[self->to.kind][0] || number.integer > limits[self->to.kind][1])
        return fail_overflow(self);
    return tsql_give(self->call, number);
}

static int to_number(const conversion *self)
{
    tl_sql_value number = self->value;
    tl_moment time;
    if (tsql_counts_days(self->from) && tsql_time_read(number.bytes, &time))
        number = tl_sql_real((double)(time.nanoseconds - TSQL_1900) / TSQL_DAY);
    else if (number.type == SQLITE_TEXT && !read_number(self, &number))
        return fail_text(self, tsql_is_whole(self->to) ? 245 : 8114, "");
    if (tsql_is_whole(self->to))
        return to_whole(self, number);
    if (self->to.kind == TSQL_FLOAT)
        return tsql_give(self->call, tl_sql_real(tsql_real(number)));
    double rounded = tsql_round(number, self->to.scale, false);
    if (fabs(rounded) >= pow(10, self->to.size - self->to.scale))
        return fail_overflow(self);
    int result = tsql_check_digits(self->call, self->value, self->to.scale);
    return result < 0 ? result : tsql_give(self->call, tl_sql_real(rounded));
}

/* A date in one of strptime's formats, and then any time and offset. */
static bool read_spelled_time(tl_span text, const char *format, tl_moment *time)
{
    char given[64], iso[96];
    struct tm parts = {0};
    if (!format || text.size >= sizeof given)
        return false;
    snprintf(given, sizeof given, "%.*s", (int)text.size, text.data);
    const char *rest = strptime(given, format, &parts);
    if (!rest || parts.tm_year + 1900 < 1000)
        return false;
    snprintf(iso, sizeof iso, "%d-%d-%d%s", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
             rest);
    return tsql_time_read(tl_span_of(iso), time);
}

static bool read_time(const conversion *self, tl_moment *time)
{
    static const char *const named_months[] = {"%b %d %Y", "%b %d, %Y", "%d %b %Y", "%d-%b-%Y"};
    tl_span text = tl_span_trimmed(self->value.bytes);
    const struct style *style = find_style(self->style);
    *time = (tl_moment){TSQL_1900};
    if (!text.size || tsql_time_read(text, time) ||
        (style && read_spelled_time(text, style->reading, time)))
        return true;
    for (size_t i = 0; i < TL_COUNT(named_months); i++)
        if (read_spelled_time(text, named_months[i], time))
            return true;
    return false;
}

static int to_time(const conversion *self)
{
    enum { DAYS_MAX = 10000000 };
    tl_moment time = {TSQL_1900};
    if (self->value.type != SQLITE_TEXT) {
        double days = tsql_real(self->value);
        if (!(fabs(days) < DAYS_MAX))
            return fail_overflow(self);
        time.nanoseconds += (tl_int128)((long double)days * TSQL_DAY);
    } else if (!read_time(self, &time)) {
        return fail_text(self, 241,
                         "; write the year first, as in '2026-03-31 18:00', or give CONVERT a "
                         "style: 101 for month/day/year, 103 for day/month/year");
    }
    return tsql_give_time(self->call, time, self->to);
}

/* The arguments are the value, its type, the type it is to have, the style, and whether to try. */
int tsql_run_convert(tsql_call *call)
{
    const tl_sql_value *given = call->arguments;
    conversion self = {call, given[0], tsql_type_unpack((int)given[1].integer),
                       tsql_type_unpack((int)given[2].integer), (int)given[3].integer};
    if (tsql_check_overflow(self.value, self.from, call->error) < 0)
        return -EINVAL;
    if (self.value.type == SQLITE_BLOB)
        self.value.type = SQLITE_TEXT;
    int result = tsql_is_text(self.to)       ? to_text(&self)
                 : tsql_is_number(self.to)   ? to_number(&self)
                 : tsql_is_temporal(self.to) ? to_time(&self)
                                             : to_guid(&self);
    return result < 0 && given[4].integer ? tsql_give(call, tl_sql_null()) : result;
}
