/* condition.h - a comparison from a query, by which blocks and rows are passed over early.
 *
 * SQLite tests every row that it is given again. So a condition may let through a row that fails,
 * and does wherever it is unsure, but never holds back one that passes. */
#ifndef TL_SQL_CONDITION_H
#define TL_SQL_CONDITION_H

#include "collector/rows/stored_block.h"
#include "collector/sql/tapped.h"

typedef struct {
    size_t column;
    tl_sql_kind kind;
    tl_bound bound;         /* for text and instants */
    double least, greatest; /* for numbers */
} tl_sql_condition;

/* The column equals `value`, or may also lie below or above it. False if that is of no use. Text in
 * the value is not copied. */
bool tl_sql_condition_make(tl_sql_condition *self, const tl_tapped *table, size_t column,
                           bool below, bool above, const tl_sql_value *value);

/* Of the block that the table's reader has open. */
bool tl_sql_condition_rules_out(const tl_sql_condition *self, const tl_tapped *table,
                                const tl_tapped_block *block);

bool tl_sql_condition_admits(const tl_sql_condition *self, const tl_sql_value *value);

#endif
