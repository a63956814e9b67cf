#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "collector/answers/runs/live.h"
#include "collector/cli/following.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"

enum { REFRESH_MS = 500, CONTROL_C = 3 };

typedef struct {
    bool once;
    int64_t stall;
    tl_listing_style style;
    tl_reader reading;
    tl_table runs;
} request;

static const struct argp_option options[] = {
    {"once", 0, NULL, 0, "List them once, as it does off a terminal"},
    {"stalled-after", 0, "SECONDS", 0, "With no row or message for so long (30)"},
    {0},
};

static const struct argp argp = {
    options, NULL, NULL,
    "Watch the live runs: their rows a second, their last row, the time left judged from "
    "earlier runs, and what a job under `exec` waits for. On a terminal, q ends it.\v"
    "Example:\n  tapline top",
    tl_format_children};

/* A home with nothing in it yet has no live runs, which is an answer. */
static int read_runs(request *self, tl_error *error)
{
    int result = 0;
    if (!self->reading.store) {
        tl_reader_close(&self->reading);
        result = tl_reader_open(&self->reading, NULL, error);
    }
    tl_table_clear(&self->runs);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    tl_live_read(self->reading.store, self->stall, &self->runs);
    return tl_table_check(&self->runs, self->reading.store, error);
}

/* A sentence is too long for a column. `columns` is 0 to leave it whole. */
static void add_waits(const request *self, size_t columns, tl_buffer *out)
{
    tl_buffer line = {0};
    for (size_t i = 0; i < self->runs.rows; i++, line.size = 0) {
        const tl_value *run = tl_table_row(&self->runs, i);
        if (run[TL_LIVE_WAIT].null)
            continue;
        tl_buffer_printf(&line, "run %lld: %s", (long long)run[TL_LIVE_RUN].integer,
                         run[TL_LIVE_WAIT].text.data);
        tl_screen_add(&self->style.screen, out, TL_YELLOW, tl_buffer_span(&line), columns);
        tl_buffer_add_byte(out, '\n');
    }
    tl_buffer_free(&line);
}

static int draw(request *self, size_t *lines_drawn, tl_error *error)
{
    tl_buffer text = {0};
    tl_grid grid = tl_layout_live();
    grid.more_to_come = true;
    tl_screen *screen = &self->style.screen;
    *screen = tl_screen_of(self->style.fd);
    tl_grid_draw(&grid, screen, &self->runs, &text);
    add_waits(self, screen->columns, &text);
    if (self->runs.rows == 0)
        tl_buffer_printf(&text, "No run is live in %s\n", self->reading.home.path);
    tl_screen_add(screen, &text, TL_DIM, tl_span_of("q to leave"), 0);
    tl_buffer_add_byte(&text, '\n');
    int result = tl_redraw(&self->style, lines_drawn, tl_buffer_span(&text), error);
    tl_buffer_free(&text);
    return result;
}

static bool asked_to_leave(bool keyboard)
{
    struct pollfd keys = {keyboard ? STDIN_FILENO : -1, POLLIN};
    char key = 0;
    return poll(&keys, 1, REFRESH_MS) > 0 &&
           (read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == CONTROL_C);
}

static int watch(request *self, tl_error *error)
{
    /* Ctrl-C comes as a key, so that the terminal is always put back as it was. */
    struct termios before, keys;
    bool keyboard = tcgetattr(STDIN_FILENO, &before) == 0;
    if (keyboard) {
        keys = before;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    size_t lines_drawn = 0;
    int result;
    do {
        result = read_runs(self, error);
        if (result == 0)
            result = draw(self, &lines_drawn, error);
        if (result == 0 && self->reading.client)
            result = tl_client_await_commit(self->reading.client, 0, error);
    } while (result == 0 && !asked_to_leave(keyboard));
    if (keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &before);
    return result;
}

static int list(request *self, tl_error *error)
{
    int result = read_runs(self, error);
    if (result == 0 && self->runs.rows == 0)
        tl_say("no run is live in %s", self->reading.home.path);
    result = result ?: tl_format_table(&self->style, &self->runs, tl_layout_live(), error);
    if (result < 0 || self->style.format != TL_FORMAT_TEXT)
        return result;
    tl_buffer text = {0};
    add_waits(self, 0, &text);
    return tl_format_write(&self->style, &text, error);
}

static int command_main(tl_params *params)
{
    request self = {tl_param_flag(params, "once"),
                    tl_option_seconds(params, "stalled-after", TL_LIVE_STALL, 0),
                    tl_option_style(params, false), .runs = {&tl_live_schema}};
    tl_options_end(params);

    tl_error error;
    bool live = !self.once && self.style.format == TL_FORMAT_TEXT && self.style.screen.redraws;
    int result = live ? watch(&self, &error) : list(&self, &error);
    tl_table_free(&self.runs);
    tl_reader_close(&self.reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_top = {"top", "Watch the live runs", TL_GROUP_ASKING, &argp,
                                   command_main};
