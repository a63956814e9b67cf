/* created_run.h - a launch that waits in the store, between `create` and `start`. */
#ifndef TL_CREATED_RUN_H
#define TL_CREATED_RUN_H

#include "collector/cli/launch.h"
#include "collector/client/client.h"
#include "collector/store/store.h"

/* Stores a prepared launch, and sets its id. Refuses a sensitive value that was given as text. */
int tl_created_run_save(tl_launch *launch, tl_client *client, tl_error *error);

/* Fills an empty launch, for tl_launch_prepare. Refuses a run that is not waiting to start. */
int tl_created_run_load(tl_launch *launch, tl_store *store, int64_t run, tl_error *error);

/* Takes the right to start it, which is given only once. */
int tl_created_run_claim(const tl_launch *launch, tl_client *client, tl_error *error);

#endif
