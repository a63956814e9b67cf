#include "collector/ingest/maintenance.h"

#include <stdio.h>
#include <sys/param.h>

#include "collector/store/properties.h"
#include "collector/store/sweep.h"

#define STEP_TIME     (20 * TL_MILLISECOND)
#define PRUNING_LULL  (5 * TL_MILLISECOND)   /* with no request, after which it goes flat out */
#define INDEXING_LULL (100 * TL_MILLISECOND) /* with nothing to store; readers do not count */
#define AFTER_CHANGE  TL_SECOND
#define AT_REST       (60 * TL_SECOND)

enum { PLANNED_AT_ONCE = 200, BUSY_SHARE = 5, READER_WAIT_MS = 250 };

static int64_t due_clock(const tl_maintenance *self)
{
    if (self->pruning)
        return MIN(self->served_clock + PRUNING_LULL,
                   self->stepped_clock + (BUSY_SHARE - 1) * self->step_time);
    if (!self->stepped_clock)
        return 0;
    int64_t look = self->stepped_clock + (self->changed ? AFTER_CHANGE : AT_REST);
    return self->indexing ? MIN(look, self->written_clock + INDEXING_LULL) : look;
}

void tl_maintenance_note_requests(tl_maintenance *self, bool wrote)
{
    self->served_clock = tl_clock();
    if (wrote)
        self->written_clock = self->served_clock;
    self->changed |= wrote;
}

int tl_maintenance_wait_ms(const tl_maintenance *self, int longest_ms)
{
    int64_t wait_ms = (due_clock(self) - tl_clock() + TL_MILLISECOND - 1) / TL_MILLISECOND;
    return (int)MAX(0, MIN(wait_ms, longest_ms));
}

/* Sizes are judged only when nothing waits to be swept, and so one run at a time. */
static bool begin_what_is_due(tl_store *store)
{
    if (!tl_property_number(store, "OPERATION_CLEANUP_ENABLED"))
        return false;
    tl_buffer plan = {0};
    tl_retention_plan_by_age(store, PLANNED_AT_ONCE, &plan);
    if (plan.size == 0)
        tl_retention_plan_by_size(store, 1, TL_SIZE_GRACE, &plan);
    size_t count = plan.size / sizeof(tl_pruning);
    for (size_t i = 0; i < count; i++)
        tl_sweep_begin(store, (const tl_pruning *)plan.data + i);
    tl_buffer_free(&plan);
    return count > 0;
}

/* Does the next small thing. Returns false if there is none. */
static bool prune_some(tl_maintenance *self)
{
    tl_store *store = self->store;
    if (tl_sweep_some(store) || begin_what_is_due(store))
        return self->owes_checkpoint = true;
    if (!tl_store_int(store, "PRAGMA freelist_count") || !tl_store_int(store, "PRAGMA auto_vacuum"))
        return false;
    tl_store_run(store, "PRAGMA incremental_vacuum(128)");
    return self->owes_checkpoint = true;
}

/* Shrinks the file, and empties the WAL, whose old pages still hold what was pruned. If a reader is
 * in the way, the next step tries again. Only a user's `prune` is worth a short wait. */
static void checkpoint(tl_maintenance *self)
{
    sqlite3_busy_timeout(tl_store_connection(self->store), self->asked ? READER_WAIT_MS : 0);
    self->owes_checkpoint = tl_store_int(self->store, "PRAGMA wal_checkpoint(TRUNCATE)");
    self->asked = false;
    /* A cached page may have old rows in its unused space, and would bring them back to the WAL. */
    sqlite3_db_release_memory(tl_store_connection(self->store));
}

static void work(tl_maintenance *self, int64_t start)
{
    tl_store *store = self->store;
    tl_store_run(store, "BEGIN IMMEDIATE");
    tl_retention_start_ageing(store);
    if (!self->stepped_clock) /* the collector before may have been killed while it owed one */
        self->owes_checkpoint |= tl_store_int(store, "SELECT EXISTS (SELECT 1 FROM runs)"
                                                     " OR EXISTS (SELECT 1 FROM pruned_runs)");
    do
        self->pruning = prune_some(self);
    while (self->pruning && tl_clock() < start + STEP_TIME);

    /* A run that is pruned may have events in the segment that the indexer has begun. */
    int64_t pruned = tl_store_int(store, "SELECT max(id) FROM pruned_runs");
    if (pruned != self->last_pruned)
        tl_indexer_free(&self->indexer);
    self->last_pruned = pruned;
    self->indexing = !self->pruning;
    if (start >= self->written_clock + INDEXING_LULL)
        while (self->indexing && tl_clock() < start + STEP_TIME)
            self->indexing = tl_indexer_step(&self->indexer, store);
    tl_store_run(store, "COMMIT");
    if (self->owes_checkpoint && !self->pruning)
        checkpoint(self);
}

void tl_maintenance_step(tl_maintenance *self)
{
    int64_t start = tl_clock();
    if (start < due_clock(self))
        return;
    /* It waits for nobody, and does not zero pages that are about to be cut off the file. */
    sqlite3 *connection = tl_store_connection(self->store);
    int patience = (int)tl_store_int(self->store, "PRAGMA busy_timeout");
    sqlite3_busy_timeout(connection, 0);
    sqlite3_exec(connection, "PRAGMA secure_delete = FAST", NULL, NULL, NULL);
    work(self, start);

    bool failed_before = *self->failure.text;
    *self->failure.text = '\0';
    int result = tl_store_check(self->store, &self->failure);
    if (result < 0) {
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
        tl_indexer_free(&self->indexer);
        self->pruning = self->indexing = false;
        if (!failed_before && result != -EBUSY)
            fprintf(stderr, "tapline: cannot prune or index: %s\n", self->failure.text);
    }
    sqlite3_exec(connection, "PRAGMA secure_delete = ON", NULL, NULL, NULL);
    sqlite3_busy_timeout(connection, patience);
    self->changed = result < 0 || self->owes_checkpoint;
    self->stepped_clock = tl_clock();
    self->step_time = self->stepped_clock - start;
}

int tl_maintenance_take_prune(tl_maintenance *self, const Tapline__Prune *prune, tl_error *error)
{
    for (size_t i = 0; i < prune->n_items; i++) {
        const Tapline__Prune__Item *item = prune->items[i];
        tl_prune_kind kind = item->tap         ? TL_PRUNE_TAP
                             : item->last_rows ? TL_PRUNE_LAST_ROWS
                                               : TL_PRUNE_RUN;
        tl_sweep_begin(self->store, &(tl_pruning){kind, item->run, item->tap});
    }
    if (prune->n_items == 0 && *self->failure.text)
        return tl_fail(error, -EIO, "pruning will be finished later: %s", self->failure.text);
    if (prune->n_items > 0) {
        *self->failure.text = '\0';
        self->asked = self->owes_checkpoint = true;
    }
    self->pruning |= prune->n_items > 0 || !self->stepped_clock;
    if (self->pruning)
        return TAPLINE__PRUNE__PROGRESS__WORKING;
    return self->owes_checkpoint ? TAPLINE__PRUNE__PROGRESS__HELD_UP
                                 : TAPLINE__PRUNE__PROGRESS__DONE;
}
