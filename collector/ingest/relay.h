/* relay.h - requests whose answers must wait until the shipper has done something. */
#ifndef TL_INGEST_RELAY_H
#define TL_INGEST_RELAY_H

#include "collector/ingest/hosts.h"

typedef struct tl_pending_request {
    struct tl_pending_request *next;
    tl_asker asker;
    int64_t number; /* for the answer */
    int64_t host;   /* whose shipper must do it; 0 for our own */
    bool sent;
    uint64_t token;
    tl_buffer control; /* packed */
} tl_pending_request;

/* All zeros but for `hosts` is empty. */
typedef struct {
    tl_hosts *hosts;
    tl_asker shipper;            /* our own */
    tl_pending_request *pending; /* oldest first */
    uint64_t last_token;
    int64_t reassured_clock;
} tl_relay;

/* Notes an pending, to be sent by the next tl_relay_dispatch. Returns 0 or -ENOMEM. */
int tl_relay_add(tl_relay *self, const tl_asker *asker, Tapline__Control control, int64_t number,
                 int64_t host);

/* A host's shipper has connected, and knows of no pending request. */
void tl_relay_greet(tl_relay *self, int64_t host);

void tl_relay_dispatch(tl_relay *self);

/* Tells those who wait that work is being done. */
void tl_relay_reassure(tl_relay *self);

/* Takes out a host's pending request with this token, or any if that is 0, for the caller to answer
 * and free; or NULL. */
tl_pending_request *tl_relay_take(tl_relay *self, int64_t host, uint64_t token);
void tl_pending_request_free(tl_pending_request *self);

/* What the shipper was told, in `arena`; NULL if that is full. */
Tapline__Control *tl_pending_request_control(const tl_pending_request *self, tl_arena *arena);

/* Answers every pending request with this error; with NULL, drops them for their askers to ask
 * again. */
void tl_relay_fail_all(tl_relay *self, const char *error);

#endif
