/* client.h - asking the collector for something, and starting it if none runs.
 *
 * A request waits for as long as the collector shows progress, and returns -ETIMEDOUT after 5 s
 * with none. A refusal is -EINVAL, with the collector's reason. */
#ifndef TL_CLIENT_H
#define TL_CLIENT_H

#include <stdatomic.h>

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"
#include "proto/wire/home.h"

typedef struct tl_client tl_client;

/* Creates the home if it is missing. Nothing is sent until the first request. */
int tl_client_open(const tl_home *home, tl_client **client, tl_error *error);

/* For a thread of the collector's own process, whose ZeroMQ `context` it shares. It never starts a
 * collector, catches up only if told, and gives that up with -ECANCELED once `stopping` is set. */
int tl_client_open_within(const tl_home *home, void *context, const atomic_bool *stopping,
                          tl_client **client, tl_error *error);

void tl_client_close(tl_client *self);

/* For an answer that a job can do without: it gives up after 1 s, and catches up only if told. */
void tl_client_hurry(tl_client *self);

/* Sends any request and waits for its answer. `number`, which may be NULL, gets the id of the run
 * or tap that it made. A client catches up before its first request, so a change never overtakes
 * the runs that were recorded before it. */
int tl_client_ask(tl_client *self, Tapline__Request *request, int64_t *number, tl_error *error);

/* Returns once all that was spooled before the call is in the store. */
int tl_client_catch_up(tl_client *self, tl_error *error);

/* Changes a setting of store/properties.h. */
int tl_client_set_property(tl_client *self, const char *name, const char *value, tl_error *error);

/* The same for the host that a run was shipped from, if it is in contact. A run of this home needs
 * no request. */
int tl_client_catch_up_run(tl_client *self, tl_store *store, int64_t run, tl_error *error);

/* Waits for the verdicts on the runs that have ended in the store. Returns 1 if it had to wait. */
int tl_client_await_verdicts(tl_client *self, tl_store *store, tl_error *error);

/* For following: waits until something is committed, or `timeout_ms` at most. Read the store after
 * every call, since announcements can be missed. The collector stays while it has a follower. */
int tl_client_await_commit(tl_client *self, int timeout_ms, tl_error *error);

#endif
