#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {NULL, NULL, "FOLDER/ENVIRONMENT FOLDER/PROJECT",
                                 "Stop a project's runs from using an environment.\v"
                                 "Example:\n  tapline env unlink Demo/prod Demo/examples"};

static int command_main(tl_params *params)
{
    const char *form = "name an environment and then a project, each as FOLDER/NAME";
    tl_catalog_place environment = tl_option_place(params, 0, 2, form);
    tl_catalog_place project = tl_option_place(params, 1, 2, form);
    tl_options_end(params);
    tl_refusal refusal;
    return tl_exit_status(tl_catalog_unlink(environment, project, &refusal), &refusal.error);
}

const tl_command tl_command_env_unlink = {"env unlink", "Stop a project from using an environment",
                                          TL_GROUP_DEPLOYING, &argp, command_main};
