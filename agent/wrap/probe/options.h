/* options.h - what a probe is told about its input and its path. */
#ifndef TL_PROBE_OPTIONS_H
#define TL_PROBE_OPTIONS_H

#include "agent/lib/api/probing.h"
#include "proto/csv/dialect.h"

typedef enum {
    TL_INPUT_ANY,
    TL_INPUT_CSV,
    TL_INPUT_TSV,
    TL_INPUT_DUMP,
    TL_INPUT_JSONL,
    TL_INPUT_LINES,
    TL_INPUT_FIXED,
    TL_INPUT_PRINTED,
} tl_input;

typedef struct {
    tl_probing_options path;
    tl_input input;
    tl_csv_options csv;   /* its encoding is for every kind of input */
    const size_t *widths; /* of a FIXED input's columns, in characters */
    size_t width_count;
    bool alone;    /* it is a run of its own, so there is no other probe to join it to */
    bool implicit; /* `exec` has found the rows, and nobody could give options for them */
} tl_probe_options;

#endif
