#include "collector/app/catalog/calls.h"
#include "collector/app/reader.h"
#include "collector/cli/options/launch.h"

static const struct argp_option options[] = {
    {"detach", 'd', NULL, 0, "Return once the run has begun, and leave it running"},
    {0},
};

static const struct argp argp = {
    options,
    NULL,
    "RUN",
    "Start a run that `tapline create` made, and wait for its end and its dump files. The status "
    "is 1 if the run fails or is canceled.\v"
    "Example:\n  tapline start 12",
    (const struct argp_child[]){{&tl_redirections_argp}, {0}},
};

static int start(tl_params *params)
{
    const char *run =
        tl_option_word(params, 0, "name the run: the id that `tapline create` printed");
    bool detach = tl_param_flag(params, "detach");
    tl_option_redirections(params);
    tl_options_end(params);
    tl_refusal refusal;
    tl_reader reading;
    int result = tl_reader_open(&reading, run, &refusal.error);
    tl_reader_close(&reading);
    if (result == 0)
        result = tl_catalog_start(reading.run, detach ? TL_DETACH : TL_WAIT, &refusal);
    return result > 0 ? TL_EXIT_FAILED : tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_start = {
    "start", "Start a run that was created", TL_GROUP_RUNNING, &argp, start,
};
