/* sweep.h - pruning, for the collector: out of sight at once, and then deleted bit by bit.
 *
 * All of it runs inside a transaction, and what is left to delete is listed in the store, so a
 * collector that is killed leaves its work to the next. */
#ifndef TL_STORE_SWEEP_H
#define TL_STORE_SWEEP_H

#include "collector/store/retention.h"

/* Does nothing to what is gone already, or to a run that is running or pinned. */
void tl_sweep_begin(tl_store *store, const tl_pruning *pruning);

/* Deletes for a few milliseconds. Returns false if there was nothing to delete. */
bool tl_sweep_some(tl_store *store);

/* Whether a run was pruned lately. */
bool tl_sweep_has_taken(tl_store *store, const char *uuid);

/* Prunes the rows of older runs until a block of this size fits under MAX_STORE_SIZE. Returns false
 * if it cannot, or if the tap has been cut before, so that what a tap keeps has no holes. */
bool tl_sweep_make_room(tl_store *store, int64_t tap, size_t size);

#endif
