/* requests.h - what the collector does for each request, inside the transaction at hand.
 *
 * collector.c decides when a transaction ends, and sends the answers that are gathered here. */
#ifndef TL_INGEST_REQUESTS_H
#define TL_INGEST_REQUESTS_H

#include "collector/ingest/collector.h"
#include "collector/ingest/maintenance.h"
#include "collector/ingest/pending_requests.h"
#include "collector/ingest/writer.h"

/* A reply that waits for the commit. */
struct answer {
    tl_requester requester;
    bool is_ack;
    Tapline__Ack ack;
    int64_t number;
    char *error;
};

struct tl_collector {
    tl_store *store;
    tl_writer *writer;
    void *router;
    void *commits;
    tl_listener listener;
    tl_hosts hosts;
    int64_t host_check_clock;
    tl_pending_requests pending;
    tl_maintenance maintenance;
    tl_arena request_arena;
    int subscriptions;
    int64_t busy_clock;
    int64_t complaint_clock;

    /* The transaction at hand. */
    bool writing;
    bool ended_run;
    tl_buffer answers;
    tl_buffer changed_runs; /* int64_t */
    tl_arena arena;
};

/* Handles one that waits on this socket, which may be NULL. Returns its size, or -EAGAIN. */
int tl_collector_take_request(tl_collector *self, void *router);

/* What a lost host was asked to do has failed, but a wait for its records is simply over. */
void tl_collector_drop_lost_hosts(tl_collector *self);

#endif
