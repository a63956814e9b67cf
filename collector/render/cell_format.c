#include "collector/render/cell_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/value/value_text.h"

enum { DATE_SIZE = 10 };

tl_colour tl_show_text(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_buffer_add(text, row[field].text.data, row[field].text.size);
    return TL_PLAIN;
}

tl_colour tl_show_count(const tl_value *row, size_t field, tl_buffer *text)
{
    char digits[24];
    int count = row[field].null ? 0 : sprintf(digits, "%" PRIu64, row[field].unsigned_integer);
    for (int i = 0; i < count; i++) {
        tl_buffer_add(text, ",", i > 0 && (count - i) % 3 == 0);
        tl_buffer_add_byte(text, digits[i]);
    }
    return TL_PLAIN;
}

tl_colour tl_show_duration(const tl_value *row, size_t field, tl_buffer *text)
{
    long long milliseconds = row[field].integer, seconds = milliseconds / 1000;
    if (row[field].null)
        return TL_PLAIN;
    if (milliseconds == 0)
        tl_buffer_add_text(text, "<1 ms");
    else if (seconds == 0)
        tl_buffer_printf(text, "%lld ms", milliseconds);
    else if (seconds < 60)
        tl_buffer_printf(text, "%lld.%lld s", seconds, milliseconds / 100 % 10);
    else if (seconds < 3600)
        tl_buffer_printf(text, "%lldm %02llds", seconds / 60, seconds % 60);
    else
        tl_buffer_printf(text, "%lldh %02lldm", seconds / 3600, seconds / 60 % 60);
    return TL_PLAIN;
}

/* `2026-03-31 18:00:05.250`, from the byte `first` to the seconds or to the end. */
static void add_time(const tl_value *time, size_t first, bool milliseconds, tl_buffer *text)
{
    if (time->null)
        return;
    lldiv_t split = lldiv(time->zoned.ticks / 1000, 1000);
    tl_value local = {.integer = split.quot + time->zoned.offset_minutes * 60};
    char whole[TL_VALUE_TEXT_MAX];
    size_t size = tl_value_format(TL_TIMESTAMP, 0, &local, whole);
    whole[DATE_SIZE] = ' ';
    tl_buffer_add(text, whole + first, size - first);
    if (milliseconds)
        tl_buffer_printf(text, ".%03lld", llabs(split.rem));
}

tl_colour tl_show_date_time(const tl_value *row, size_t field, tl_buffer *text)
{
    add_time(&row[field], 0, false, text);
    return TL_PLAIN;
}

tl_colour tl_show_time_of_day(const tl_value *row, size_t field, tl_buffer *text)
{
    add_time(&row[field], DATE_SIZE + 1, true, text);
    return TL_DIM;
}

tl_colour tl_show_timestamp(const tl_value *row, size_t field, tl_buffer *text)
{
    add_time(&row[field], 0, true, text);
    return TL_DIM;
}

tl_colour tl_show_status(const tl_value *row, size_t field, tl_buffer *text)
{
    static const struct {
        const char *word;
        tl_colour colour;
    } inks[] = {{"succeeded", TL_GREEN}, {"running", TL_YELLOW}, {"live", TL_YELLOW},
                {"failed", TL_RED},      {"crashed", TL_RED},    {"incomplete", TL_RED},
                {"unmatched", TL_RED},   {"created", TL_CYAN},   {"waiting", TL_CYAN},
                {"moving", TL_GREEN},    {"slow", TL_YELLOW},    {"stalled", TL_RED},
                {"held", TL_CYAN},       {"dead", TL_RED}};
    tl_buffer_add_text(text, row[field].text.data);
    for (size_t i = 0; i < TL_COUNT(inks); i++)
        if (strcmp(inks[i].word, row[field].text.data) == 0)
            return inks[i].colour;
    return TL_PLAIN;
}

tl_colour tl_show_exit(const tl_value *row, size_t field, tl_buffer *text)
{
    int code = (int)row[field].integer, signal = (int)row[field + 1].integer;
    const char *name = sigabbrev_np(signal);
    if (signal && name)
        tl_buffer_printf(text, "SIG%s", name);
    else if (signal)
        tl_buffer_printf(text, "signal %d", signal);
    else if (code)
        tl_buffer_printf(text, "exit %d", code);
    return TL_RED;
}
