/* retention.h - decides what is due to be pruned. The collector and `prune` make the same plan. */
#ifndef TL_STORE_RETENTION_H
#define TL_STORE_RETENTION_H

#include "collector/store/store.h"
#include "proto/base/clock.h"

/* Starts the ageing of the runs that have ended, or been created, since the last call. */
void tl_retention_start_ageing(tl_store *store);

typedef enum { TL_PRUNE_RUN, TL_PRUNE_TAP, TL_PRUNE_LAST_ROWS } tl_prune_kind;

typedef struct {
    tl_prune_kind kind;
    int64_t run;
    int64_t tap;        /* for TL_PRUNE_TAP */
    const char *reason; /* a property's name, or "asked" */
} tl_pruning;

/* Each of these adds tl_prunings to `plan`, oldest first. None names a running or pinned run. */

/* What the properties say has grown too old: `most` of each kind at most. */
void tl_retention_plan_by_age(tl_store *store, int64_t most, tl_buffer *plan);

/* For each standing tap that `run` had: its rows in all but the newest runs that it keeps. It
 * spares a run that is in trouble, or awaits its verdict or a dump. */
void tl_retention_plan_standing(tl_store *store, int64_t run, tl_buffer *plan);

/* How long the collector spares a run from the cap, for the command that ran it to write its files.
 */
#define TL_SIZE_GRACE (60 * TL_SECOND)

/* What must go as well for the store to fit MAX_STORE_SIZE, `most` at most: tapped rows, then last
 * rows, and then any runs but the newest. It spares the runs that have yet to start or owe a dump,
 * and those younger than `grace`. */
void tl_retention_plan_by_size(tl_store *store, int64_t most, int64_t grace, tl_buffer *plan);

/* The rows that the cap would take first, whatever the store's size. */
void tl_retention_plan_rows(tl_store *store, int64_t most, int64_t grace, tl_buffer *plan);

/* What a user picks. 0 and NULL stand for any. */
typedef struct {
    int64_t run;
    int64_t tap;
    const char *package;
    int64_t ended_before; /* a time */
    bool only_rows;
} tl_prune_choice;

void tl_retention_plan_chosen(tl_store *store, const tl_prune_choice *choice, tl_buffer *plan);

/* Fails, and says why, if the run is running or pinned. */
int tl_retention_allows(tl_store *store, int64_t run, tl_error *error);

/* About how many bytes it would free. */
int64_t tl_pruning_size(const tl_pruning *self, tl_store *store);

/* The bytes of the store's pages that are in use. */
int64_t tl_retention_store_size(tl_store *store);

#endif
