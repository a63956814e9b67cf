/* keyed.h - which rows of two taps were added, removed and changed, and in which cells.
 *
 * A NULL in a key matches a NULL. Among rows that share a key, identical ones are paired first,
 * then the rest in the order that they passed, and what is left over was added or removed. */
#ifndef TL_ANSWERS_DIFF_KEYED_H
#define TL_ANSWERS_DIFF_KEYED_H

#include "collector/answers/diff/keyed_match.h"

#define TL_KEYED_MEMORY ((size_t)256 << 20)

/* One cell of a row that differs: each cell of an added or removed row, and those that changed in
 * a changed one. The removed rows come first, then the others, in the order that they passed. */
enum {
    TL_CELL_CHANGE, /* added, removed or changed */
    TL_CELL_KEY,    /* for people: `id=7, line=2` */
    TL_CELL_BASELINE_ROW,
    TL_CELL_ROW, /* both count the tap's rows from 1 */
    TL_CELL_COLUMN,
    TL_CELL_BASELINE_VALUE,
    TL_CELL_VALUE,
    TL_CELL_DIFFERENCE, /* as tl_contrast_explain gives it */
    TL_CELL_FIELDS
};
extern const tl_schema tl_cell_schema;

int tl_keyed_compare(tl_store *store, const tl_keyed_request *request, tl_keyed_counts *counts,
                     tl_error *error);

#endif
