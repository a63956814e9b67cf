/* plan.h - which of a query's comparisons a table of tapped rows takes over from SQLite. */
#ifndef TL_SQL_PLAN_H
#define TL_SQL_PLAN_H

#include "collector/sql/condition.h"
#include "collector/sql/shape.h"

enum { TL_PLAN_TERMS_MAX = 16 };

/* A column that equals something that varies, as in a join. */
typedef struct {
    size_t column;
    tl_sql_order order;
} tl_sql_key;

/* A plan with its values. All zeros is ready for use. */
typedef struct {
    tl_sql_condition conditions[TL_PLAN_TERMS_MAX];
    size_t condition_count;
    size_t constant_count; /* the first conditions, which are the same in every call of the plan */

    tl_sql_key keys[TL_PLAN_TERMS_MAX];
    tl_sql_value key_values[TL_PLAN_TERMS_MAX];
    size_t key_count;
    size_t first, end; /* the blocks of the runs that are wanted */
    bool one_run;
    tl_sql_shape shape;

    tl_buffer texts[TL_PLAN_TERMS_MAX];
    tl_hash_table sets[TL_PLAN_TERMS_MAX];
} tl_sql_plan;

/* For xBestIndex. Returns SQLite's status. */
int tl_sql_plan_choose(tl_tapped *table, sqlite3_index_info *info);

/* For xFilter. It copies the values. Returns 0 or -ENOMEM. */
int tl_sql_plan_read(tl_sql_plan *self, const tl_tapped *table, const char *text,
                     sqlite3_value **values);

void tl_sql_plan_free(tl_sql_plan *self);

#endif
