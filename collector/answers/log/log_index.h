/* log_index.h - a run's log, or a filtered one, that can be read from any index.
 *
 * It remembers the place of every so many events, and keeps up with a log that grows at the cost
 * of what is new. An event that arrives late moves those after it along. The two ends of a whole
 * log are read without those places, so that a long one opens quickly. */
#ifndef TL_ANSWERS_LOG_LOG_INDEX_H
#define TL_ANSWERS_LOG_LOG_INDEX_H

#include "collector/answers/log/events.h"

typedef struct tl_log_index tl_log_index;

/* Makes it if it is NULL. The filter has no cursors or limit, says the same each time, and must
 * last until the next update. Close it even after a failure. */
int tl_log_index_update(tl_log_index **index, tl_store *store, const tl_event_filter *filter,
                        tl_error *error);

/* The rest answer as of the last update. */
uint64_t tl_log_index_total(const tl_log_index *self);

/* How many come before any event of the run, which itself counts if it matches and `inclusive`. */
int tl_log_index_count(tl_log_index *self, tl_store *store, int64_t event, bool inclusive,
                       uint64_t *count, tl_error *error);

int tl_log_index_list(tl_log_index *self, tl_store *store, uint64_t offset, int64_t limit,
                      tl_sink *sink, tl_error *error);

/* Accepts NULL. */
void tl_log_index_close(tl_log_index *self);

#endif
