/* handoff.h - two threads, one filling a ring of slots and the other emptying it, in order.
 *
 * The slots themselves are the caller's: an array of TL_HANDOFF_SLOTS. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_HANDOFF_H
#define TL_RUNTIME_COMPONENTS_COMMON_HANDOFF_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "proto/base/error.h"

#define TL_HANDOFF_SLOTS 8

/* All zeros is one that has not started. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    size_t filled, emptied;
    bool started, closed;

    /* The second thread sets these if it fails, and then closes the handoff. */
    int result;
    tl_error error;
} tl_handoff;

/* Starts the second thread, which may take either side. */
int tl_handoff_start(tl_handoff *self, void *(*work)(void *), void *argument, tl_error *error);

/* Waits for a slot to fill. False once the handoff is closed. */
bool tl_handoff_await_empty(tl_handoff *self, size_t *slot);
void tl_handoff_filled(tl_handoff *self);

/* Waits for a slot to empty. False once the handoff is closed and none is left. */
bool tl_handoff_await_full(tl_handoff *self, size_t *slot);
void tl_handoff_emptied(tl_handoff *self);

/* From either side: it will do no more. */
void tl_handoff_close(tl_handoff *self);

/* Closes it, waits for the second thread if that is running, and returns that thread's failure. */
int tl_handoff_join(tl_handoff *self, tl_error *error);

#endif
