/* keyed.h - which rows of two taps were added, removed and changed, and in which cells.
 *
 * A NULL in a key matches a NULL. Among rows that share a key, identical ones are paired first,
 * then the rest in the order that they passed, and what is left over was added or removed. */
#ifndef TL_ANSWERS_DIFF_KEYED_H
#define TL_ANSWERS_DIFF_KEYED_H

#include "collector/rows/cells.h"
#include "collector/rows/table.h"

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
    TL_CELL_FIELDS
};
extern const tl_schema tl_cell_schema;

typedef enum { TL_ROW_REMOVED, TL_ROW_ADDED, TL_ROW_CHANGED, TL_ROW_CHANGES } tl_row_change;

typedef struct {
    const tl_kept *kept[TL_SIDES];
    const tl_shared_columns *columns;
    const size_t *keys; /* among those columns */
    size_t key_count;
    uint64_t limit; /* of the rows of each kind whose cells go to the sink */
    tl_sink *sink;
    size_t memory; /* past this it spills to disk */
} tl_keyed_request;

typedef struct {
    uint64_t same;
    uint64_t rows[TL_ROW_CHANGES];
    uint64_t repeats[TL_SIDES];   /* rows with the key of an earlier one */
    uint64_t null_keys[TL_SIDES]; /* rows with a NULL in their key */
    uint64_t spilled;             /* bytes */
    uint64_t *cells;              /* the caller's zeros: in how many rows each column changed */
} tl_keyed_counts;

int tl_keyed_compare(tl_store *store, const tl_keyed_request *request, tl_keyed_counts *counts,
                     tl_error *error);

#endif
