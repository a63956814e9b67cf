/* step.h - one kind of work that follows a run, and the worker that does it.
 *
 * A worker is a reader of the store like any other, and tells the collector what it did with a
 * request. To add a step, queue it in store/triggers.sql, define a tl_step and list it in queue.c.
 */
#ifndef TL_APP_AFTER_STEP_H
#define TL_APP_AFTER_STEP_H

#include <stdatomic.h>

#include "collector/client/client.h"

typedef struct {
    tl_store *store;
    tl_client *client;
    const atomic_bool *stopping;
} tl_worker;

typedef struct {
    const char *name; /* in store/pending_steps.h */

    /* Does the step for `done->run`, whose spooled records are all stored, and ends by calling
     * tl_worker_finish. After a failure the step is tried again, so a failure that will last must
     * be stored as its result. */
    int (*work)(const tl_worker *worker, Tapline__StepDone *done);
} tl_step;

/* Repeats a request until the collector has taken it, or is stopping. */
int tl_worker_ask(const tl_worker *self, Tapline__Request *request);

/* Stores the step's result and takes the step off the queue, in one transaction. */
int tl_worker_finish(const tl_worker *self, Tapline__StepDone *done);

#endif
