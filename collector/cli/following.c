#include "collector/cli/following.h"

#include "collector/answers/runs/state.h"
#include "collector/cli/options/format.h"
#include "collector/render/report_data.h"
#include "collector/render/report_text.h"
#include "proto/base/clock.h"

#define SHORTEST_PAUSE (100 * TL_MILLISECOND)

enum {
    LONGEST_PAUSE_MS = 500, /* so that the times of running tasks keep moving */
    FEWEST_TASKS = 8,
    FRAME_LINES = 16, /* that a progress screen needs besides its tasks and paths */
};

static int await_change(tl_reader *reading, int64_t polled_at, tl_error *error)
{
    if (!reading->client)
        return tl_fail(error, -ENOTCONN, "a run cannot be followed without the collector");
    int result = tl_client_await_commit(reading->client, LONGEST_PAUSE_MS, error);
    int64_t since = tl_clock() - polled_at;
    if (result >= 0 && since < SHORTEST_PAUSE)
        tl_sleep(SHORTEST_PAUSE - since);
    return result < 0 ? result : 0;
}

int tl_follow(tl_reader *reading, tl_follower *follower, void *context, tl_error *error)
{
    int result = 0;
    bool waited = false;
    for (; result == 0 && tl_run_is_live(reading->store, reading->run); waited = true) {
        result = follower(context, error);
        if (result == 0)
            result = await_change(reading, tl_clock(), error);
    }
    /* The run's other processes may have said things that its end has overtaken. */
    if (result == 0 && waited)
        tl_reader_catch_up(reading);
    if (result == 0)
        result = follower(context, error);
    return result < 0 ? result : 0;
}

typedef struct {
    tl_reader *reading;
    tl_listing_style style;
    tl_report shown;
    tl_listing changes;
    size_t lines_drawn;
} progress;

int tl_redraw(const tl_listing_style *style, size_t *lines_drawn, tl_span text, tl_error *error)
{
    tl_buffer out = {0};
    if (*lines_drawn > 0)
        tl_buffer_printf(&out, "\r\033[%zuA", *lines_drawn);
    tl_buffer_add_text(&out, "\033[?7l");
    *lines_drawn = 0;
    const char *line = text.data, *end;
    while (*lines_drawn + 1 < style->screen.lines &&
           (end = memchr(line, '\n', text.size - (line - text.data)))) {
        tl_buffer_add_text(&out, "\033[K");
        tl_buffer_add(&out, line, end + 1 - line);
        ++*lines_drawn;
        line = end + 1;
    }
    /* Erasing from the second column keeps tmux from saving a full screen to its history. */
    tl_buffer_add_text(&out, "\033[K\033[C\033[J\r\033[?7h");
    int result = tl_listing_write(style, &out, error);
    tl_buffer_free(&out);
    return result;
}

static int show_screen(void *context, tl_error *error)
{
    progress *self = context;
    tl_screen *screen = &self->style.screen;
    *screen = tl_screen_of(self->style.fd);
    int64_t room =
        (int64_t)screen->lines - FRAME_LINES - (int64_t)self->shown.sections[TL_REPORT_PATHS].rows;
    tl_report_bounds bounds = TL_REPORT_BRIEF;
    bounds.tasks = room > FEWEST_TASKS ? room : FEWEST_TASKS;

    tl_buffer text = {0};
    tl_report_free(&self->shown);
    int result =
        tl_report_read(&self->shown, self->reading->store, self->reading->run, bounds, error);
    if (result == 0) {
        tl_report_draw_progress(&self->shown, screen, &text);
        result = text.failed
                     ? tl_fail_memory(error)
                     : tl_redraw(&self->style, &self->lines_drawn, tl_buffer_span(&text), error);
    }
    tl_buffer_free(&text);
    return result;
}

static int show_changes(void *context, tl_error *error)
{
    progress *self = context;
    tl_report now;
    int result =
        tl_report_read(&now, self->reading->store, self->reading->run, TL_REPORT_BRIEF, error);
    if (result == 0)
        result = tl_report_changes(&now, &self->shown, &self->changes.sink, error);
    tl_report_free(&self->shown);
    self->shown = now;
    return result < 0 ? result : tl_listing_flush(&self->changes, error);
}

/* A task's status, or a path's row count. */
static tl_colour format_state(const tl_value *line, size_t field, tl_buffer *text)
{
    if (line[TL_LINE_ROWS].null)
        return tl_show_status(line, field, text);
    tl_show_count(line, TL_LINE_ROWS, text);
    tl_buffer_add_text(text, line[TL_LINE_ROWS].integer == 1 ? " row" : " rows");
    return TL_PLAIN;
}

static tl_colour format_subject(const tl_value *line, size_t field, tl_buffer *text)
{
    tl_show_text(line, line[TL_LINE_ROWS].null ? field : TL_LINE_NAME, text);
    if (!line[TL_LINE_DURATION].null && strcmp(line[TL_LINE_STATUS].text.data, "running") != 0) {
        tl_buffer_add_text(text, " (");
        tl_show_duration(line, TL_LINE_DURATION, text);
        tl_buffer_add_text(text, ")");
    }
    return TL_PLAIN;
}

int tl_follow_progress(tl_reader *reading, const tl_listing_style *style, tl_error *error)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_LINE_STATUS, format_state, .right = true},
        {NULL, TL_LINE_TASK, format_subject},
    };
    progress state = {reading, *style};
    int result;
    if (style->format == TL_FORMAT_TEXT && style->screen.redraws) {
        result = tl_follow(reading, show_screen, &state, error);
        if (result == 0)
            result = tl_redraw(&state.style, &state.lines_drawn, tl_span_of(""), error);
    } else {
        tl_grid grid = TL_GRID(columns);
        grid.widths[0] = strlen("999,999,999 rows");
        tl_listing_open(&state.changes, style, &tl_report_line_schema, grid);
        result = tl_format_finish(&state.changes, tl_follow(reading, show_changes, &state, error),
                                  error);
    }
    tl_report_free(&state.shown);
    return result;
}
