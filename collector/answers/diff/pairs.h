/* pairs.h - the rows of two paths side by side, with the cells that differ. */
#ifndef TL_ANSWERS_DIFF_PAIRS_H
#define TL_ANSWERS_DIFF_PAIRS_H

#include "collector/answers/diff/tables.h"

/* With no key, rows are paired in the order that they passed. With one, only rows that differ are
 * given. Either way it is a diff, and has a diff's notes. */
typedef struct {
    tl_diff_request diff; /* with two paths */
    int64_t offset;       /* with no key, a negative one counts from the end */
    uint64_t limit;       /* from 1 to TL_PAGE_ROWS */
} tl_pairs_request;

/* One object, which is left open for the caller to add to. `notes` gets lines. */
int tl_pairs_json(tl_store *store, const tl_pairs_request *request, tl_buffer *out,
                  tl_buffer *notes, tl_error *error);

#endif
