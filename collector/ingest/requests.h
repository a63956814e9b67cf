/* requests.h - what the collector does for each request, inside the transaction at hand.
 *
 * collector.c decides when a transaction ends, and sends the answers that are gathered here. */
#ifndef TL_INGEST_REQUESTS_H
#define TL_INGEST_REQUESTS_H

#include "collector/ingest/collector.h"
#include "collector/ingest/relay.h"
#include "collector/ingest/upkeep.h"
#include "collector/ingest/writer.h"

/* A reply that waits for the commit. */
struct answer {
    tl_asker asker;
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
    tl_gate gate;
    tl_hosts hosts;
    int64_t roll_call_clock;
    tl_relay relay;
    tl_upkeep upkeep;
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
void tl_collector_part_with_lost_hosts(tl_collector *self);

#endif
