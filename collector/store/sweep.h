/* sweep.h - carries out pruning. A run is hidden at once, by deleting its row in `runs`, and its
 * other rows are then deleted a few at a time.
 *
 * All of it runs inside the collector's transaction. The pending deletes are listed in the table
 * `sweepings`, so a collector that is killed leaves its work to the next. */
#ifndef TL_STORE_SWEEP_H
#define TL_STORE_SWEEP_H

#include "collector/store/retention.h"

/* Does nothing to what is gone already, or to a run that is running or pinned. */
void tl_sweep_begin(tl_store *store, const tl_pruning *pruning);

/* Deletes for a few milliseconds. Returns false if there was nothing to delete. */
bool tl_sweep_some(tl_store *store);

/* Whether a run was pruned lately. */
bool tl_sweep_was_pruned(tl_store *store, const char *uuid);

/* Prunes the rows of older runs until a block of this size fits under MAX_STORE_SIZE. Returns false
 * if it cannot, or if the tap has been cut before, so that what a tap keeps has no holes. */
bool tl_sweep_make_room(tl_store *store, int64_t tap, size_t size);

#endif
