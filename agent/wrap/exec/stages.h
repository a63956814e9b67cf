/* stages.h - records each stage of the pipelines in a line that bash runs.
 *
 * The line is not rewritten. Bash is given a start-up file that sets DEBUG and EXIT traps, which
 * leave $?, $_ and PIPESTATUS as they were. Before each simple command, and at the end, they send a
 * note with the statuses of the last pipeline and the text of the command. A pipeline has begun
 * when each of its simple commands has been announced, and the next note has its statuses. When
 * each stage ended is seen from outside, by watch.h. */
#ifndef TL_EXEC_STAGES_H
#define TL_EXEC_STAGES_H

#include "agent/include/tapline.h"
#include "agent/wrap/exec/watch.h"

#define TL_STAGES_NOTE 'C'

enum { TL_STAGES_MAX = 256 }; /* in one pipeline */

typedef struct {
    tapline_task *task;
    tl_pipeline *pipelines;
    tl_watch *watch;
    bool has_err_trap; /* that of errexit.h */

    const tl_pipeline *latest; /* the one that is running, or ran last */
    tl_stage_slot running[TL_STAGES_MAX];
    size_t running_count;

    tl_buffer commands; /* the latest that may be the start of a pipeline, each with its NUL */
    tl_buffer last_note;
    bool was_echo; /* that note was for a command of a trap */
    tl_arena arena;
} tl_stages;

/* Returns the code that has bash send its notes to the file `inbox`, or NULL if there are no stages
 * to record. */
const char *tl_stages_watch(tl_stages *self, tapline_task *task, const char *line,
                            const char *inbox);

void tl_stages_observe(tl_stages *self, const char *note);

/* Stages whose end bash never reported are canceled. */
void tl_stages_close(tl_stages *self);

#endif
