/* lines.h - records one stream of a job's output, a line to an event.
 *
 * Nothing is recorded of a line until it is whole, and the cap cuts between lines, so that no
 * secret is ever seen in halves. */
#ifndef TL_EXEC_OUTPUT_LINES_H
#define TL_EXEC_OUTPUT_LINES_H

#include "agent/wrap/probe/probed.h"

#define TL_LINES_MAX 1000000

/* Set the fields above the gap, and leave the rest zero. */
typedef struct {
    tapline_task *task;
    tapline_event_type type;
    uint64_t most;           /* lines kept from the start */
    const tl_probed *probed; /* or NULL */
    bool may_be_data;        /* it is stdout, and has no errors in it */
    bool masked;             /* the run has a mask, which cannot reach into lines */

    tl_buffer line;     /* the start and the latest bytes of one whose end has not come */
    uint64_t line_size; /* which may be more than is held */
    bool in_binary, has_bad_line;

    uint64_t kept, kept_bytes;
    uint64_t past_cap;
    tl_buffer tail; /* the latest lines past the cap, each with its LF */
    uint64_t bytes, binary_bytes;
    uint64_t rows; /* lines that are only counted, since they are or may be rows */
} tl_lines;

static inline const char *tl_lines_name(const tl_lines *self)
{
    return self->type == TAPLINE_STDOUT ? "stdout" : "stderr";
}

void tl_lines_add(tl_lines *self, tl_span bytes);

/* Whether a line, without its LF, is or may be made from a row that a probe has passed on. */
bool tl_lines_is_probed(const tl_lines *self, tl_span line);

/* Records the end of the stream, says what was left out, and frees it. */
void tl_lines_finish(tl_lines *self);

#endif
