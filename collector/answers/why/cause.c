#include "collector/answers/why/cause.h"

#include <ctype.h>
#include <fnmatch.h>

#include "collector/answers/log/events.h"
#include "collector/answers/why/lines.h"

static tl_span take_line(tl_span *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    tl_span line = tl_span_first(*text, end ? (size_t)(end - text->data) : text->size);
    *text = tl_span_after(*text, line.size + (end != NULL));
    return line;
}

static bool starts_with(tl_span line, const char *start)
{
    return line.size >= strlen(start) && memcmp(line.data, start, strlen(start)) == 0;
}

static bool is_indented(tl_span line)
{
    return line.size == 0 || isspace((uint8_t)line.data[0]);
}

tl_span tl_cause_in(tl_span message)
{
    tl_span cause = {"", 0};
    for (bool wanted = true; message.size > 0;) {
        tl_span line = take_line(&message);
        if (cause.size == 0 || (wanted && !is_indented(line))) {
            cause = line;
            wanted = false;
        }
        wanted |= starts_with(line, TL_PYTHON_FRAME);
    }
    return tl_span_first(cause, TL_LINE_BYTES);
}

/* A heading and the line that completes it become one message. */
static void read_stand_in(tl_store *store, const tl_log_summary *summary, tl_table *events)
{
    tl_table lines = {&tl_event_schema};
    tl_buffer whole = {0};
    tl_events_read_one(store, summary->cause, &lines);
    tl_events_read_one(store, summary->cause_detail, &lines);
    tl_events_drop_colours(&lines);
    tl_value *event = lines.rows ? tl_table_row(&lines, 0) : NULL;
    if (lines.rows > 1) {
        const char *heading = event[TL_EVENT_MESSAGE].text.data;
        tl_span detail = tl_span_trimmed(tl_table_row(&lines, 1)[TL_EVENT_MESSAGE].text);
        tl_buffer_printf(&whole, "%s%s %.*s", heading, fnmatch("*:", heading, 0) ? ":" : "",
                         (int)detail.size, detail.data);
        event[TL_EVENT_MESSAGE].text = tl_buffer_span(&whole);
    }
    if (event)
        tl_table_add(events, event);
    events->cells.failed |= lines.cells.failed || whole.failed;
    tl_buffer_free(&whole);
    tl_table_free(&lines);
}

tl_span tl_cause_read(tl_store *store, int64_t run, tl_table *events)
{
    tl_events_read_first_error(store, run, events);
    tl_events_drop_colours(events);
    tl_arena arena = {0};
    const tl_log_summary *summary = events->rows ? NULL : tl_lines_read(store, run, &arena);
    if (summary)
        read_stand_in(store, summary, events);
    tl_arena_free(&arena);
    return events->rows ? tl_cause_in(tl_table_row(events, 0)[TL_EVENT_MESSAGE].text)
                        : tl_span_of("");
}

void tl_cause_read_new_lines(tl_store *store, int64_t run, tl_table *lines, tl_table *warnings)
{
    tl_arena arena = {0};
    const tl_log_summary *summary = tl_lines_read(store, run, &arena);
    for (size_t i = 0; summary && i < summary->n_new_lines; i++)
        tl_events_read_one(store, summary->new_lines[i], lines);
    tl_arena_free(&arena);
    tl_events_drop_colours(lines);
    for (size_t i = 0; i < lines->rows; i++) {
        const tl_value *event = tl_table_row(lines, i);
        tl_plain_line line;
        tl_plain_line_read(&line, event[TL_EVENT_MESSAGE].text);
        if (event[TL_EVENT_TYPE].integer == TAPLINE__EVENT__TYPE__WARNING ||
            (!event[TL_EVENT_STREAM].null && tl_severity_of(&line)))
            tl_table_add(warnings, event);
    }
}

bool tl_cause_is_same(tl_span left, tl_span right)
{
    return tl_pattern_of_error(left) == tl_pattern_of_error(right);
}
