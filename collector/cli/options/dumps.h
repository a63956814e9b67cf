/* dumps.h - `--tap PATH[=FILE]` and the options of those taps, for `run` and `exec`. */
#ifndef TL_CLI_OPTIONS_DUMPS_H
#define TL_CLI_OPTIONS_DUMPS_H

#include "collector/app/dumps.h"
#include "collector/cli/options/taps.h"

typedef struct {
    tl_dump *dumps; /* each tap has its path, and the shared options but for the mask */
    size_t count;
    tl_tap_options shared;
} tl_dump_options;

/* A child parser. On ARGP_KEY_INIT, point its `state->child_inputs` entry at all zeros. */
extern const struct argp tl_dump_options_argp;

void tl_dump_options_free(tl_dump_options *self);

#endif
