/* watch.h - reports the counts, losses, last rows and example rows in each run's folder.
 *
 * Reports have no sequence numbers, since a repeated one does no harm. After a reconnection they
 * are all sent again.
 *
 * Rows are sent only if the run went wrong. If it seems to have gone well, they wait in its folder,
 * and the collector is asked at each watch until it has a verdict. */
#ifndef TL_SHIPPER_WATCH_H
#define TL_SHIPPER_WATCH_H

#include "agent/shipper/source.h"

typedef struct {
    tl_shipping *shipping;
    tl_source *const *sources; /* every stream in the spool at `clock` */
    size_t source_count;
    int64_t clock; /* all that was spooled before it is stored */
} tl_watch;

/* Lists the runs that have begun, as tl_uuid. Call it before looking at the spool: each run's
 * owner then either shows there, or has finished. */
void tl_watch_list_runs(const tl_home *home, tl_buffer *runs);

/* Reports on those runs, and clears away the folders of the ones that are over. Returns 1
 * if some rows are still waiting for a verdict. */
int tl_watch_runs(const tl_watch *self, const tl_buffer *runs);

#endif
