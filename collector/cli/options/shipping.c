#include "collector/cli/options/shipping.h"

#include <stdlib.h>
#include <string.h>

#include "agent/lib/spool/spool.h"
#include "agent/shipper/shipper.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "proto/base/clock.h"

#define DEFAULT_PATIENCE (30 * TL_SECOND)

void tl_option_address(struct argp_state *state, const char *text, tl_address *address)
{
    tl_error error;
    if (tl_address_parse(text, address, &error) < 0)
        argp_error(state, "%s", error.text);
}

void tl_option_key(struct argp_state *state, const char *text, tl_curve_key *key)
{
    if (!tl_curve_key_parse(text, strlen(text), key))
        argp_error(state, "a public key is 64 hexadecimal digits, as `tapline keygen` prints it");
}

void tl_option_collector_key(struct argp_state *state, const char *text, tl_curve_key *key)
{
    text = text ?: getenv("TAPLINE_COLLECTOR_KEY");
    if (text)
        tl_option_key(state, text, key);
    else
        argp_error(state, "give the collector's public key, which `tapline keygen` prints there, "
                          "with --collector-key or in TAPLINE_COLLECTOR_KEY");
}

enum { SHIP_TO = 0x700, COLLECTOR_KEY, SHIP_WAIT };

static const struct argp_option options[] = {
    {"ship-to", SHIP_TO, "ADDRESS", 0, "Send the run to the collector at tcp://HOST:PORT"},
    {"collector-key", COLLECTOR_KEY, "KEY", 0, "That collector's public key"},
    {"ship-wait", SHIP_WAIT, "SECONDS", 0, "How long to wait for it when the run has ended (30)"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    tl_shipping_options *self = state->input;
    if (key == ARGP_KEY_INIT)
        self->patience = DEFAULT_PATIENCE;
    else if (key == SHIP_TO)
        tl_option_address(state, text, &self->destination.address);
    else if (key == COLLECTOR_KEY)
        self->collector_key = text;
    else if (key == SHIP_WAIT)
        self->patience = tl_option_seconds(state, "--ship-wait", text, 0);
    else if (key == ARGP_KEY_SUCCESS && *self->destination.address.text)
        tl_option_collector_key(state, self->collector_key, &self->destination.collector);
    else if (key == ARGP_KEY_SUCCESS && (self->collector_key || self->patience != DEFAULT_PATIENCE))
        argp_error(state, "--collector-key and --ship-wait go with --ship-to");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp tl_shipping_argp = {options, parse_option};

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
