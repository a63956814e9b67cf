/* borrow.h - a column that a block's own tap left out, taken from the run's other taps. */
#ifndef TL_SQL_BORROW_H
#define TL_SQL_BORROW_H

#include "collector/sql/tapped.h"

/* Replaces the contents of `out` with the values as they were recorded, for the rows at these
 * rising positions. A row that no tap has the column for is NULL. */
int tl_borrow_column(tl_tapped *table, const tl_tapped_block *block, size_t column,
                     const int64_t *positions, size_t count, tl_column_builder *out,
                     tl_error *error);

#endif
