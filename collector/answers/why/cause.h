/* cause.h - the line of a run's log that best says why it failed. */
#ifndef TL_ANSWERS_WHY_CAUSE_H
#define TL_ANSWERS_WHY_CAUSE_H

#include "collector/rows/table.h"

/* Adds the run's first error to a table of events. With none, a line from the end of stderr stands
 * in. Returns the telling line of it, which is in the table, and is empty if there is none. */
tl_span tl_cause_read(tl_store *store, int64_t run, tl_table *events);

/* Of a Python traceback, the line that names the last exception. Otherwise the first line. */
tl_span tl_cause_in(tl_span message);

/* Whether two are the same but for their numbers, identifiers in hexadecimal and quoted values. */
bool tl_cause_is_same(tl_span left, tl_span right);

/* Causes that are the same in that way have the same hash. */
uint64_t tl_cause_hash(tl_span cause);

bool tl_cause_blames_memory(tl_span text);

/* Whether a program says that its reader left: the effect of a failure, and seldom its cause. */
bool tl_cause_is_broken_pipe(tl_span text);

#endif
