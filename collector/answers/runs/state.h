/* state.h - single facts about runs and taps, which commands need in order to act.
 *
 * Each function gives 0 or false if there is no such thing, or if the store has failed. */
#ifndef TL_ANSWERS_RUNS_STATE_H
#define TL_ANSWERS_RUNS_STATE_H

#include "collector/rows/rowset.h"
#include "proto/base/id.h"
#include "proto/tapline.pb-c.h"

typedef struct {
    Tapline__Status status;
    tl_uuid uuid;
    uint64_t owner;   /* the stream of the process that began it */
    uint64_t starter; /* the key of whoever has the right to start it, or 0 */
    int64_t pid;
} tl_run_state;

tl_run_state tl_run_state_of(tl_store *store, int64_t run);

/* Whether a run is created or running. */
bool tl_run_is_live(tl_store *store, int64_t run);
bool tl_any_run_is_running(tl_store *store);

bool tl_run_is_in_trouble(tl_store *store, int64_t run);

/* Returns the run of a tap. With `of_viewer`, only a viewer's tap counts. */
int64_t tl_tap_run(tl_store *store, int64_t tap, bool of_viewer);
int64_t tl_tap_with_key(tl_store *store, const tl_uuid *run, uint64_t key);

/* Returns one of a run's taps whose file has yet to be written, and puts its name in `file`. */
int64_t tl_tap_owing_a_dump(tl_store *store, int64_t run, tl_buffer *file);

/* Whether a run has a tap that names its path and task in exactly these words. */
bool tl_tap_is_named(tl_store *store, int64_t run, const char *task, const char *path);

/* Whether a tap, other than a viewer's, has met the source's path. */
bool tl_path_was_tapped(tl_store *store, const tl_row_source *source);

/* Whether a column is masked in the newest of these rows. */
bool tl_column_is_masked(tl_store *store, const tl_rowset *rows, const char *name);

/* Adds the whole text of one of a run's events to `out`. A miss is -ENOENT. */
int tl_event_message(tl_store *store, int64_t run, int64_t event, tl_buffer *out, tl_error *error);

#endif
