#include "collector/answers/runs/taps.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"

static const struct argp argp = {NULL, NULL, "[RUN]",
                                 "List a run's taps and what they kept; with no RUN, all taps that "
                                 "are standing, waiting or live.\v"
                                 "Example:\n  tapline tap list last",
                                 tl_format_children};

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, NULL);
    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_table taps = {&tl_tap_schema};
    int result = tl_reader_open(&reading, run, &error);
    if (result == 0) {
        tl_taps_read(reading.store, reading.run, &taps);
        result = tl_table_check(&taps, reading.store, &error);
    } else if (result == -ENOENT && !run) {
        result = 0;
    }
    if (result == 0)
        result = tl_format_table(&style, &taps, tl_layout_taps(run), &error);
    if (result == 0 && taps.rows == 0 && run)
        tl_say("run %lld in %s has no taps", (long long)reading.run, reading.home.path);
    else if (result == 0 && taps.rows == 0)
        tl_say("no tap is waiting or live in %s", reading.home.path);
    tl_table_free(&taps);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_list = {"tap list", "List taps, and the rows that they kept",
                                        TL_GROUP_TAPPING, &argp, command_main};
