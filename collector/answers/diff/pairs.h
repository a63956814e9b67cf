/* pairs.h - the rows of two paths side by side, with the cells that differ. */
#ifndef TL_ANSWERS_DIFF_PAIRS_H
#define TL_ANSWERS_DIFF_PAIRS_H

#include "collector/rows/cells.h"

/* With no key, rows are paired in the order that they passed, from `offset` on. With one, only rows
 * that differ are given, `limit` of each kind. */
typedef struct {
    const tl_kept *kept[TL_SIDES];
    char *const *keys;
    size_t key_count;
    uint64_t offset, limit; /* `limit` is at most TL_PAGE_ROWS */
    size_t memory;          /* past this, matching spills to disk */
} tl_pairs_request;

/* One object, which is left open for the caller to add to. `notes` gets lines. */
int tl_pairs_json(tl_store *store, const tl_pairs_request *request, tl_buffer *out,
                  tl_buffer *notes, tl_error *error);

#endif
