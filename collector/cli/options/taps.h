/* taps.h - the options that say which rows a tap keeps, for every command that makes one. */
#ifndef TL_CLI_OPTIONS_TAPS_H
#define TL_CLI_OPTIONS_TAPS_H

#include <argp.h>

#include "collector/app/tap_target.h"

/* A child parser for --task, --max-rows, --columns, --where, --mask, --sample and --exact. On
 * ARGP_KEY_INIT, point its `state->child_inputs` entry at a tl_tap_options of all zeros. */
extern const struct argp tl_tap_options_argp;

/* tl_option_condition, for one that goes into a tap. */
char *tl_tap_option_condition(struct argp_state *state, const char *option, const char *before,
                              char *text);

#endif
