/* probe.h - a tap point in a pipe: stdin goes to stdout unchanged, and its records down a path.
 *
 *   probe/pump.c      moves the bytes
 *   probe/records.c   finds where records end, and parses those that anyone wants
 *   probe/sniff.c     finds out what kind of input it is
 *   probe/json.c      takes a line of JSON apart
 *   probe/fixed.c     cuts a line into columns of fixed widths
 *   probe/buffer.c     hands rows to the path, and sees that no mask is got round */
#ifndef TL_WRAP_PROBE_H
#define TL_WRAP_PROBE_H

#include "agent/lib/api/probing.h"
#include "proto/csv/dialect.h"

typedef enum {
    TL_INPUT_ANY,
    TL_INPUT_CSV,
    TL_INPUT_TSV,
    TL_INPUT_JSONL,
    TL_INPUT_LINES,
    TL_INPUT_FIXED
} tl_input;

typedef struct {
    tl_probing_options path;
    tl_input input;
    tl_csv_options csv;   /* its encoding is for every kind of input */
    const size_t *widths; /* of a FIXED input's columns, in characters */
    size_t width_count;
    bool implicit; /* `exec` has found the rows, and nobody could give options for them */
} tl_probe_options;

/* How the copy ended. All zeros is at the end of the input. */
typedef struct {
    int signal;     /* the caller is to die of it, as `cat` would have */
    tl_error error; /* else, if it has any text, why a read or a write failed */
} tl_probe_end;

/* Copies stdin to stdout. Nothing that goes wrong with the recording stops that. */
tl_probe_end tl_probe(tapline_task *task, const tl_probe_options *options);

#endif
