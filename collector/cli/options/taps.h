/* taps.h - the options that say which rows a tap keeps, for every command that makes one. */
#ifndef TL_CLI_OPTIONS_TAPS_H
#define TL_CLI_OPTIONS_TAPS_H

#include <argp.h>

#include "proto/base/arena.h"
#include "proto/rows/batch.h"
#include "proto/tapline.pb-c.h"

typedef struct {
    Tapline__Tap tap;  /* copy it for each tap, and add `key`, `path` and `file` */
    const char *given; /* an option that was given and is of no use without a tap: "max-rows" */
    tl_arena arena;
    tl_buffer *notes; /* takes the lines that would be said on stderr; may be NULL */
} tl_tap_options;

/* A child parser for --task, --max-rows, --columns, --where, --mask, --sample and --exact. On
 * ARGP_KEY_INIT, point its `state->child_inputs` entry at a tl_tap_options of all zeros. */
extern const struct argp tl_tap_options_argp;

/* Reads the value of --sample, which must outlive the tap. */
int tl_tap_read_sample(Tapline__Tap *tap, char *text, tl_error *error);

/* Refuses a condition that quotes a secret of the environment's. */
int tl_tap_check_storable(const char *option, const char *condition, tl_error *error);

/* tl_option_condition, for one that goes into a tap. */
char *tl_tap_option_condition(struct argp_state *state, const char *option, const char *before,
                              char *text);

/* Refuses a column that a path with this schema lacks, and a filter that does not fit it. */
int tl_tap_options_check(const tl_tap_options *self, const tl_schema *schema, tl_error *error);

void tl_tap_options_free(tl_tap_options *self);

#endif
