/* shipping.h - sending a home's runs to a collector elsewhere: what `ship`, `exec` and `run` share.
 */
#ifndef TL_CLI_OPTIONS_SHIPPING_H
#define TL_CLI_OPTIONS_SHIPPING_H

#include <argp.h>

#include "proto/wire/remote.h"

/* Both end the program with a usage error if the text is no such thing. */
void tl_option_address(struct argp_state *state, const char *text, tl_address *address);
void tl_option_key(struct argp_state *state, const char *text, tl_curve_key *key);

/* The key of --collector-key if that was given, else of TAPLINE_COLLECTOR_KEY. */
void tl_option_collector_key(struct argp_state *state, const char *text, tl_curve_key *key);

typedef struct {
    tl_destination destination; /* its address is empty without --ship-to */
    const char *collector_key;
    int64_t patience;
    tl_home home;
    bool ready;
} tl_shipping_options;

/* A child parser for --ship-to. On ARGP_KEY_INIT, point its `state->child_inputs` entry at zeros.
 */
extern const struct argp tl_shipping_argp;

/* Before the run begins, and after it has ended. The job comes first: trouble is only a warning. */
void tl_shipping_begin(tl_shipping_options *self);
void tl_shipping_finish(const tl_shipping_options *self);

#endif
