/* cells.h - how the rows that were found on a path differ from those found before it. */
#ifndef TL_ANSWERS_TRACE_CELLS_H
#define TL_ANSWERS_TRACE_CELLS_H

#include "collector/answers/trace/search.h"
#include "collector/rows/table.h"

/* A cell of one of the first rows that a step found, or one that those rows no longer have. */
enum {
    TL_TRACE_CELL_STEP,
    TL_TRACE_CELL_POSITION, /* of its row on the path, from 1 */
    TL_TRACE_CELL_COLUMN,
    TL_TRACE_CELL_CHANGE, /* same, respelled, changed, added or removed; or NULL at first sight */
    TL_TRACE_CELL_BEFORE,
    TL_TRACE_CELL_VALUE,
    TL_TRACE_CELL_DIFFERENCE, /* as tl_contrast_explain gives it */
    TL_TRACE_CELL_FIELDS
};

typedef struct {
    size_t same, changed; /* cells, in the columns that both have */
    bool reshaped;        /* a column was added or removed */
} tl_cell_changes;

/* Compares each row with the earlier one that is most like it, and adds its cells to a table of the
 * trace's, unless that is NULL. `earlier` is NULL where the key is first seen. */
int tl_trace_cells(tl_store *store, const tl_key_search *earlier, const tl_key_search *found,
                   int64_t step, tl_table *table, tl_cell_changes *changes, tl_error *error);

#endif
