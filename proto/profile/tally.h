/* tally.h - the different cells in one column of a batch, and how often each comes.
 *
 * Most columns repeat themselves, so all else that a profile needs is worked out once for each. */
#ifndef TL_PROFILE_TALLY_H
#define TL_PROFILE_TALLY_H

#include "proto/rows/builder.h"

/* All zeros is ready for use, and it can be used again and again. */
typedef struct {
    size_t rows, nulls;
    const uint64_t *row_hashes; /* of every row's cell */

    /* The cells that are not NULL, in the order in which they first came. */
    size_t count;
    tl_column cells;
    const uint64_t *hashes;
    const uint32_t *first_rows, *times;

    tl_buffer memory;
    tl_column_builder gathered;
} tl_tally;

/* The result may point into the column. Returns 0 or -ENOMEM. */
int tl_tally_count(tl_tally *self, const tl_column *column, size_t rows);

void tl_tally_free(tl_tally *self);

#endif
