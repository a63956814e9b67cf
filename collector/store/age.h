/* age.h - the store's own time, in nanoseconds, by which runs grow old.
 *
 * It follows the boot clock, so neither a wall clock that jumps nor a publisher's wrong one can age
 * a run. Only across a restart of the machine is the wall clock believed, and for a week at most.
 */
#ifndef TL_STORE_AGE_H
#define TL_STORE_AGE_H

#include "collector/store/store.h"
#include "proto/base/clock.h"

#define TL_DAY (86400 * TL_SECOND)

int64_t tl_age_now(tl_store *store);

/* For the collector: starts the ageing of runs that have ended, or been created, since last time.
 */
void tl_age_settle_runs(tl_store *store);

#endif
