/* live.h - the runs that are going now, and how well. */
#ifndef TL_ANSWERS_RUNS_LIVE_H
#define TL_ANSWERS_RUNS_LIVE_H

#include "collector/rows/table.h"
#include "proto/base/clock.h"

enum {
    TL_LIVE_RUN,
    TL_LIVE_PACKAGE,
    TL_LIVE_STATE,   /* one of those in docs/troubleshooting.md */
    TL_LIVE_ELAPSED, /* this and the other durations are in milliseconds */
    TL_LIVE_ROWS,    /* on its busiest path; NULL if it has none */
    TL_LIVE_RATE,    /* rows a second, on its fastest path */
    TL_LIVE_SINCE_ROW,
    TL_LIVE_USUAL, /* the median of its last good runs; NULL if there are none */
    TL_LIVE_LEFT,
    TL_LIVE_TASK, /* the newest that is running */
    TL_LIVE_HOST,
    TL_LIVE_WAIT, /* a sentence on what a job under `exec` waits for, or NULL */
    TL_LIVE_FIELDS
};
extern const tl_schema tl_live_schema;

#define TL_LIVE_STALL (30 * TL_SECOND)

/* Adds the running runs, and those that died in the last ten minutes, oldest first. One has stalled
 * when its rows and its messages have both stopped for `stall`, in the middle of a path or of a
 * wait that long. */
void tl_live_read(tl_store *store, int64_t stall, tl_table *table);

#endif
