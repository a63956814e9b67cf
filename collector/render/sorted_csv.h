/* sorted_csv.h - a rowset as CSV, in the order of a sort. */
#ifndef TL_RENDER_SORTED_CSV_H
#define TL_RENDER_SORTED_CSV_H

#include "collector/rows/cursor.h"
#include "proto/base/file.h"
#include "proto/csv/writer.h"

typedef struct {
    tl_row_query rows; /* its offset and limit count in the order of the sort */
    size_t column;
    bool descending;
    tl_csv_style style;
} tl_sorted_csv;

/* The order is that of order.h. The text waits in a scratch file, so memory does not grow with it.
 */
int tl_sorted_csv_write(const tl_sorted_csv *wanted, tl_store *store, const tl_rowset *rowset,
                        tl_output *output, size_t *guarded_cells, tl_error *error);

#endif
