#include "collector/answers/runs/taps.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"

typedef struct {
    const char *run;
    tl_listing_style style;
} request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    return tl_format_parse_rest(key, text, state, &self->style, &self->run);
}

static const struct argp argp = {
    NULL, parse_option, "[RUN]",
    "List a run's taps and what they kept; with no RUN, all taps that are waiting or live.\v"
    "Example:\n  tapline tap list last",
    tl_format_children};

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_reading reading;
    tl_table taps = {&tl_tap_schema};
    int result = tl_reading_open(&reading, self.run, &error);
    if (result == 0) {
        tl_taps_read(reading.store, reading.run, &taps);
        result = tl_table_check(&taps, reading.store, &error);
    } else if (result == -ENOENT && !self.run) {
        result = 0;
    }
    if (result == 0)
        result = tl_format_table(&self.style, &taps, tl_layout_taps(self.run), &error);
    if (result == 0 && taps.rows == 0 && self.run)
        tl_say("run %lld in %s has no taps", (long long)reading.run, reading.home.path);
    else if (result == 0 && taps.rows == 0)
        tl_say("no tap is waiting or live in %s", reading.home.path);
    tl_table_free(&taps);
    tl_reading_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_list = {"tap list", "List taps, and the rows that they kept",
                                        TL_GROUP_TAPPING, &argp, command_main};
