/* notifier.h - the collector's part in notices: it looks for news, and delivers what waits.
 *
 * One thread looks, as a reader of the store. Each receiver that has notices gets a thread of its
 * own, which sends them in order, so one that hangs holds up nothing else. A notice leaves the
 * outbox only once it has been taken: a crash at that moment repeats it, and none is lost. */
#ifndef TL_APP_NOTIFY_NOTIFIER_H
#define TL_APP_NOTIFY_NOTIFIER_H

#include "collector/app/reader.h"
#include "collector/store/outbox.h"

typedef struct tl_notifier tl_notifier;

/* `context` is the collector's ZeroMQ context. It and `home` must outlive the notifier. */
int tl_notifier_start(const tl_home *home, void *context, tl_notifier **notifier, tl_error *error);

/* Whether a collector that was started on demand may leave: no delivery is under way or due soon.
 * Later tries are left to the next collector. */
bool tl_notifier_is_idle(const tl_notifier *self);

/* Accepts NULL. */
void tl_notifier_stop(tl_notifier *self);

/* For a command. Waits until the collector has delivered a receiver's notices or has failed to.
 * It returns -EAGAIN for a failure, or -ETIMEDOUT, and explains it with the receiver's name. */
int tl_notifier_await(tl_store *outbox, int64_t id, tl_error *error);

/* For `health --notify`. Queues what is due, and waits for each receiver in that way. */
int tl_notifier_tell_now(const tl_reader *reading, tl_error *error);

#endif
