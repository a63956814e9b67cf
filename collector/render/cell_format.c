#include "collector/render/cell_format.h"

#include <stdlib.h>

#include "collector/answers/notes.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/words.h"
#include "proto/value/value_text.h"

enum { DATE_SIZE = 10 };

tl_colour tl_show_text(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_buffer_add(text, row[field].text.data, row[field].text.size);
    return TL_PLAIN;
}

tl_colour tl_show_count(const tl_value *row, size_t field, tl_buffer *text)
{
    if (!row[field].null)
        tl_buffer_add_text(text, tl_count_words(row[field].unsigned_integer).text);
    return TL_PLAIN;
}

tl_colour tl_show_path_rows(const tl_value *path, size_t field, tl_buffer *text)
{
    bool has_opened = !path[TL_PATH_LAST_ROWS].null;
    tl_buffer_add_text(text, path[field].null && has_opened ? "unknown" : "");
    return tl_show_count(path, field, text);
}

tl_colour tl_show_duration(const tl_value *row, size_t field, tl_buffer *text)
{
    if (!row[field].null)
        tl_buffer_add_text(text, tl_duration_words(row[field].integer).text);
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
    } colours[] = {{"succeeded", TL_GREEN}, {"running", TL_YELLOW}, {"live", TL_YELLOW},
                   {"failed", TL_RED},      {"crashed", TL_RED},    {"incomplete", TL_RED},
                   {"unmatched", TL_RED},   {"created", TL_CYAN},   {"waiting", TL_CYAN},
                   {"moving", TL_GREEN},    {"slow", TL_YELLOW},    {"stalled", TL_RED},
                   {"held", TL_CYAN},       {"dead", TL_RED}};
    tl_buffer_add_text(text, row[field].text.data);
    for (size_t i = 0; i < TL_COUNT(colours); i++)
        if (strcmp(colours[i].word, row[field].text.data) == 0)
            return colours[i].colour;
    return TL_PLAIN;
}

tl_colour tl_show_exit(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_exit_words(&row[field], text);
    return TL_RED;
}

tl_colour tl_show_cell(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_cell_quote(&row[field], text);
    return row[field].null ? TL_DIM : TL_PLAIN;
}

tl_colour tl_note_colour(const tl_value *note)
{
    const char *level = note[TL_NOTE_LEVEL].text.data;
    return strcmp(level, "error") == 0     ? TL_RED
           : strcmp(level, "warning") == 0 ? TL_YELLOW
                                           : TL_PLAIN;
}
