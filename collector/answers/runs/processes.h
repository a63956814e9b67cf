/* processes.h - what `exec` saw of a job's processes, in sentences. */
#ifndef TL_ANSWERS_RUNS_PROCESSES_H
#define TL_ANSWERS_RUNS_PROCESSES_H

#include "collector/rows/table.h"

/* A condition on `tasks`. A stage too brief for its process to be seen may be given the time of its
 * whole pipeline, so its duration is not compared with another run's. */
#define TL_SQL_END_WAS_SEEN                                                                        \
    "(kind <> 3 OR EXISTS (SELECT 1 FROM task_values v WHERE v.run = tasks.run"                    \
    " AND v.task = tasks.id AND v.kind = 2))"

/* What a run waits for, or was waiting for when it ended. Adds a sentence to a line, with the one
 * that says most first, and returns the wait's milliseconds; or -1 if there is none. */
int64_t tl_run_wait_read(tl_store *store, int64_t run, tl_buffer *sentences);

/* Adds to a summary where `set -e` ended the run, or what it waits for, if either is known. */
void tl_processes_summarise(tl_store *store, int64_t run, tl_buffer *out);

/* Notes the run's waits but for the first `skipped`, and which stages held their pipelines up. */
void tl_note_processes(tl_table *notes, tl_store *store, int64_t run, size_t skipped);

#endif
