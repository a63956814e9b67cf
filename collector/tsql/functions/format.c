/* format.c - FORMAT, by .NET's patterns for en-US, and the messages of RAISERROR. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/tsql/functions/functions.h"
#include "proto/value/digits.h"

static bool write_name(const struct tm *parts, const char *format, tl_buffer *out)
{
    char name[16];
    tl_buffer_add(out, name, strftime(name, sizeof name, format, parts));
    return true;
}

/* One letter of a pattern, which is there `count` times. */
static bool write_field(tl_moment time, char letter, int count, char padding, tl_buffer *out)
{
    struct tm parts;
    int64_t fraction = tsql_time_split(time, &parts);
    int offset = abs(time.offset_minutes), year = parts.tm_year + 1900;
    if (count > 2 && (letter == 'M' || letter == 'd'))
        return write_name(&parts,
                          letter == 'M' ? count > 3 ? "%B" : "%b"
                          : count > 3   ? "%A"
                                        : "%a",
                          out);
    static const char numbered[] = "MdHhms";
    const int numbers[] = {parts.tm_mon + 1, parts.tm_mday,
                           parts.tm_hour,    (parts.tm_hour + 11) % 12 + 1,
                           parts.tm_min,     parts.tm_sec};
    const char *found = strchr(numbered, letter);
    if (found)
        tl_buffer_printf(out, padding == ' ' ? "%*d" : "%0*d", MIN(count, 2),
                         numbers[found - numbered]);
    else if (letter == 'y')
        tl_buffer_printf(out, "%0*d", count, count > 2 ? year : year % 100);
    else if (letter == 'f' && count <= TSQL_TIME_SCALE)
        tl_buffer_printf(out, "%0*d", count,
                         (int)(fraction / tl_power_of_ten(TL_MOMENT_SCALE - count)));
    else if (letter == 't')
        tl_buffer_add(out, parts.tm_hour < 12 ? "AM" : "PM", MIN(count, 2));
    else if (letter == 'z' && count > 2)
        tl_buffer_printf(out, "%c%02d:%02d", time.offset_minutes < 0 ? '-' : '+', offset / 60,
                         offset % 60);
    else
        return false;
    return true;
}

static bool write_time(tl_moment time, tl_span pattern, bool pads, tl_buffer *out)
{
    char padding = '0', quote = '\0';
    for (const char *at = pattern.data, *end = at + pattern.size; at < end; at++) {
        if (*at == '\\' && at + 1 < end) {
            tl_buffer_add_byte(out, *++at);
        } else if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = quote ? '\0' : *at;
        } else if (pads && *at == '_') {
            padding = ' ';
        } else if (quote || !*at || !strchr("yMdHhmsftzFKg%", *at)) {
            tl_buffer_add_byte(out, *at);
        } else {
            int count = 1;
            for (; at + 1 < end && at[1] == *at; at++)
                count++;
            if (!write_field(time, *at, count, padding, out))
                return false;
            padding = '0';
        }
    }
    return !quote;
}

bool tsql_write_time_as(tl_moment time, tl_span pattern, tl_buffer *out)
{
    return write_time(time, pattern, true, out);
}

static bool format_time(tl_moment time, tl_span pattern, tl_buffer *out)
{
    static const char *const standard[] = {
        "dM/d/yyyy",
        "Ddddd, MMMM d, yyyy",
        "th:mm tt",
        "Th:mm:ss tt",
        "gM/d/yyyy h:mm tt",
        "GM/d/yyyy h:mm:ss tt",
        "syyyy-MM-ddTHH:mm:ss",
    };
    for (size_t i = 0; i < TL_COUNT(standard) && pattern.size == 1; i++)
        if (*standard[i] == *pattern.data)
            return write_time(time, tl_span_of(standard[i] + 1), false, out);
    return pattern.size > 1 && write_time(time, pattern, false, out);
}

typedef struct {
    int digits;           /* at least, before the point */
    int places, optional; /* after it; and how many of those are left out if zero */
    bool grouped, percent;
} layout;

static bool read_standard_layout(const char *pattern, bool whole, layout *self)
{
    char letter = (char)toupper((uint8_t)*pattern);
    size_t size = strlen(pattern + 1);
    if (size > 2 || strspn(pattern + 1, "0123456789") != size)
        return false;
    int number = size ? (int)strtol(pattern + 1, NULL, 10) : letter == 'D' ? 1 : 2;
    *self =
        letter == 'D' ? (layout){MAX(number, 1)} : (layout){1, number, .grouped = letter == 'N'};
    return letter == 'N' || letter == 'F' || (letter == 'D' && whole);
}

/* Such as #,##0.00 or 0.#% */
static bool read_custom_layout(const char *pattern, layout *self)
{
    *self = (layout){0};
    const char *at = pattern;
    for (; *at == '#' || *at == '0' || (*at == ',' && at > pattern && at[1] && strchr("#0", at[1]));
         at++) {
        self->grouped |= *at == ',';
        self->digits += *at == '0' || (*at == '#' && self->digits);
    }
    if (*at == '.') {
        int required = (int)strspn(++at, "0");
        self->optional = (int)strspn(at + required, "#");
        self->places = required + self->optional;
        at += self->places;
    }
    self->percent = *at == '%';
    return strpbrk(pattern, "#0") && !at[self->percent];
}

static void write_number(tl_sql_value number, layout shape, tl_buffer *out)
{
    tl_buffer plain = {0};
    tsql_write_fixed(shape.percent ? tl_sql_real(100 * tsql_real(number)) : number, shape.places,
                     &plain);
    const char *digits = tl_buffer_text(&plain);
    tl_buffer_add(out, "-", *digits == '-');
    digits += strspn(digits, "-0");
    int count = (int)strcspn(digits, ".");
    for (int left = MAX(count, shape.digits); left > 0; left--) {
        tl_buffer_add_byte(out, left > count ? '0' : *digits++);
        tl_buffer_add(out, ",", shape.grouped && left > 1 && left % 3 == 1);
    }
    size_t size = strlen(digits);
    for (; size && shape.optional && digits[size - 1] == '0'; shape.optional--)
        size--;
    tl_buffer_add(out, digits, size > 1 ? size : 0);
    tl_buffer_add(out, "%", shape.percent);
    out->failed |= plain.failed;
    tl_buffer_free(&plain);
}

static bool format(tl_sql_value value, tl_span pattern, tl_buffer *out)
{
    tl_moment time;
    if (value.type == SQLITE_TEXT)
        return tsql_time_read(value.bytes, &time) && format_time(time, pattern, out);
    char text[64];
    layout shape;
    if (!pattern.size || pattern.size >= sizeof text)
        return false;
    snprintf(text, sizeof text, "%.*s", (int)pattern.size, pattern.data);
    if (!read_standard_layout(text, value.type == SQLITE_INTEGER, &shape) &&
        !read_custom_layout(text, &shape))
        return false;
    write_number(value, shape, out);
    return true;
}

bool tsql_knows_pattern(const char *pattern, tsql_type type)
{
    tl_buffer out = {0};
    bool known = format(tsql_is_whole(type)    ? tl_sql_int(1)
                        : tsql_is_number(type) ? tl_sql_real(1)
                                               : tl_sql_text("2000-01-01"),
                        tl_span_of(pattern), &out);
    tl_buffer_free(&out);
    return known;
}

int tsql_run_format(tsql_call *call)
{
    tl_span pattern = call->arguments[1].bytes;
    if (format(call->arguments[0], pattern, &call->text))
        return 0;
    return tl_fail(call->error, -ENOTSUP, "FORMAT's pattern '%.*s' is not supported",
                   (int)pattern.size, pattern.data);
}

/* Fills in %s, %d and their kin. Anything else after a % stays as it was written. */
int tsql_run_message(tsql_call *call)
{
    static const char *const markers[] = {"%s", "%d", "%i", "%u", "%ld", "%I64d"};
    tl_span rest = call->arguments[0].type == SQLITE_NULL ? (tl_span){0} : call->arguments[0].bytes;
    for (int next = 1; rest.size;) {
        size_t size = 0;
        for (size_t i = 0; i < TL_COUNT(markers); i++)
            if (rest.size >= strlen(markers[i]) &&
                memcmp(rest.data, markers[i], strlen(markers[i])) == 0)
                size = strlen(markers[i]);
        if (size) {
            bool given = next < call->count && call->arguments[next].type != SQLITE_NULL;
            tsql_write_plainly(given ? call->arguments[next] : tl_sql_text("(null)"), &call->text);
            next++;
        } else {
            tl_buffer_add_byte(&call->text, *rest.data);
            size = rest.size > 1 && memcmp(rest.data, "%%", 2) == 0 ? 2 : 1;
        }
        rest = tl_span_after(rest, size);
    }
    return 0;
}
