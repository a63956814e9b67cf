/* hosts.h - the shippers on other hosts that are in contact, and which runs each may write.
 *
 * A run belongs to the name, on the listener's list, of the host that first spoke of it. So a host
 * can change its key and keep its runs. What touches the store runs inside the writer's
 * transaction. */
#ifndef TL_INGEST_HOSTS_H
#define TL_INGEST_HOSTS_H

#include "collector/ingest/listener.h"
#include "collector/ingest/router.h"
#include "collector/store/store.h"
#include "proto/base/id.h"

typedef struct {
    tl_requester connection;
    int64_t id; /* its row in `hosts` */
    int64_t heard_clock;
    int64_t heard_time;
    bool gone; /* its connection has closed */
} tl_host;

/* Start with the store and the listener set, and the list empty. */
typedef struct {
    tl_store *store;
    const tl_listener *listener;
    tl_buffer list;
} tl_hosts;

/* These return NULL if the host is not in contact. The first also notes that it was heard. */
tl_host *tl_hosts_hear(tl_hosts *self, const tl_requester *connection);
tl_host *tl_hosts_find(const tl_hosts *self, int64_t id);

/* Adds the host that said Hello on a new connection. Returns NULL if its key is not allowed. */
tl_host *tl_hosts_add(tl_hosts *self, const tl_requester *connection, const Tapline__Hello *hello);

typedef enum { TL_RUN_IS_NEW, TL_RUN_IS_OWN, TL_RUN_IS_ANOTHERS } tl_ownership;

tl_ownership tl_hosts_ownership(tl_hosts *self, const tl_host *host, const tl_uuid *run);

/* Gives a new run to the host that sent its first envelope. A pruned run is not brought back. */
void tl_hosts_assign(tl_hosts *self, const tl_host *host, const tl_uuid *run);

/* Returns a host that has fallen silent, has gone or is no longer allowed, or else NULL. */
tl_host *tl_hosts_next_lost(const tl_hosts *self);
void tl_hosts_drop(tl_hosts *self, tl_host *host);

/* Records that no host is in contact, as when a collector starts. */
void tl_hosts_drop_all(tl_hosts *self);

#endif
