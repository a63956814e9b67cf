/* thinning.h - leaves out rows that cannot change the answer to a DISTINCT, or to an ORDER BY with
 * a LIMIT. It lets some needless rows through, so SQLite still does the exact work on the rest. */
#ifndef TL_SQL_THINNING_H
#define TL_SQL_THINNING_H

#include "collector/sql/scan.h"
#include "collector/sql/shape.h"

/* All zeros is ready for the first block. */
typedef struct {
    tl_hash_table seen;
    tl_buffer key, best, ranks;
} tl_thinning;

/* Moves `row` on to the first one from there that is unlike all before it, or to the block's end.
 */
int tl_thinning_skip_repeats(tl_thinning *self, tl_tapped *table, const tl_sql_shape *shape,
                             tl_scan *rows, size_t *row, tl_error *error);

/* Keeps the rows that are as good as the last of the best ones so far. */
int tl_thinning_keep_top(tl_thinning *self, tl_tapped *table, const tl_sql_shape *shape,
                         tl_scan *rows, tl_error *error);

void tl_thinning_free(tl_thinning *self);

#endif
