/* source.h - a source is one stream of the spool, which the shipper reads, sends and then frees. */
#ifndef TL_SHIPPER_SOURCE_H
#define TL_SHIPPER_SOURCE_H

#include "agent/lib/spool/segment.h"
#include "agent/lib/spool/spool.h"
#include "agent/shipper/disposer.h"
#include "agent/shipper/packer.h"

/* What all of a shipper's parts work with. */
typedef struct {
    const tl_home *home;
    tl_ledger *ledger;
    tl_process observer;
    tl_link link;
    tl_packer *packer;
    tl_disposer disposer;
} tl_shipping;

typedef struct {
    tl_shipping *shipping;
    tl_stream_name name; /* only `run` and `key` until a segment has been read */
    uint32_t oldest;     /* the segments there were at the last look */
    uint32_t newest;
    tl_liveness liveness;

    tl_segment segment; /* being read */
    uint32_t index;
    uint64_t next_sequence;

    uint64_t acked;
    bool synced;  /* its name is on the disk */
    bool damaged; /* some of it could not be read */
    bool
        out_of_sync; /* the collector is not where we thought: it must be read again from `acked` */
    bool finished;   /* all has been read, and no more can come */
    bool gone;       /* and all of it is stored, and its files are removed */
} tl_source;

/* Reads the stream's name, if that has not been done. Returns 0 or a passing failure. */
int tl_source_open(tl_source *self);

/* Sends the records there are, as far as the end of `newest`. */
int tl_source_ship(tl_source *self);

/* To be called once the link is drained. Frees what is stored, and returns whether that is all. */
bool tl_source_settle(tl_source *self);

/* Forgets its place, so that it goes on from the last ack. Also the way to let go of it. */
void tl_source_rewind(tl_source *self);

#endif
