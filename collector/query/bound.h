/* bound.h - whether a block's ranges show that none of its rows can meet a condition. */
#ifndef TL_BOUND_H
#define TL_BOUND_H

#include "proto/block.h"
#include "proto/expr.h"

/* False whenever it cannot be sure. `column` is that of the bound, in a block of `rows` rows. */
bool tl_bound_rules_out(const tl_bound *self, const tl_block_column *column, size_t rows);

#endif
