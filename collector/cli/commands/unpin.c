#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "RUN",
    "Let a pinned run be pruned again. If it is past its age, it goes at once.\v"
    "Example:\n  tapline unpin 42"};

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, TL_NAME_A_RUN);
    tl_options_end(params);
    tl_error error;
    return tl_exit_status(tl_catalog_pin(run, false, &error), &error);
}

const tl_command tl_command_unpin = {"unpin", "Let a pinned run be pruned again",
                                     TL_GROUP_OPERATING, &argp, command_main};
