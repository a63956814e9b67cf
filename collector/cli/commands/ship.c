#include <unistd.h>

#include "agent/lib/spool/spool.h"
#include "collector/app/service.h"
#include "collector/cli/options/shipping.h"

typedef struct {
    tl_destination destination;

    bool forget;
} request;

static const struct argp_option options[] = {
    {"to", 0, "ADDRESS", 0, "The collector, at tcp://HOST:PORT. The home remembers it"},
    {"collector-key", 0, "KEY", 0, "Its public key"},
    {"forget", 0, NULL, 0, "Stop shipping, and forget the destination"},
    {0},
};

static const struct argp argp = {
    options, NULL, NULL,
    "Send this home's runs to a collector elsewhere, in the foreground. Once the home knows where, "
    "jobs start a shipper when they need one.\v"
    "Example:\n  tapline ship --to tcp://records.example:7411 --collector-key \"$KEY\""};

static int forget(const tl_home *home, tl_error *error)
{
    /* What runs in such a home is a collector, which other hosts may depend on. */
    if (access(tl_home_file(home, "destination").text, F_OK) < 0 && errno == ENOENT) {
        tl_say("%s has no destination to forget", home->path);
        return 0;
    }
    int result = tl_service_stop(home, error);
    if (result < 0)
        return result;
    if (unlink(tl_home_file(home, "destination").text) < 0 && errno != ENOENT)
        return tl_fail_errno(error, "cannot forget the destination of %s", home->path);
    if (tl_spool_list(home, NULL, NULL) > 0)
        tl_say("unsent records remain; they go to the next destination, or else into a store here");
    return 0;
}

static int ship(request *self, const tl_home *home, tl_error *error)
{
    tl_key_pair keys;
    int result = tl_key_pair_load(home, &keys, error);
    if (result == 0 && *self->destination.address.text)
        result = tl_destination_record(home, &self->destination, error);
    else if (result == 0 && tl_home_check_local(home, NULL) == 0)
        result =
            tl_fail(error, -ENOENT, "%s has no destination yet; name one with --to", home->path);
    return result < 0 ? result : tl_service_run(home, &(tl_service_options){0}, error);
}

static int command_main(tl_params *params)
{
    request self = {.forget = tl_param_flag(params, "forget")};
    tl_refuse_if(params, self.forget && tl_param_position(params, "to"),
                 "--forget does not go with --to");
    if (!tl_option_destination(params, "to", &self.destination))
        tl_refuse_if(params, tl_param_position(params, "collector-key"),
                     "--collector-key goes with --to");
    tl_options_end(params);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    if (result == 0)
        result = self.forget ? forget(&home, &error) : ship(&self, &home, &error);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_ship = {"ship", "Send this home's runs to a collector elsewhere",
                                    TL_GROUP_OPERATING, &argp, command_main};
