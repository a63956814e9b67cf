/* bound.h - whether a block's ranges show that none of its rows can meet a condition. */
#ifndef TL_ROWS_BOUND_H
#define TL_ROWS_BOUND_H

#include "proto/expr/expr.h"
#include "proto/rows/block.h"

/* False whenever it cannot be sure. `column` is that of the bound, in a block of `rows` rows. */
bool tl_bound_rules_out(const tl_bound *self, const tl_block_column *column, size_t rows);

#endif
