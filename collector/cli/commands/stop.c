#include <inttypes.h>

#include "collector/app/catalog/calls.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"

static const struct argp_option options[] = {
    {"force", 0, NULL, 0,
     "Record the run as canceled even if its host or its process cannot be reached"},
    {0}};

static const struct argp argp = {
    options, NULL, "RUN",
    "Cancel a run, and wait for its end. Each of its processes gets SIGTERM; a run that was "
    "only created will never start; one that no process answers for is canceled as it stands.\v"
    "Example:\n  tapline stop 12"};

static int stop(tl_params *params)
{
    const char *name = tl_option_word(params, 0, TL_NAME_A_RUN);
    tl_options_end(params);
    tl_refusal refusal;
    int64_t run;
    int result = tl_find_run(name, &run, &refusal.error);
    if (result == 0 &&
        (result = tl_catalog_stop(run, tl_param_flag(params, "force"), &refusal)) == 0)
        tl_say("run %" PRId64 " has ended; see: tapline report %" PRId64, run, run);
    return tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_stop = {"stop", "Cancel a run", TL_GROUP_RUNNING, &argp, stop};
