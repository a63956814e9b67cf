#include "collector/cli/command.h"
#include "collector/cli/options/shipping.h"
#include "collector/ingest/listener.h"

typedef struct {
    const char *name;
    tl_curve_key key;
} request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == ARGP_KEY_ARG && state->arg_num == 0)
        self->name = text;
    else if (key == ARGP_KEY_ARG && state->arg_num == 1)
        tl_option_key(state, text, &self->key);
    else if (key == ARGP_KEY_END && state->arg_num < 2)
        argp_error(state,
                   "give the host a name, and then the key that `tapline keygen` prints there");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    NULL, parse_option, "NAME KEY",
    "Let the host with this public key ship its runs here. To take that back, delete its line from "
    "the file `allowed` in the home.\v"
    "Example:\n  tapline allow etl-7 \"$(ssh etl-7 tapline keygen)\""};

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    return tl_exit_status(
        result < 0 ? result : tl_listener_allow(&home, &self.key, self.name, &error), &error);
}

const tl_command tl_command_allow = {"allow", "Let another host ship its runs here",
                                     TL_GROUP_OPERATING, &argp, command_main};
