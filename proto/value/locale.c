#include "proto/value/locale.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "proto/base/names.h"
#include "proto/value/digits.h"
#include "proto/value/time_text.h"

/* ---- Numbers ---- */

static bool take(tl_span *text, const char *start)
{
    size_t size = strlen(start);
    if (text->size < size || memcmp(text->data, start, size) != 0)
        return false;
    *text = tl_span_after(*text, size);
    return true;
}

static tl_span take_digits(tl_span *text)
{
    tl_span digits = {text->data, 0};
    while (digits.size < text->size && tl_is_digit(text->data[digits.size]))
        digits.size++;
    *text = tl_span_after(*text, digits.size);
    return digits;
}

static bool take_space(tl_span *text)
{
    return take(text, " ") || take(text, "\u00a0") || take(text, "\u202f");
}

static bool take_currency(tl_span *text)
{
    int32_t letter;
    ssize_t size = utf8proc_iterate((const uint8_t *)text->data, (ssize_t)text->size, &letter);
    if (size <= 0 || utf8proc_category(letter) != UTF8PROC_CATEGORY_SC)
        return false;
    *text = tl_span_after(*text, (size_t)size);
    return true;
}

typedef struct {
    int minuses, pluses, opened, closed;
} signs;

/* Takes what may stand on either side of the digits. */
static void take_affixes(tl_span *text, signs *seen)
{
    while (text->size && !tl_is_digit(*text->data)) {
        if (take(text, "-") || take(text, "\u2212"))
            seen->minuses++;
        else if (take(text, "+"))
            seen->pluses++;
        else if (take(text, "("))
            seen->opened++;
        else if (take(text, ")"))
            seen->closed++;
        else if (!take_space(text) && !take_currency(text))
            return;
    }
}

/* Copies the digits before the decimal mark. Groups have three digits or, as in India, two before
 * the last. Returns how many times `mark` stood between them, or -1 if they are out of place. */
static int copy_whole_part(tl_span *text, const char *mark, tl_buffer *out)
{
    tl_span first = take_digits(text), group = first;
    tl_buffer_add(out, first.data, first.size);
    int marks = 0, groups = 0;
    for (tl_span rest = *text; first.size && rest.size; *text = rest, groups++) {
        bool marked = take(&rest, mark);
        if (!marked && !take_space(&rest) && !take(&rest, "'") && !take(&rest, "\u2019"))
            break;
        tl_span next = take_digits(&rest);
        if (!next.size)
            break;
        if (next.size < 2 || next.size > 3)
            return -1;
        group = next;
        marks += marked;
        tl_buffer_add(out, group.data, group.size);
    }
    return groups && (group.size != 3 || first.size > 3 || *first.data == '0') ? -1 : marks;
}

static void copy_exponent(tl_span *text, tl_buffer *out)
{
    tl_span rest = *text;
    if (!take(&rest, "e") && !take(&rest, "E"))
        return;
    if (!take(&rest, "-"))
        take(&rest, "+");
    if (!take_digits(&rest).size)
        return;
    tl_buffer_add(out, text->data, text->size - rest.size);
    *text = rest;
}

const char *tl_locale_respell_number(const tl_locale *self, tl_span text, tl_buffer *out)
{
    bool comma = self->decimal == ',';
    signs seen = {0};
    size_t start = out->size;
    tl_buffer_add_byte(out, '+');
    take_affixes(&text, &seen);
    int marks = copy_whole_part(&text, comma ? "." : ",", out);
    bool fraction = take(&text, comma ? "," : ".");
    if (fraction) {
        tl_span places = take_digits(&text);
        tl_buffer_add_byte(out, '.');
        tl_buffer_add(out, places.data, places.size);
    }
    if (marks < 0 || (!self->decimal && text.size && *text.data == ','))
        return !self->decimal ? "if that is a decimal comma, set 'locale', such as de-DE"
               : comma        ? "the decimal mark of this 'locale' is a comma"
                              : "the decimal mark of this 'locale' is a point";
    if (marks == 1 && !fraction && !self->decimal)
        return "the comma may mark thousands or decimals; set 'locale', such as en-US or de-DE";
    copy_exponent(&text, out);
    take_affixes(&text, &seen);
    if (text.size || seen.opened != seen.closed || seen.minuses + seen.pluses + seen.opened > 1)
        return "the text is not a number";
    if (seen.minuses + seen.opened && !out->failed)
        out->data[start] = '-';
    return NULL;
}

/* ---- Dates and times ---- */

static const char not_a_moment[] = "the text is not a date or time";

static bool is_letter(char byte)
{
    return (unsigned char)byte >= 0x80 || (unsigned)((byte | 0x20) - 'a') < 26;
}

static tl_span take_word(tl_span *text)
{
    tl_span word = {text->data, 0};
    for (tl_span rest; text->size && is_letter(*text->data); word.size++) {
        rest = *text;
        if (take_space(&rest))
            break;
        *text = tl_span_after(*text, 1);
    }
    return word;
}

static bool is_word(tl_span word, const char *name)
{
    return *name && tl_name_take_start(&word, tl_span_of(name)) && !word.size;
}

/* Whether it is the first three letters of `name`, or more. */
static bool shortens(tl_span word, const char *name)
{
    tl_span whole = tl_span_of(name);
    return word.size >= 3 && tl_name_take_start(&whole, word);
}

static int find_month(const tl_locale *self, tl_span word)
{
    static const char *const english[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
    for (int i = 0; i < TL_MONTH_FORMS * 12; i++)
        if (is_word(word, self->months[i]))
            return i % 12 + 1;
    for (int i = 0; i < 12; i++)
        if (shortens(word, english[i]))
            return i + 1;
    return 0;
}

static bool is_filler(tl_span word)
{
    static const char *const fillers[] = {"st", "nd", "rd", "th", "t", "de", "of"};
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    for (size_t i = 0; i < TL_COUNT(days); i++)
        if (shortens(word, days[i]) || is_word(word, fillers[i]))
            return true;
    return false;
}

static int number_of(tl_span digits)
{
    int number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = 10 * number + (digits.data[i] - '0');
    return number;
}

/* The numbers of a date in the order written, and its month if that was a name. */
typedef struct {
    tl_span numbers[3];
    size_t count;
    int month;
} date_parts;

static bool add_number(date_parts *parts, tl_span digits)
{
    if (digits.size == 8 && !parts->count) {
        *parts = (date_parts){{{digits.data, 4}, {digits.data + 4, 2}, {digits.data + 6, 2}}, 3};
        return true;
    }
    if (parts->count == 3 || digits.size == 3 || digits.size > 4)
        return false;
    parts->numbers[parts->count++] = digits;
    return true;
}

/* Stops at the end, or at a time of day. */
static bool take_date(const tl_locale *self, tl_span *text, date_parts *parts)
{
    while (text->size) {
        if (take_space(text) || take(text, "/") || take(text, "-") || take(text, ".") ||
            take(text, ","))
            continue;
        tl_span rest = *text, digits = take_digits(&rest);
        if (digits.size && take(&rest, ":"))
            break;
        tl_span word = digits.size ? digits : take_word(&rest);
        int month = digits.size || parts->month ? 0 : find_month(self, word);
        if (month)
            parts->month = month;
        else if (digits.size ? !add_number(parts, digits) : !is_filler(word))
            return false;
        *text = rest;
    }
    return true;
}

static const char *put_date(const tl_locale *self, const date_parts *parts, tl_buffer *out)
{
    if (parts->count + (parts->month != 0) != 3)
        return not_a_moment;
    const tl_span *numbers = parts->numbers, *last = &numbers[parts->count - 1];
    bool year_first = numbers->size == 4 || (*self->order == 'y' && last->size != 4);
    if (!parts->month && !year_first && *self->order != 'd' && *self->order != 'm')
        return "the day or the month may come first; set 'locale' or 'date_order'";
    bool month_first = !parts->month && !year_first && *self->order == 'm';
    tl_span year_digits = year_first ? *numbers : *last;
    int year = number_of(year_digits), day = number_of(year_first ? *last : numbers[month_first]);
    if (year_digits.size < 4)
        year += year < 50 ? 2000 : 1900;
    tl_buffer_printf(out, "%04d-%02d-%02d", year,
                     parts->month ? parts->month : number_of(numbers[!month_first]), day);
    return NULL;
}

static bool is_time_mark(char byte)
{
    return byte == ':' || byte == '.' || byte == ',';
}

static const char *put_time(tl_span text, tl_buffer *out)
{
    tl_span hours = take_digits(&text), rest = {text.data, 0};
    while (rest.size < text.size &&
           (tl_is_digit(text.data[rest.size]) || is_time_mark(text.data[rest.size])))
        rest.size++;
    text = tl_span_after(text, rest.size);
    while (take_space(&text))
        continue;
    bool early = tl_name_take_start(&text, tl_span_of("am"));
    bool late = !early && tl_name_take_start(&text, tl_span_of("pm"));
    if (hours.size > 2 || ((early || late) && number_of(hours) > 12))
        return not_a_moment;
    tl_buffer_printf(out, "%02d",
                     early || late ? number_of(hours) % 12 + 12 * late : number_of(hours));
    for (size_t i = 0; i < rest.size; i++)
        tl_buffer_add(out, rest.data[i] == ',' ? "." : &rest.data[i], 1);
    text = tl_trim_blanks(text);
    if (is_word(text, "utc") || is_word(text, "gmt"))
        text = tl_span_of("Z");
    tl_buffer_add(out, text.data, text.size);
    return NULL;
}

const char *tl_locale_respell_moment(const tl_locale *self, tl_span text, tl_buffer *out)
{
    tl_moment moment;
    if (tl_moment_parse(text, &moment) != -EINVAL) {
        tl_buffer_add(out, text.data, text.size);
        return NULL;
    }
    date_parts parts = {0};
    if (!take_date(self, &text, &parts))
        return not_a_moment;
    bool dated = parts.count || parts.month || !text.size;
    const char *reason = dated ? put_date(self, &parts, out) : NULL;
    if (reason || !text.size)
        return reason;
    if (dated)
        tl_buffer_add_byte(out, ' ');
    return put_time(text, out);
}
