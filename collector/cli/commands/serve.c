#include "collector/app/service.h"
#include "collector/cli/options/shipping.h"

static const struct argp_option options[] = {
    {"stop", 0, NULL, 0, "Stop the collector that is running, and wait for it"},
    {"listen", 0, "ADDRESS", 0, "Also take runs from allowed hosts, at tcp://IP:PORT"},
    {"on-demand", 0, NULL, OPTION_HIDDEN},
    {0},
};

static const struct argp argp = {
    options, NULL, NULL,
    "Run the collector in the foreground. Jobs and commands start one when they need it, so this "
    "is only for a service manager, for other hosts to ship to, or for publishers that speak the "
    "wire protocol.\v"
    "Example:\n  tapline serve --stop"};

static int command_main(tl_params *params)
{
    tl_address address;
    tl_service_options service = {tl_param_flag(params, "on-demand"),
                                  tl_option_address(params, "listen", &address) ? &address : NULL};
    bool stop = tl_param_flag(params, "stop");
    tl_refuse_if(params, stop && service.listen, "--stop does not go with --listen");
    tl_options_end(params);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error) ?: tl_home_check_writable(&home, &error);
    if (result == 0 && !stop)
        result = tl_service_run(&home, &service, &error);
    else if (result == 0 && (result = tl_service_stop(&home, &error)) == 0)
        tl_say("no collector is running in %s", home.path);
    return tl_exit_status(result < 0 ? result : 0, &error);
}

const tl_command tl_command_serve = {"serve", "Run the collector in the foreground, or stop it",
                                     TL_GROUP_OPERATING, &argp, command_main};
