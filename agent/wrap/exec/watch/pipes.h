/* pipes.h - the pipelines among a job's processes: children of one parent, joined by pipes. */
#ifndef TL_WATCH_PIPES_H
#define TL_WATCH_PIPES_H

#include "agent/wrap/exec/script.h"
#include "agent/wrap/exec/watch/tree.h"

/* A stage holds its pipeline up while it waits for neither neighbour, and a neighbour waits for
 * it or it is the only one left. This counts `elapsed` against each stage that does so now. */
void tl_pipes_weigh(tl_tree *tree, int64_t elapsed);

/* One stage of the pipeline that the line's own shell is running. */
typedef struct {
    const tl_stage *stage;
    tapline_task *task;
    tl_watched *process; /* NULL until it has been found */
    int64_t ended;       /* 0 if that was not seen */
} tl_stage_slot;

/* Bash does not say which process is which stage. This finds out, by their pipes and their words,
 * among the shell's children that began after `since`. */
void tl_pipes_find_stages(tl_tree *tree, tl_stage_slot *slots, size_t count, int64_t since,
                          tl_arena *arena);

#endif
