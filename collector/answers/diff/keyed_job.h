/* keyed_job.h - what the steps of a keyed comparison hand on.
 *
 *   1. Each side reduces every row to a print: hashes of its key and of its cells.
 *   2. The prints are matched, a partition at a time. A row that differs gets a place in the
 * answer.
 *   3. Each side reads those rows again, and files their cells under their places.
 *   4. The places are gone through in order, a shelf at a time.
 *
 * So a row that did not change costs 24 bytes, however wide it is. */
#ifndef TL_ANSWERS_DIFF_KEYED_JOB_H
#define TL_ANSWERS_DIFF_KEYED_JOB_H

#include "collector/answers/diff/keyed.h"
#include "collector/rows/buckets.h"

/* A removed row's place is its number. Any other's is its number after all of those. */
typedef struct {
    uint64_t place;
    uint32_t row; /* in its block */
    uint32_t change;
} tl_keyed_errand;

typedef struct {
    tl_buckets prints;  /* by partition */
    tl_buckets errands; /* by block */
    tl_buckets cells;   /* by shelf */
    size_t row_bytes;   /* the average in the block where that is greatest */
} tl_keyed_side;

typedef struct {
    const tl_keyed_request *request;
    tl_keyed_counts *counts;
    tl_keyed_side sides[TL_SIDES];

    uint64_t shelf_places;
    size_t shelf_count;
    /* How many rows of each kind each shelf has; from step 3 on, how many of them are listed. */
    uint64_t (*listed)[TL_ROW_CHANGES];
} tl_keyed_job;

int tl_keyed_match(tl_keyed_job *self, tl_store *store, tl_error *error); /* steps 1 and 2 */
int tl_keyed_list(tl_keyed_job *self, tl_store *store, tl_error *error);  /* steps 3 and 4 */

static inline uint64_t tl_keyed_rows(const tl_keyed_job *self)
{
    const tl_kept *const *kept = self->request->kept;
    return kept[TL_BEFORE]->rowset.rows + kept[TL_AFTER]->rowset.rows;
}

#endif
