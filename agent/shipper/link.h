/* link.h - the shipper's connection to its collector, in this process or over TCP. It sends
 * envelopes, receives acks and controls, and notes why a connection fails. */
#ifndef TL_SHIPPER_LINK_H
#define TL_SHIPPER_LINK_H

#include <stdatomic.h>

#include "agent/lib/spool/spool.h"
#include "proto/wire/remote.h"
#include "proto/wire/socket.h"

#define TL_LINK_WINDOW 64

/* What to do when an envelope has been answered. All zeros is nothing. */
typedef struct tl_receipt {
    void (*on_ack)(const struct tl_receipt *self, const Tapline__Ack *ack);
    void *sender;
    uint64_t last_sequence;
    uint32_t segment;
} tl_receipt;

/* Set the members above the first gap, and leave the rest zero. */
typedef struct {
    void *context;
    const tl_destination *destination; /* over TCP with CURVE; NULL for the one in this process */
    const tl_key_pair *keys;
    tl_ledger *ledger; /* where trouble is noted, for jobs that wait */
    const tl_home *home;
    const atomic_bool *stop;

    void *socket, *monitor;
    bool greeted; /* the handshake is done */
    tl_error last_trouble;

    int64_t heard_clock;
    int64_t hello_clock;
    int64_t progress_clock;
    uint64_t epoch;    /* random, and new with each connection */
    tl_buffer flushes; /* uint64_t: the tokens of those asked for and not yet begun */
    tl_arena arena;

    /* Envelopes in flight. Their ids count up, and they are answered in that order. */
    uint64_t sent;
    uint64_t answered;
    size_t bytes;
    struct {
        tl_receipt receipt;
        size_t size;
    } window[TL_LINK_WINDOW];
} tl_link;

/* Drops the connection, with all that is in flight, and makes a new one. */
int tl_link_reconnect(tl_link *self);

/* Takes over a packed Request that has no id yet, first waiting for room in the window. After this
 * or tl_link_drain fails, the link must be reconnected. */
int tl_link_send(tl_link *self, tl_buffer *request, tl_receipt receipt);

/* Waits until every envelope is answered. */
int tl_link_drain(tl_link *self);

/* Carries out controls for a short while: not past the deadline, nor once a flush is asked for. */
int tl_link_rest(tl_link *self, int64_t deadline);

/* Answers a Control. `error` is read only if `result` is a failure. */
void tl_link_done(tl_link *self, uint64_t token, int result, const tl_error *error);

/* For each small step of work that began at `start` and sends nothing: if it is taking long, those
 * who wait for the round are told that it is going on. */
void tl_link_show_progress(tl_link *self, int64_t start);

void tl_link_close(tl_link *self);

#endif
