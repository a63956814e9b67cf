#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "RUN",
    "Keep a run and its rows, however old it gets and however full the store is.\v"
    "Example:\n  tapline pin 42"};

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, TL_NAME_A_RUN);
    tl_options_end(params);
    tl_error error;
    return tl_exit_status(tl_catalog_pin(run, true, &error), &error);
}

const tl_command tl_command_pin = {"pin", "Keep a run from being pruned", TL_GROUP_OPERATING, &argp,
                                   command_main};
