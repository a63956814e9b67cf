/* catalog.h - the rows that both commands and publishers make: runs, taps and values.
 *
 * All of it runs inside the writer's transaction, and failures of the store stick in the store. */
#ifndef TL_INGEST_CATALOG_H
#define TL_INGEST_CATALOG_H

#include "collector/store/store.h"
#include "proto/base/id.h"
#include "proto/wire/wire.h"

typedef enum { TL_CATALOG_TASKS, TL_CATALOG_PATHS } tl_catalog_table;

/* Each returns the id of a row, which it makes if this is the first mention of it. */
int64_t tl_catalog_run(tl_store *store, const tl_uuid *uuid, int64_t time);
int64_t tl_catalog_row(tl_store *store, tl_catalog_table table, int64_t run, uint64_t key);
int64_t tl_catalog_tap(tl_store *store, int64_t run, uint64_t key);

/* Names a run's package and its outermost task. A deployed one keeps the names it was created with.
 */
void tl_catalog_name_run(tl_store *store, int64_t run, const char *name);

void tl_catalog_describe_tap(tl_store *store, int64_t id, const Tapline__Tap *tap);
void tl_catalog_set_value(tl_store *store, int64_t run, int64_t task, const Tapline__Value *value);

/* What a command's request came to. */
typedef struct {
    int64_t number; /* for the reply */
    int64_t run;    /* the one that changed, if any */
    int64_t origin; /* of a tap that waits for a package's next run: the host where it waits */

    /* What a shipper must do before the reply, if it has a kind. It lives in the arena. */
    Tapline__Control control;
} tl_catalog_change;

/* Carries out a command's request. A refusal changes nothing. */
int tl_catalog_apply(tl_store *store, const Tapline__Request *request, tl_arena *arena,
                     tl_catalog_change *change, tl_error *error);

/* For a run whose owner has been signalled: however it ends now, it was canceled. */
void tl_catalog_note_stop(tl_store *store, const Tapline__StopRun *order);

/* For a run that nobody answers for: it and its open tasks are canceled as of its last sign of
 * life. Returns its id, or 0 if it had ended. */
int64_t tl_catalog_abandon(tl_store *store, const Tapline__StopRun *order);

/* For a tap that could not be put in place. */
void tl_catalog_forget_tap(tl_store *store, int64_t id);

#endif
