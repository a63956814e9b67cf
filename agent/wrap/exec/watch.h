/* watch.h - watches a job's processes from outside, through /proc.
 *
 * Ten times a second it looks at the job's descendants. Commands that last become tasks (tree.h),
 * pipelines show which stage the others wait for (pipes.h), and a job that gets nowhere says what
 * it waits for (stall.h). Looks are paid for from an allowance of processor time, so a job with
 * many processes is looked at less often.
 *
 * Stages are begun and ended by whichever thread reads the inbox, so its lock guards all of this.
 */
#ifndef TL_EXEC_WATCH_H
#define TL_EXEC_WATCH_H

#include "agent/wrap/exec/watch/pipes.h"
#include "agent/wrap/exec/watch/stall.h"

/* All zeros watches nothing. */
typedef struct {
    tl_tree tree;
    tl_stall stall;
    int64_t looked, next_look, allowance;

    tl_stage_slot *stages; /* of the pipeline that the line is at */
    size_t stage_count;
    int64_t stages_began;
    tl_arena stage_texts;
} tl_watch;

void tl_watch_start(tl_watch *self, tapline_task *task, pid_t job);

/* Does what is due. It is to be called again when `tree.exits` is readable, or after as many
 * milliseconds as it returns; -1 is never. */
int tl_watch_step(tl_watch *self);

/* Follows the stages of a pipeline that has just begun. The caller keeps the slots. */
void tl_watch_begin_stages(tl_watch *self, tl_stage_slot *slots, size_t count);

/* Fills in when each stage ended, and lets go of their tasks. */
void tl_watch_end_stages(tl_watch *self);

/* Notes the time for those processes that have just ended. */
void tl_watch_take_exits(tl_watch *self);

void tl_watch_close(tl_watch *self, int job_status);

#endif
