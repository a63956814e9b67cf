#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/calls.h"
#include "collector/cli/command.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    tl_catalog_place *place = state->input;
    bool is_place = key == ARGP_KEY_ARG && state->arg_num == 0;
    if (is_place ? !tl_catalog_place_cut(text, place) || place->package : key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a project as FOLDER/PROJECT, or an empty FOLDER");
    return is_place ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
    NULL, parse_option, "FOLDER[/PROJECT]",
    "Remove a project with all its versions, or an empty folder. Its runs stay.\v"
    "Example:\n  tapline undeploy Demo/examples"};

static int command_main(int argc, char **argv)
{
    tl_catalog_place place = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &place);
    tl_refusal refusal;
    int result = place.member ? tl_catalog_delete_project(place.folder, place.member, &refusal)
                              : tl_catalog_delete_folder(place.folder, &refusal);
    return tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_undeploy = {"undeploy", "Remove a project or a folder from the catalog",
                                        TL_GROUP_DEPLOYING, &argp, command_main};
