#include "collector/app/catalog/calls.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "FOLDER[/PROJECT]",
    "Remove a project with all its versions, or an empty folder. Its runs stay.\v"
    "Example:\n  tapline undeploy Demo/examples"};

static int command_main(tl_params *params)
{
    tl_catalog_place place =
        tl_option_place(params, 0, 1, "name a project as FOLDER/PROJECT, or an empty FOLDER");
    tl_options_end(params);
    tl_refusal refusal;
    tl_catalog_object object = {
        place.member ? TAPLINE__DELETE__KIND__PROJECT : TAPLINE__DELETE__KIND__FOLDER, place};
    return tl_exit_status(tl_catalog_delete(object, &refusal), &refusal.error);
}

const tl_command tl_command_undeploy = {"undeploy", "Remove a project or a folder from the catalog",
                                        TL_GROUP_DEPLOYING, &argp, command_main};
