/* queue.h - works off the steps that follow a run, which store/pending_steps.h keeps.
 *
 * Each kind of step has a thread of its own, so that a large dump holds up no verdict. It takes
 * the runs in the order in which they ended. What a restart cut short, the next collector does. */
#ifndef TL_APP_AFTER_QUEUE_H
#define TL_APP_AFTER_QUEUE_H

#include "proto/wire/home.h"

typedef struct tl_queue tl_queue;

/* `context` is the collector's ZeroMQ context. It and `home` must outlive the queue, which looks
 * for work once straight away. */
int tl_queue_start(const tl_home *home, void *context, tl_queue **queue, tl_error *error);

/* Makes the queue look for work again. */
void tl_queue_nudge(tl_queue *self);

bool tl_queue_is_idle(const tl_queue *self);

/* Makes the queue begin no more steps. It needs the collector until it is idle. */
void tl_queue_wind_down(tl_queue *self);

/* Accepts NULL. */
void tl_queue_free(tl_queue *self);

#endif
