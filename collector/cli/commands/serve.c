#include "collector/app/service.h"
#include "collector/cli/command.h"
#include "collector/cli/options/shipping.h"

typedef struct {
    bool stop;
    tl_service_options service;
    tl_address address;
} request;

enum { STOP = 256, LISTEN, ON_DEMAND };

static const struct argp_option options[] = {
    {"stop", STOP, NULL, 0, "Stop the collector that is running, and wait for it"},
    {"listen", LISTEN, "ADDRESS", 0, "Also take runs from allowed hosts, at tcp://IP:PORT"},
    {"on-demand", ON_DEMAND, NULL, OPTION_HIDDEN},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == STOP)
        self->stop = true;
    else if (key == ON_DEMAND)
        self->service.on_demand = true;
    else if (key == LISTEN)
        tl_option_address(state, text, self->service.listen = &self->address);
    else if (key == ARGP_KEY_END && self->stop && self->service.listen)
        argp_error(state, "--stop does not go with --listen");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options, parse_option, NULL,
    "Run the collector in the foreground. Jobs and commands start one when they need it, so this "
    "is only for a service manager, for other hosts to ship to, or for publishers that speak the "
    "wire protocol.\v"
    "Example:\n  tapline serve --stop"};

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    if (result == 0 && !self.stop)
        result = tl_service_run(&home, &self.service, &error);
    else if (result == 0 && (result = tl_service_stop(&home, &error)) == 0)
        tl_say("no collector is running in %s", home.path);
    return tl_exit_status(result < 0 ? result : 0, &error);
}

const tl_command tl_command_serve = {"serve", "Run the collector in the foreground, or stop it",
                                     TL_GROUP_OPERATING, &argp, command_main};
