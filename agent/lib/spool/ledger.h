/* ledger.h - `spool/ledger`, where a home's publishers and its shipper share the budget. */
#ifndef TL_SPOOL_LEDGER_H
#define TL_SPOOL_LEDGER_H

#include <stdatomic.h>
#include <stdint.h>

#include "agent/lib/spool/mapping.h"
#include "proto/wire/home.h"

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

#endif
