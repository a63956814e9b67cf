/* block_rows.h - the rows of one block that may meet a query's conditions.
 *
 * It reads the same stored blocks as rows/cursor.h. That cursor decodes whole batches of columns
 * that are chosen in advance. SQLite asks for one cell at a time, and only of the rows that pass
 * its WHERE clause, so here a column is decoded when a value of it is first asked for. No
 * transaction is open between calls. */
#ifndef TL_SQL_BLOCK_ROWS_H
#define TL_SQL_BLOCK_ROWS_H

#include "collector/sql/condition.h"

/* All zeros is an empty one. It can then take one block after another. */
typedef struct {
    const tl_tapped_block *block;
    const uint32_t *chosen; /* the block's row for each of these; NULL if it has all */
    size_t count;

    struct tl_block_rows_column *columns;
    tl_buffer selection, text;
} tl_block_rows;

int tl_block_rows_open(tl_block_rows *self, tl_tapped *table, const tl_tapped_block *block,
                       const tl_sql_condition *conditions, size_t count, tl_error *error);

/* The value lasts until the next call. */
int tl_block_rows_value(tl_block_rows *self, tl_tapped *table, size_t column, size_t row,
                        tl_sql_value *value, tl_error *error);

/* Counts memory against the table's limit. Returns -E2BIG past it. */
int tl_block_rows_reserve(tl_tapped *table, size_t size, tl_error *error);

void tl_block_rows_free(tl_block_rows *self, tl_tapped *table);

#endif
