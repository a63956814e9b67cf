/* shipping.h - sending a home's runs to a collector elsewhere: what `ship`, `exec` and `run` share.
 */
#ifndef TL_CLI_OPTIONS_SHIPPING_H
#define TL_CLI_OPTIONS_SHIPPING_H

#include "collector/cli/options.h"
#include "proto/wire/remote.h"

/* Both return whether the option was given. A destination's key is that of --collector-key, or else
 * of TAPLINE_COLLECTOR_KEY. */
bool tl_option_address(tl_params *params, const char *name, tl_address *address);
bool tl_option_destination(tl_params *params, const char *name, tl_destination *destination);

/* Reads a public key, unless `text` is NULL. */
void tl_option_key(tl_params *params, const char *text, tl_curve_key *key);

typedef struct {
    tl_destination destination; /* its address is empty without --ship-to */

    int64_t patience;
    tl_home home;
    bool ready;
} tl_shipping_options;

/* Declares --ship-to, --collector-key and --ship-wait. */
extern const struct argp tl_shipping_argp;
void tl_option_shipping(tl_params *params, tl_shipping_options *self);

/* Before the run begins, and after it has ended. The job comes first: trouble is only a warning. */
void tl_shipping_begin(tl_shipping_options *self);
void tl_shipping_finish(const tl_shipping_options *self);

#endif
