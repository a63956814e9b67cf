#include "collector/cli/options/shipping.h"
#include "collector/ingest/listener.h"

static const struct argp argp = {
    NULL, NULL, "NAME KEY",
    "Let the host with this public key ship its runs here. To take that back, delete its line from "
    "the file `allowed` in the home.\v"
    "Example:\n  tapline allow etl-7 \"$(ssh etl-7 tapline keygen)\""};

static int command_main(tl_params *params)
{
    const char *missing =
        "give the host a name, and then the key that `tapline keygen` prints there";
    const char *name = tl_option_word(params, 0, missing);
    tl_curve_key key;
    tl_option_key(params, tl_option_word(params, 1, missing), &key);
    tl_options_end(params);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    return tl_exit_status(result < 0 ? result : tl_listener_allow(&home, &key, name, &error),
                          &error);
}

const tl_command tl_command_allow = {"allow", "Let another host ship its runs here",
                                     TL_GROUP_OPERATING, &argp, command_main};
