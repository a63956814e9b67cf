#include "collector/cli/options/shipping.h"

#include <stdlib.h>
#include <string.h>

#include "agent/lib/spool/spool.h"
#include "agent/shipper/shipper.h"
#include "proto/base/clock.h"

#define DEFAULT_PATIENCE (30 * TL_SECOND)

static const struct argp_option options[] = {
    {"ship-to", 0, "ADDRESS", 0, "Send the run to the collector at tcp://HOST:PORT"},
    {"collector-key", 0, "KEY", 0, "That collector's public key"},
    {"ship-wait", 0, "SECONDS", 0, "How long to wait for it when the run has ended (30)"},
    {0},
};

const struct argp tl_shipping_argp = {options};

bool tl_option_address(tl_params *params, const char *name, tl_address *address)
{
    const char *text = tl_param_text(params, name);
    if (text && params->result == 0)
        params->result = tl_address_parse(text, address, &params->error);
    return text;
}

void tl_option_key(tl_params *params, const char *text, tl_curve_key *key)
{
    tl_refuse_if(params, text && !tl_curve_key_parse(text, strlen(text), key),
                 "a public key is 64 hexadecimal digits, as `tapline keygen` prints it");
}

bool tl_option_destination(tl_params *params, const char *name, tl_destination *destination)
{
    if (!tl_option_address(params, name, &destination->address))
        return false;
    const char *key = tl_param_text(params, "collector-key") ?: getenv("TAPLINE_COLLECTOR_KEY");
    tl_refuse_if(params, !key,
                 "give the collector's public key, which `tapline keygen` prints there, "
                 "with --collector-key or in TAPLINE_COLLECTOR_KEY");
    tl_option_key(params, key, &destination->collector);
    return true;
}

void tl_option_shipping(tl_params *params, tl_shipping_options *self)
{
    self->patience = tl_option_seconds(params, "ship-wait", DEFAULT_PATIENCE, 0);
    if (!tl_option_destination(params, "ship-to", &self->destination))
        tl_refuse_if(params,
                     tl_param_text(params, "collector-key") || self->patience != DEFAULT_PATIENCE,
                     "--collector-key and --ship-wait go with --ship-to");
}

void tl_shipping_begin(tl_shipping_options *self)
{
    if (!*self->destination.address.text)
        return;
    tl_error error;
    tl_key_pair keys;
    self->ready = tl_home_find(&self->home, &error) == 0 &&
                  tl_destination_record(&self->home, &self->destination, &error) == 0 &&
                  tl_key_pair_load(&self->home, &keys, &error) == 0;
    if (!self->ready)
        tl_say("warning: the run is not shipped to %s: %s", self->destination.address.text,
               error.text);
}

void tl_shipping_finish(const tl_shipping_options *self)
{
    tl_error error;
    if (self->ready && tl_shipper_await(&self->home, self->patience, &error) < 0)
        tl_say("warning: up to %lld bytes of the record are unsent, and wait in %s for as long as "
               "it exists: %s",
               (long long)tl_spool_list(&self->home, NULL, NULL), self->home.path, error.text);
}
