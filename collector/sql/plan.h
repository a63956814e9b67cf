/* plan.h - which of a query's comparisons a table of tapped rows makes use of. */
#ifndef TL_SQL_PLAN_H
#define TL_SQL_PLAN_H

#include "collector/sql/condition.h"

enum { TL_PLAN_TERMS_MAX = 16 };

/* A plan with its values. */
typedef struct {
    tl_sql_condition conditions[TL_PLAN_TERMS_MAX];
    size_t condition_count;
    size_t keys[TL_PLAN_TERMS_MAX]; /* columns that equal something that varies, as in a join */
    size_t key_count;
    uint64_t hash;     /* of what they equal this time */
    size_t first, end; /* the blocks of the runs that are wanted */
    bool one_run;
} tl_sql_plan;

/* For xFindFunction: the constraint that a function stands for, or 0. */
int tl_sql_plan_operator(const char *function);

/* For xBestIndex. Returns SQLite's status. */
int tl_sql_plan_choose(const tl_tapped *table, sqlite3_index_info *info);

/* For xFilter. With `for_index` it has only the conditions that hold for every call of the plan.
 * Their text is in `values`. */
void tl_sql_plan_read(tl_sql_plan *self, const tl_tapped *table, const char *text,
                      sqlite3_value **values, bool for_index);

#endif
