/* grouping.h - a table's rows in the order of a GROUP BY, which spares SQLite its sorter.
 *
 * Rows are numbered by a hash of their keys, only the different keys are sorted, and a counting
 * sort does the rest. It all happens in memory, so a larger table is left to SQLite, which spills.
 */
#ifndef TL_SQL_GROUPING_H
#define TL_SQL_GROUPING_H

#include "collector/sql/scan.h"
#include "collector/sql/shape.h"

/* All zeros is an empty one. */
typedef struct {
    tl_sql_value values[TL_SHAPE_COLUMNS_MAX]; /* of the row in hand, in the used columns */
    int64_t rowid;

    uint64_t key_columns, other_columns;
    tl_hash_table groups;
    tl_buffer key, keys, rows, members; /* packed keys and rows, and each row's place and group */
    uint32_t *group_order, *row_order;
    size_t row_count, next_row, next_group, group_end, memory;
} tl_grouping;

int tl_grouping_add(tl_grouping *self, tl_tapped *table, const tl_sql_shape *shape, tl_scan *rows,
                    tl_error *error);
int tl_grouping_finish(tl_grouping *self, tl_tapped *table, const tl_sql_shape *shape,
                       tl_error *error);

/* Takes the next row in hand. Returns false at the end. */
bool tl_grouping_next(tl_grouping *self);

void tl_grouping_free(tl_grouping *self, tl_tapped *table);

#endif
