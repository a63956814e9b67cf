/* scan.h - the rows of one block that meet a query's conditions, as SQLite's values. */
#ifndef TL_SQL_SCAN_H
#define TL_SQL_SCAN_H

#include "collector/rows/cursor.h"
#include "collector/sql/condition.h"
#include "collector/sql/tapped.h"

/* All zeros is an empty one. It can then take one block after another. */
typedef struct {
    const tl_tapped_block *block;
    const uint32_t *chosen; /* the block's row for each of these; NULL if it has all */
    size_t count;

    tl_cursor *cursor;
    struct tl_scan_column *columns;
    size_t memory;
    tl_buffer selection, text;
} tl_scan;

int tl_scan_open(tl_scan *self, tl_tapped *table, const tl_tapped_block *block,
                 const tl_sql_condition *conditions, size_t count, tl_error *error);

/* Fetches one column alone, before most rows are dropped by it. tl_scan_value would also fetch
 * every column that earlier blocks were asked for. */
int tl_scan_fetch(tl_scan *self, tl_tapped *table, size_t column, tl_error *error);

/* The value lasts until the next call. No transaction is open between calls. */
int tl_scan_value(tl_scan *self, tl_tapped *table, size_t column, size_t row, tl_sql_value *value,
                  tl_error *error);

/* Which of its block's rows one is. */
static inline uint32_t tl_scan_place(const tl_scan *self, size_t row)
{
    return self->chosen ? self->chosen[row] : (uint32_t)row;
}

static inline int64_t tl_scan_rowid(const tl_scan *self, const tl_tapped *table, size_t row)
{
    return (self->block - table->blocks) * TL_BLOCK_ROWS_MAX + tl_scan_place(self, row);
}

/* To keep only some rows, list their places in what the first returns, which is NULL for lack of
 * memory, and give their number to the second. */
uint32_t *tl_scan_selection(tl_scan *self);
void tl_scan_keep(tl_scan *self, const tl_tapped *table, size_t count);

/* Counts memory against the table's limit. Returns -E2BIG past it. */
int tl_scan_reserve(tl_tapped *table, size_t size, tl_error *error);

void tl_scan_free(tl_scan *self, tl_tapped *table);

#endif
