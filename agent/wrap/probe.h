/* probe.h - a tap point in a pipe: stdin goes to stdout unchanged, and its records down a path.
 *
 *   probe/unpack.c       inflates gzip and zstd, and names other binary formats
 *   probe/records.c      finds where records end, and parses those that anyone wants
 *   probe/sniff.c        finds out what kind of input it is
 *   probe/json.c         takes a line of JSON apart
 *   probe/fixed.c        cuts a line into columns of fixed widths
 *   probe/printed.c      reads the tables of psql, MySQL and Markdown
 *   probe/tab_dump.c     reads a database's tab-separated dump
 *   probe/habits.c       learns how the rows are written, for `export --original`
 *   probe/row_buffer.c   hands rows to the path, and sees that no mask is got round
 *   probe/pipeline.c     finds the pipes that join it to other probes
 *   probe/probed.c       tells `exec` which lines of the job's output are these rows */
#ifndef TL_WRAP_PROBE_H
#define TL_WRAP_PROBE_H

#include "agent/wrap/probe/options.h"

/* How the copy ended. All zeros is at the end of the input. */
typedef struct {
    int signal;     /* the caller is to die of it, as `cat` would have */
    tl_error error; /* else, if it has any text, why a read or a write failed */
} tl_probe_end;

/* Copies stdin to stdout. Nothing that goes wrong with the recording stops that. */
tl_probe_end tl_probe(tapline_task *task, const tl_probe_options *options);

#endif
