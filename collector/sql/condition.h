/* condition.h - a comparison of a column in WHERE or ON, which the table decides for SQLite.
 *
 * A column that was recorded as text has no affinity, for two reasons. It may be numbers in one run
 * and text in the next, and SQLite's numeric affinity would make the code +47 equal to 47. So the
 * table does what affinity would have done, but for each cell: text equals a number if it is that
 * number written plainly, and beside < or > it counts as any number that it holds. */
#ifndef TL_SQL_CONDITION_H
#define TL_SQL_CONDITION_H

#include "collector/sql/order.h"
#include "proto/base/hash_table.h"
#include "proto/rows/batch.h"

/* The outcomes that a condition accepts. */
enum { TL_LESS = 1, TL_EQUAL = 2, TL_GREATER = 4, TL_BOTH_NULL = 8 };

typedef struct {
    size_t column;
    unsigned accepts;
    tl_sql_order order;
    tl_sql_value value;       /* its text is not copied */
    tl_sql_value number;      /* what the value is beside a number; NULL if it is none */
    const tl_hash_table *set; /* for IN, in place of those two */
} tl_sql_condition;

tl_sql_condition tl_sql_condition_of(size_t column, unsigned accepts, tl_sql_order order,
                                     const tl_sql_value *value);

/* Adds an item to the set of an IN. Returns false for lack of memory. */
bool tl_sql_set_add(tl_hash_table *set, const tl_sql_value *item);

/* In a column of booleans, a word such as 'true' stands for its number. */
void tl_sql_condition_take_boolean(tl_sql_condition *self);

bool tl_sql_condition_admits(const tl_sql_condition *self, const tl_sql_value *cell);

/* The same for a whole column, which is quicker. It lists the rows that pass, each by its number in
 * `chosen` if that is not NULL. Returns false if it has no quick way for these types. */
bool tl_sql_condition_select(const tl_sql_condition *self, const tl_column *column,
                             const uint32_t *chosen, uint32_t *kept, size_t *count);

/* Gives the value as one that a column read as `type` can be compared with, to pass over the blocks
 * that lie on the wrong side of it. Returns false if there is none. */
bool tl_sql_condition_bound(const tl_sql_condition *self, tl_type type, tl_scalar *bound);

#endif
