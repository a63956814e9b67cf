/* taps.h - the rows that were kept on a path, in one run or several, as a dataset.
 *
 * Columns are joined by name, and each has the type of its reading. Where runs read a column
 * differently, it has the widest of their kinds of number or of timestamp, or else is text. As in
 * SQL, `_run` says which run a row is of, and `_strays` has the values that fit no type. */
#ifndef TL_ARROW_TAPS_H
#define TL_ARROW_TAPS_H

#include "collector/arrow/dataset.h"
#include "collector/rows/readings.h"

typedef struct {
    const tl_row_source *sources;
    size_t source_count;
    bool by_run; /* it has `_run`, and notes name their run */
    char *const *columns;
    size_t column_count; /* 0 for all */
    const char *where;
    tl_overrides overrides;
    bool text; /* every column is given as it was recorded, though `where` still reads them */
} tl_taps_request;

/* It has the rows that are stored now. Adds a line to `notes` for each thing to know about them.
 * Release the dataset even after a failure. */
int tl_dataset_of_taps(tl_store *store, const tl_taps_request *request, tl_dataset **dataset,
                       tl_buffer *notes, tl_error *error);

#endif
