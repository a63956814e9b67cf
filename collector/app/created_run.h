/* created_run.h - a launch that waits in the store, between `create` and `start`. */
#ifndef TL_APP_CREATED_RUN_H
#define TL_APP_CREATED_RUN_H

#include "collector/app/launch.h"
#include "collector/app/reader.h"
#include "collector/client/client.h"
#include "collector/store/store.h"

Tapline__Logging tl_logging_on_wire(tapline_logging logging);

/* Whether a value must not be stored: by its declaration, by its name, or because it quotes a
 * secret of the environment's. */
bool tl_argument_is_secret(const tl_argument *argument);

/* Stores a launch that has its arguments, and sets its id. Refuses a sensitive value that was given
 * as text. One that is `starting` now takes the right to start, and leaves its values for the run
 * to record. */
int tl_created_run_save(tl_launch *launch, bool starting, tl_error *error);

/* Fills an empty launch with the package and options of a run that was once created, so that
 * tl_launch_load can load it. */
int tl_created_run_recall(tl_launch *launch, tl_store *store, int64_t run, tl_error *error);

/* Also fills in the parameters, for a run that is waiting to start. */
int tl_created_run_load(tl_launch *launch, tl_store *store, int64_t run, tl_error *error);

/* Takes the right to start a run, or returns -EALREADY. The right lasts until `lock` is closed, so
 * the caller keeps it open until the run has begun. A run that never began can be claimed again. */
int tl_created_run_claim(const tl_launch *launch, tl_reader *reading, int *lock, tl_error *error);

#endif
