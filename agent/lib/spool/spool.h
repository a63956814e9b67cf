/* spool.h - the spool folder as a whole: its list of segments, and its ledger. */
#ifndef TL_SPOOL_H
#define TL_SPOOL_H

#include "agent/lib/spool/segment.h"

/* The file `spool/ledger`, through which a home's publishers and its shipper share the budget. */
typedef struct {
    /* Publishers add each new segment. The shipper subtracts what it frees and, between rounds,
     * replaces it with a true count, so that a kill at the wrong moment does no lasting harm. */
    _Atomic int64_t bytes;

    /* Changes whenever the shipper gets nearer to freeing a segment. */
    _Atomic uint64_t advances;

    /* For a job that waits for its records to reach another host. */
    _Atomic int64_t settled_clock; /* all that was spooled before it has been stored */
    _Atomic int64_t refused_clock; /* when the collector last turned the shipper away */
    char trouble[256];             /* what stands in the shipper's way, if anything */
} tl_ledger;

static inline int tl_ledger_open(tl_mapping *mapping, const tl_home *home)
{
    return tl_mapping_create(mapping, tl_home_file(home, "spool/ledger").text, sizeof(tl_ledger));
}

typedef int tl_spool_visitor(void *context, const tl_stream_name *stream, uint32_t index);

/* Calls `visit`, unless it is NULL, for each segment, and stops at a negative result. Clears away
 * what killed jobs left half made. Returns the size of all the segments, or a negative errno. */
int64_t tl_spool_list(const tl_home *home, tl_spool_visitor *visit, void *context);

/* Whether a stream that was opened after this clock reading is in the spool. */
bool tl_spool_has_stream_since(const tl_home *home, int64_t clock);

#endif
