#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "FOLDER/ENVIRONMENT",
    "Remove an environment, its variables and the references to it. Runs keep their values.\v"
    "Example:\n  tapline env remove Demo/prod"};

static int command_main(tl_params *params)
{
    tl_catalog_place place = tl_option_place(params, 0, 2, "name the environment, as FOLDER/NAME");
    tl_options_end(params);
    tl_refusal refusal;
    return tl_exit_status(
        tl_catalog_delete((tl_catalog_object){TAPLINE__DELETE__KIND__ENVIRONMENT, place}, &refusal),
        &refusal.error);
}

const tl_command tl_command_env_remove = {"env remove", "Remove an environment", TL_GROUP_DEPLOYING,
                                          &argp, command_main};
