/* pending_requests.h - requests whose answers must wait until the shipper has done something. */
#ifndef TL_INGEST_PENDING_REQUESTS_H
#define TL_INGEST_PENDING_REQUESTS_H

#include "collector/ingest/hosts.h"

typedef struct tl_pending_request {
    struct tl_pending_request *next;
    tl_requester requester;
    int64_t number; /* for the answer */
    int64_t host;   /* whose shipper must do it; 0 for our own */
    bool sent;
    uint64_t token;
    tl_buffer control; /* packed */
} tl_pending_request;

/* Start with `hosts` set and the rest zero. */
typedef struct {
    tl_hosts *hosts;
    tl_requester shipper;      /* our own */
    tl_pending_request *first; /* oldest first */
    uint64_t last_token;
    int64_t progress_clock;
} tl_pending_requests;

/* Adds a request, to be sent by the next tl_pending_requests_dispatch. Returns 0 or -ENOMEM. */
int tl_pending_requests_add(tl_pending_requests *self, const tl_requester *requester,
                            Tapline__Control control, int64_t number, int64_t host);

/* A host's shipper has connected, and knows of no pending request. */
void tl_pending_requests_greet(tl_pending_requests *self, int64_t host);

void tl_pending_requests_dispatch(tl_pending_requests *self);

/* Tells the waiting requesters that work goes on, so that they do not time out. */
void tl_pending_requests_report_progress(tl_pending_requests *self);

/* Takes out a host's pending request with this token, or any if that is 0, for the caller to answer
 * and free; or NULL. */
tl_pending_request *tl_pending_requests_take(tl_pending_requests *self, int64_t host,
                                             uint64_t token);
void tl_pending_request_free(tl_pending_request *self);

/* What the shipper was told, in `arena`; NULL if that is full. */
Tapline__Control *tl_pending_request_control(const tl_pending_request *self, tl_arena *arena);

/* Answers every pending request with this error; with NULL, drops them for their requesters to ask
 * again. */
void tl_pending_requests_fail_all(tl_pending_requests *self, const char *error);

#endif
