/* stall.h - says what a job waits for when none of its processes is getting anywhere.
 *
 * The answer is kept in two details of the job's task. It is recorded while the wait goes on, so it
 * is there however the job is ended. */
#ifndef TL_WATCH_STALL_H
#define TL_WATCH_STALL_H

#include "agent/wrap/exec/watch/tree.h"

/* The latest wait. All zeros is a job that has had none. */
typedef struct {
    tl_buffer text; /* a sentence to a line, and first the one that says most */
    tl_wait_kind kind;
    int64_t since, described, seen;
    bool is_recorded;
} tl_stall;

void tl_stall_update(tl_stall *self, const tl_tree *tree);

/* The wait stays on record only if it may be why the job ended with this exit status. */
void tl_stall_close(tl_stall *self, const tl_tree *tree, int status, int64_t looked);

#endif
