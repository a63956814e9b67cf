#include <stdio.h>

#include "collector/bundle/bundle.h"
#include "collector/cli/options.h"

static const struct argp argp = {
    NULL, NULL, "FILE",
    "Load a bundle's run, unless it is here already, and print its execution id.\v"
    "Example:\n  tapline why $(tapline import failure.zip)"};

static int command_main(tl_params *params)
{
    const char *file = tl_option_word(params, 0, "name a file that `tapline bundle` made");
    tl_options_end(params);

    tl_error error;
    tl_home home;
    tl_client *client = NULL;
    int64_t run = 0;
    bool known = false;
    int result = tl_home_find(&home, &error);
    result = result ?: tl_client_open(&home, &client, &error);
    result = result ?: tl_bundle_import(file, &home, client, &run, &known, &error);
    tl_client_close(client);
    if (result == 0 && known)
        tl_say("this home has that run already, so nothing was loaded");
    if (result == 0)
        printf("%lld\n", (long long)run);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_import = {"import", "Load a run from a bundle", TL_GROUP_ASKING, &argp,
                                      command_main};
