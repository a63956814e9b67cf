/* shipper.h - carries a home's spool to a collector, on a thread of its own.
 *
 * It works in rounds. Each sends what every stream holds, waits for the acks, frees the space, and
 * then reports on the runs' folders. A flush is done when a round that began after it has ended. */
#ifndef TL_SHIPPER_H
#define TL_SHIPPER_H

#include "proto/home.h"

typedef struct tl_shipper tl_shipper;

/* `context` is a ZeroMQ context. It, the home and the endpoint must outlive the shipper. */
int tl_shipper_start(const tl_home *home, void *context, const char *endpoint, tl_shipper **shipper,
                     tl_error *error);

/* Whether the last round found no live publisher and left no backlog. */
bool tl_shipper_is_idle(const tl_shipper *self);

/* Stops promptly. What was not acknowledged stays in the spool. Accepts NULL. */
void tl_shipper_stop(tl_shipper *self);

#endif
