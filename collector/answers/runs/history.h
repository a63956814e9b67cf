/* history.h - each package's latest outcomes, durations and row counts. */
#ifndef TL_ANSWERS_RUNS_HISTORY_H
#define TL_ANSWERS_RUNS_HISTORY_H

#include "collector/store/store.h"

enum { TL_HISTORY_PACKAGES_MAX = 200 };

/* One object, with `limit` runs of each package that ran lately. Imported runs are counted, but not
 * listed. `package` is from tl_lookup_package, or NULL for all. */
int tl_history_json(tl_store *store, const char *package, int64_t limit, tl_buffer *out,
                    tl_error *error);

#endif
