#include "collector/answers/trace/trace.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/format.h"
#include "collector/render/trace_text.h"

typedef struct {
    const char *run, *column, *value;
    int64_t pass;
    tl_listing_style style;
} request;

enum { PASS = 256 };

static const struct argp_option options[] = {
    {"pass", PASS, "N", 0, "On a path in a loop, look only in its Nth pass, from 1"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == PASS) {
        self->pass = tl_option_id(state, "--pass", text);
    } else if (key == ARGP_KEY_ARG && state->arg_num == 1) {
        self->value = tl_option_pair(state, "the key", text);
        self->column = text;
    } else if (key == ARGP_KEY_END && !self->column) {
        argp_error(state, "name a run and a key, as in `tapline trace last OrderId=1042`");
    } else {
        return tl_format_parse_rest(key, text, state, &self->style, &self->run);
    }
    return 0;
}

static const struct argp argp = {
    options, parse_option, "RUN COLUMN=VALUE",
    "Follow the rows with a key through a run's paths: where they were seen, what changed, and "
    "where they vanished or multiplied.\v"
    "Example:\n  tapline run orders.yaml --tap '*'\n  tapline trace last OrderId=1042",
    tl_format_children};

static int write_trace(const tl_listing_style *style, const tl_trace *trace, tl_error *error)
{
    if (style->format == TL_FORMAT_CSV)
        return tl_format_table(style, &trace->steps, (tl_grid){0}, error);
    tl_buffer text = {0};
    if (style->format == TL_FORMAT_JSON)
        tl_trace_json(trace, &text);
    else
        tl_trace_draw(trace, (tl_page){&style->screen, &text});
    return tl_format_write(style, &text, error);
}

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_reading reading;
    tl_trace trace = {0};
    int result = tl_reading_open(&reading, self.run, &error);
    if (result == 0)
        result = tl_trace_read(&trace, reading.store, reading.run, self.column, self.value,
                               self.pass, &error);
    tl_reading_close(&reading);
    if (result == 0)
        result = write_trace(&self.style, &trace, &error);
    tl_trace_free(&trace);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_trace = {"trace", "Follow a key through a run's paths", TL_GROUP_ASKING,
                                     &argp, command_main};
