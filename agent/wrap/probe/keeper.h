/* keeper.h - keeps a probe's window until it is known whether a later stage has failed.
 *
 * A shell tells how its stages ended only when all have left, the probe among them. So the probe
 * forks a keeper, which has left the job's session and holds none of its streams. If a task of the
 * run fails, the keeper parses the window, masks the rows and spools them (spool/held_rows.h).
 * Otherwise it leaves, and the rows have never been anywhere but in memory. */
#ifndef TL_PROBE_KEEPER_H
#define TL_PROBE_KEEPER_H

#include "agent/wrap/probe/records.h"

/* Begin it as zeros. */
typedef struct {
    tl_window window;
    uint32_t failures; /* in the run, before the probe began */
} tl_keeper;

/* Gives the records a window, if they go to a stage whose failure the run would hear of. */
void tl_keeper_open(tl_keeper *self, tl_records *records);

/* For after the records have ended, and before their path is closed. */
void tl_keeper_start(tl_keeper *self, tl_records *records);

#endif
