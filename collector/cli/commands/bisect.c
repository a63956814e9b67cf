#include "collector/app/bisect/bisect.h"
#include "collector/cli/options/rows.h"
#include "proto/base/clock.h"

static const struct argp_option options[] = {
    {"timeout", 0, "SECONDS", 0,
     "End a try and all its processes after this long (600 by default)"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN PATH -- COMMAND...",
    "Find the fewest recorded rows on which COMMAND fails, and write them to stdout. COMMAND is "
    "run "
    "many times, so it must be safe to repeat: point it at a scratch database. Each try gets some "
    "of the rows on stdin, in their original form, and is not recorded.\v"
    "The exit status is 1 if COMMAND passes on all the rows, fails on none as well, or fails only "
    "at times. Ctrl-C gives the fewest rows so far.\n\n"
    "Example:\n  tapline bisect nightly raw -- ./clean > bad.csv",
    (const struct argp_child[]){{&tl_row_options_argp, 0, "Which rows:", 2}, {0}}};

static int command_main(tl_params *params)
{
    tl_row_options rows = tl_option_rows(params);
    rows.choice.or_last_rows = true;
    size_t count;
    char **command = tl_option_words(params, 2, &count);
    int64_t limit = tl_option_seconds(params, "timeout", 600 * TL_SECOND, 1);
    tl_refuse_if(params, !command, "give the command that fails after --");
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_row_source source;
    int result = tl_row_options_open(&rows, &reading, &source, &error);
    int status = result < 0 ? tl_exit_status(result, &error)
                            : tl_bisect(reading.store, &source, command, limit);
    tl_reader_close(&reading);
    return status;
}

const tl_command tl_command_bisect = {"bisect", "Find the fewest rows on which a command fails",
                                      TL_GROUP_ASKING, &argp, command_main};
