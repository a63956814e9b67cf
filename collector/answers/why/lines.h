/* lines.h - reads a run's log against those of the good runs before it.
 *
 * A line that a good run printed is never a cause. The others are ranked by whose they are, and
 * then by how plainly they say that something went wrong. */
#ifndef TL_ANSWERS_WHY_LINES_H
#define TL_ANSWERS_WHY_LINES_H

#include "collector/answers/log/summary.h"

/* Both return the run's summary with its new lines and its cause, in the arena, or NULL if the
 * store has failed. The second reads the log only if no summary is stored. */
tl_log_summary *tl_lines_make(tl_store *store, int64_t run, tl_arena *arena);
tl_log_summary *tl_lines_read(tl_store *store, int64_t run, tl_arena *arena);

#endif
