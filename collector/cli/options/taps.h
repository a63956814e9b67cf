/* taps.h - the options that say which rows a tap keeps, for every command that makes one. */
#ifndef TL_CLI_OPTIONS_TAPS_H
#define TL_CLI_OPTIONS_TAPS_H

#include "collector/app/dumps.h"
#include "collector/app/tap_target.h"
#include "collector/cli/options.h"

/* Declares --task, --max-rows, --columns, --where, --mask, --sample and --exact. */
extern const struct argp tl_tap_options_argp;
tl_tap_options tl_option_tap(tl_params *params);

/* Refuses those of them that are of no use without a tap. `remedy` is the option that adds one. */
void tl_option_no_tap(tl_params *params, const char *remedy);

typedef struct {
    tl_dump *dumps; /* each tap has its path, and the shared options but for the mask */
    size_t count;
    tl_tap_options shared;
} tl_dump_options;

/* Declares `--tap PATH[=FILE]` together with the options above, for `run` and `exec`. */
extern const struct argp tl_dump_options_argp;
tl_dump_options tl_option_dumps(tl_params *params);

#endif
