/* format_options.h - --format, for every command that lists or reports. */
#ifndef TL_FORMAT_OPTIONS_H
#define TL_FORMAT_OPTIONS_H

#include <argp.h>

#include "collector/query/listing.h"

/* The `children` of a parser that takes --format and --exact. On ARGP_KEY_INIT, point
 * `state->child_inputs[0]` at a tl_listing_style, which is then set up for stdout. */
extern const struct argp_child tl_format_children[];

/* tl_listing_close, which also says on stderr how many cells were guarded. */
int tl_format_finish(tl_listing *listing, int result, tl_error *error);

#endif
