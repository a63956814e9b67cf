/* watch.h - finds the results of each dbt command that a job runs.
 *
 * Every command overwrites run_results.json, so a thread reads that as soon as it is written. Where
 * it lies is learnt from the job's code, and from the folder, options and variables of any dbt that
 * is seen to run. */
#ifndef TL_DBT_WATCH_H
#define TL_DBT_WATCH_H

#include <pthread.h>

#include "agent/include/tapline.h"
#include "agent/wrap/code/sources.h"

/* Begins as all zeros. */
typedef struct {
    tapline_task *task;    /* NULL if the job shows no sign of dbt */
    int64_t since;         /* the wall time at which the job began */
    int64_t last_began;    /* when the last dbt was first seen, or else `since` */
    tl_hash_table targets; /* the folders where results may appear */
    tl_hash_table seen;    /* the results and the processes that have been read */
    int changes, stop;
    bool has_thread;
    pthread_t thread;
    tl_arena arena;
} tl_dbt;

/* Call these before the job starts, once it has started, and after it has ended. */
void tl_dbt_open(tl_dbt *self, tapline_task *task, const tl_sources *sources);
void tl_dbt_start(tl_dbt *self);
void tl_dbt_close(tl_dbt *self);

#endif
