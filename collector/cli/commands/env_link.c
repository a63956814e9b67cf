#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "FOLDER/ENVIRONMENT FOLDER/PROJECT",
    "Let a project's runs use an environment, and print the id of the reference.\v"
    "Example:\n  tapline env link Demo/prod Demo/examples\n"
    "  tapline run Demo/examples/customers --env prod"};

static int command_main(tl_params *params)
{
    const char *form = "name an environment and then a project, each as FOLDER/NAME";
    tl_catalog_place environment = tl_option_place(params, 0, 2, form);
    tl_catalog_place project = tl_option_place(params, 1, 2, form);
    tl_options_end(params);
    tl_refusal refusal;
    int64_t id = 0;
    int result = tl_catalog_link(environment, project, false, &id, &refusal);
    if (result == 0)
        printf("%lld\n", (long long)id);
    return tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_env_link = {"env link", "Let a project use an environment",
                                        TL_GROUP_DEPLOYING, &argp, command_main};
