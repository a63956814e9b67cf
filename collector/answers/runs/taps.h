/* taps.h - what taps asked for, and what came of them. */
#ifndef TL_ANSWERS_RUNS_TAPS_H
#define TL_ANSWERS_RUNS_TAPS_H

#include "collector/rows/table.h"
#include "proto/wire/path_match.h"

enum {
    TL_TAP_ID,
    TL_TAP_RUN, /* NULL while it waits for the package's next run, and for a standing tap */
    TL_TAP_PACKAGE,
    TL_TAP_PATH, /* the path that it met; as it was asked for if it met none, or several */
    TL_TAP_TASK,
    TL_TAP_STATUS, /* waiting, live, done, removed, unmatched, incomplete, failed or pruned */
    TL_TAP_SEEN,
    TL_TAP_MATCHED,
    TL_TAP_KEPT,
    TL_TAP_DROPPED, /* by the job, or on their way to the store; NULL if nobody could count */
    TL_TAP_MAX_ROWS,
    TL_TAP_COLUMNS,
    TL_TAP_MASK,
    TL_TAP_WHERE,
    TL_TAP_SAMPLE, /* as --sample takes it */
    TL_TAP_FILE,
    TL_TAP_ERROR,
    TL_TAP_DUMP_FILE,
    TL_TAP_DUMP_ERROR,
    TL_TAP_KEEP, /* of a standing tap, and of each run's copy of it */
    TL_TAP_ALERT,
    TL_TAP_FIELDS
};
extern const tl_schema tl_tap_schema;

/* Adds a run's taps to a table, oldest first; for run 0, all that are waiting or live. */
void tl_taps_read(tl_store *store, int64_t run, tl_table *table);

/* Adds those that have met a path, or are aimed at it. */
void tl_taps_read_on_path(tl_store *store, int64_t run, const tl_path_name *path, tl_table *table);

/* Whether there are any of those, apart from ones that were pruned, or removed with no rows. */
bool tl_taps_are_on_path(tl_store *store, int64_t run, const tl_path_name *path);

/* Adds those that wait for the next run of this run's package. */
void tl_taps_read_for_next_run(tl_store *store, int64_t run, tl_table *table);
void tl_taps_read_for_package(tl_store *store, const char *package, tl_table *table);

/* Whether this run's package has a standing tap on the path, other than a check. */
bool tl_taps_stand_on(tl_store *store, int64_t run, const char *id_string);

/* Returns -ENOENT, and names the home, if there is no such tap. */
int tl_tap_check_exists(tl_store *store, int64_t tap, tl_error *error);

/* Whether its dump was asked for with --exact. */
bool tl_tap_is_exact(tl_store *store, int64_t tap);

#endif
