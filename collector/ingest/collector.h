/* collector.h - the one writer of the store. It answers nothing until the commit is on disk.
 *
 * No other connection may write or checkpoint the store, since SQLite up to 3.51.2 can lose pages
 * when a checkpoint on one connection meets a commit on another. */
#ifndef TL_INGEST_COLLECTOR_H
#define TL_INGEST_COLLECTOR_H

#include "proto/wire/remote.h"

typedef struct tl_collector tl_collector;

/* The caller holds the home's lock, and has the home as its working folder. `context` is a ZeroMQ
 * context; like `home`, it must outlive the collector. */
int tl_collector_open(const tl_home *home, void *context, tl_collector **collector,
                      tl_error *error);

/* Lets allowed hosts ship here too. `address` gets the port that was chosen for port 0. */
int tl_collector_listen(tl_collector *self, void *context, tl_address *address,
                        const tl_key_pair *keys, tl_error *error);

/* Waits this long at most for requests, and handles those that came in one transaction. Returns
 * whether it wrote something and left steps in the queue of store/pending_steps.h. */
bool tl_collector_step(tl_collector *self, int timeout_ms);

/* The clock reading at the last request; the present while there is a follower, or pruning. */
int64_t tl_collector_last_busy(const tl_collector *self);

void tl_collector_close(tl_collector *self);

#endif
