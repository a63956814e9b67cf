/* picked.h - a page of a rowset's rows, chosen by their numbers in any order. */
#ifndef TL_ROWS_PICKED_H
#define TL_ROWS_PICKED_H

#include "collector/rows/cursor.h"
#include "collector/rows/table.h"

/* A row has these fields, which count from 0, and then its cells. */
enum { TL_PICKED_NUMBER, TL_PICKED_POSITION, TL_PICKED_BATCH, TL_PICKED_CELLS };

/* It points into itself, and so must not be copied. */
typedef struct {
    tl_table table;
    tl_schema schema;
    tl_arena arena;
} tl_picked;

/* Reads the query's columns of at most TL_PAGE_ROWS rows, and stops early at TL_PAGE_BYTES. The
 * caller frees it even after a failure, and before the rowset. */
int tl_picked_read(tl_picked *self, tl_store *store, const tl_rowset *rowset,
                   const tl_row_query *query, const uint64_t *numbers, size_t count,
                   tl_error *error);

void tl_picked_columns_json(const tl_picked *self, tl_buffer *out);         /* an array */
void tl_picked_row_json(const tl_picked *self, size_t row, tl_buffer *out); /* an object */

/* Accepts all zeros. */
void tl_picked_free(tl_picked *self);

#endif
