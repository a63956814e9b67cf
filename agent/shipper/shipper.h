/* shipper.h - carries a home's spool to a collector, on a thread of its own.
 *
 * It works in rounds. Each sends what every stream holds, waits for the acks, frees the space, and
 * then reports on the runs' folders. A flush is done when a round that began after it has ended. */
#ifndef TL_SHIPPER_H
#define TL_SHIPPER_H

#include "proto/wire/remote.h"

typedef struct tl_shipper tl_shipper;

/* `context` is a ZeroMQ context. With no destination and keys, it ships to a collector in this
 * process. All of these must outlive the shipper. */
int tl_shipper_start(const tl_home *home, void *context, const tl_destination *destination,
                     const tl_key_pair *keys, tl_shipper **shipper, tl_error *error);

/* Whether the last round found no live publisher and left no backlog. */
bool tl_shipper_is_idle(const tl_shipper *self);

/* Stops promptly. What was not acknowledged stays in the spool. Accepts NULL. */
void tl_shipper_stop(tl_shipper *self);

/* From another process: waits until all that is spooled now has been acknowledged, starting a
 * shipper if need be. Gives up after `patience`, or at once if the collector refuses this host. */
int tl_shipper_await(const tl_home *home, int64_t patience, tl_error *error);

#endif
