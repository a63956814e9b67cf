/* bisect.h - finds the fewest kept rows on which a command fails as it does on all of them. */
#ifndef TL_BISECT_BISECT_H
#define TL_BISECT_BISECT_H

#include "collector/rows/rowset.h"

/* Writes those rows to stdout and its progress to stderr. `limit` is the time for each try. Returns
 * the exit status. */
int tl_bisect(tl_store *store, const tl_row_source *source, char *const *command, int64_t limit);

#endif
