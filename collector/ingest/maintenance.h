/* maintenance.h - the collector's work between transactions: pruning, giving space back and
 * indexing.
 *
 * It goes in steps of about 20 ms. A collector that was started on demand stays to finish pruning,
 * but not to index.
 *
 * While records keep coming, pruning gets a fifth of the time and
 * indexing none. */
#ifndef TL_INGEST_MAINTENANCE_H
#define TL_INGEST_MAINTENANCE_H

#include "collector/store/search_index.h"
#include "proto/tapline.pb-c.h"

/* Start with the store set and the rest zero. The owner frees the indexer. */
typedef struct {
    tl_store *store;
    tl_indexer indexer;
    int64_t stepped_clock; /* when the last step ended */
    int64_t step_time;     /* and how long it took */
    int64_t served_clock;  /* when the last requests were answered */
    int64_t written_clock; /* and the last that stored something */
    bool changed;          /* something was stored since the last step */
    bool pruning;          /* there is more to delete, or space to give back */
    bool indexing;
    int64_t last_pruned;  /* in `pruned_runs`, when the indexer last worked */
    bool owes_checkpoint; /* something was pruned since the WAL was last emptied */
    bool asked;           /* by a user, who waits for that */
    tl_error failure;     /* of the last step; empty if it went well */
} tl_maintenance;

/* Notes that requests were just answered. */
void tl_maintenance_note_requests(tl_maintenance *self, bool wrote);

/* How long to wait for requests before the next step: `longest_ms` at most. */
int tl_maintenance_wait_ms(const tl_maintenance *self, int longest_ms);

/* Takes a step if one is due. Call it outside any transaction. */
void tl_maintenance_step(tl_maintenance *self);

/* Carries out a Prune inside the writer's transaction. Returns its Progress. */
int tl_maintenance_take_prune(tl_maintenance *self, const Tapline__Prune *prune, tl_error *error);

#endif
