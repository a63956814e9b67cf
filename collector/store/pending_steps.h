/* pending_steps.h - the durable queue of what has yet to be done for runs that have ended.
 *
 * Triggers add a step in the transaction that calls for it, and the request that stores its result
 * removes it. So a step is done once, whenever the collector dies. app/after/queue.h does the work.
 *
 * Late records can queue a run's step several times. One piece of work then settles them all. */
#ifndef TL_STORE_PENDING_STEPS_H
#define TL_STORE_PENDING_STEPS_H

#include "collector/store/store.h"

/* The names of the steps, as triggers.sql has them. */
#define TL_STEP_DUMPS   "dumps"
#define TL_STEP_VERDICT "verdict"

typedef struct {
    int64_t id; /* rises with each that is queued; 0 if there is none */
    int64_t run;
} tl_pending_step;

tl_pending_step tl_pending_steps_oldest(tl_store *store, const char *step);

/* Returns the id of the newest, or 0. With a `run` other than 0, only that run's count. */
int64_t tl_pending_steps_newest(tl_store *store, const char *step, int64_t run);

/* For the collector. Removes a run's step as far as the id `last`. Returns false if it was gone. */
bool tl_pending_steps_remove(tl_store *store, const char *step, int64_t run, int64_t last);

#endif
