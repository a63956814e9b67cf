#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/calls.h"
#include "collector/cli/command.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    bool is_place = key == ARGP_KEY_ARG && state->arg_num == 0;
    if (is_place ? tl_catalog_place_cut(text, state->input) != 2 : key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the environment, as FOLDER/NAME");
    return is_place ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
    NULL, parse_option, "FOLDER/ENVIRONMENT",
    "Remove an environment, its variables and the references to it. Runs keep their values.\v"
    "Example:\n  tapline env remove Demo/prod"};

static int command_main(int argc, char **argv)
{
    tl_catalog_place place = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &place);
    tl_refusal refusal;
    return tl_exit_status(tl_catalog_delete_environment(place.folder, place.member, &refusal),
                          &refusal.error);
}

const tl_command tl_command_env_remove = {"env remove", "Remove an environment", TL_GROUP_DEPLOYING,
                                          &argp, command_main};
