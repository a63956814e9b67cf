/* delivery.h - handing one notice to a webhook or a command.
 *
 * A collector that starts on demand has no environment. So a receiver keeps the few variables that
 * bear on a delivery as they were when it was added, and works alike under any collector. */
#ifndef TL_APP_NOTIFY_DELIVERY_H
#define TL_APP_NOTIFY_DELIVERY_H

#include <stdatomic.h>

#include "collector/store/outbox.h"

enum { TL_DELIVERY_SECONDS = 30 }; /* that a receiver may take */

/* Checks a URL or a command, and makes a receiver of it whose text is in `arena`. */
int tl_receiver_make(const char *target, bool is_command, tl_arena *arena, tl_receiver *receiver,
                     tl_error *error);

/* It gives up soon after `stopping` is set. `retry_after` gets how long the receiver asked to be
 * left alone, or 0. No error repeats the target. */
int tl_deliver(const tl_receiver *receiver, tl_span body, const atomic_bool *stopping,
               int64_t *retry_after, tl_error *error);

#endif
