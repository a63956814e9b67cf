/* borrow.h - a column that a block's own tap left out, from other taps that kept the same rows. */
#ifndef TL_SQL_BORROW_H
#define TL_SQL_BORROW_H

#include "collector/sql/tapped.h"

/* Replaces the contents of `out`, for the rows that `chosen` lists, or all if that is NULL. A row
 * that no tap has it for is NULL. The table's reader is closed before and after. */
int tl_borrow_column(tl_tapped *table, const tl_tapped_block *block, size_t column,
                     const uint32_t *chosen, size_t count, tl_column_builder *out, tl_error *error);

#endif
