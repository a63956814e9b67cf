/* cause.h - the line of a run's log that best says why it failed. */
#ifndef TL_ANSWERS_WHY_CAUSE_H
#define TL_ANSWERS_WHY_CAUSE_H

#include "collector/answers/why/phrases.h"
#include "collector/rows/table.h"

/* Adds the run's first error to a table of events. With none, the line of output that lines.h ranks
 * first stands in. Returns the telling line of it, which is in the table, or is empty. */
tl_span tl_cause_read(tl_store *store, int64_t run, tl_table *events);

/* Adds the events that good runs never print, the most telling first. Those that are warnings, or
 * say that they are, go to both tables. */
void tl_cause_read_new_lines(tl_store *store, int64_t run, tl_table *lines, tl_table *warnings);

/* Of a Python traceback, the line that names the last exception. Otherwise the first line. */
tl_span tl_cause_in(tl_span message);

/* Whether two are the same but for their values, and the data that they quote. */
bool tl_cause_is_same(tl_span left, tl_span right);

#endif
