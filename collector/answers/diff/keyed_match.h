/* keyed_match.h - finds which rows of two taps differ. A keyed comparison has four steps:
 *
 *   1. Each side reduces every row to a fingerprint: hashes of its key and of its cells.
 *   2. The fingerprints are matched, a partition at a time. Each row that differs is given its
 *      place in the answer.
 *   3. Each side reads those rows again, and files their cells under their places.
 *   4. The places are gone through in order, a page at a time.
 *
 * So a row that did not change costs 24 bytes, however wide it is. Step 2 does not use
 * hash_table.h, which would copy each fingerprint and hash it again. With it, a whole diff of two
 * taps of 100,000 rows and five columns took 25% more instructions: 369 million against 294. */
#ifndef TL_ANSWERS_DIFF_KEYED_MATCH_H
#define TL_ANSWERS_DIFF_KEYED_MATCH_H

#include "collector/rows/buckets.h"
#include "collector/rows/cells.h"
#include "collector/rows/table.h"

typedef enum { TL_ROW_REMOVED, TL_ROW_ADDED, TL_ROW_CHANGED, TL_ROW_CHANGES } tl_row_change;

extern const char *const tl_row_change_words[TL_ROW_CHANGES];

/* A page of the rows that differ. All zeros is the whole list. */
typedef struct {
    bool left_out[TL_ROW_CHANGES];
    uint64_t offset, count; /* among the rows of the other kinds */
} tl_keyed_window;

typedef struct {
    const tl_kept *kept[TL_SIDES];
    const tl_shared_columns *columns;
    const size_t *keys; /* among those columns */
    size_t key_count;
    uint64_t limit; /* of the rows of each kind whose cells go to the sink */
    tl_sink *sink;
    size_t memory; /* past this it spills to disk */
    tl_keyed_window window;
} tl_keyed_request;

typedef struct {
    uint64_t same;
    uint64_t rows[TL_ROW_CHANGES];
    uint64_t repeats[TL_SIDES];   /* rows with the key of an earlier one */
    uint64_t null_keys[TL_SIDES]; /* rows with a NULL in their key */
    uint64_t spilled;             /* bytes */
    uint64_t *cells;              /* the caller's zeros: in how many rows each column changed */
} tl_keyed_counts;

/* A removed row's place is its number. Any other's is its number after all of those. */
typedef struct {
    uint64_t place;
    uint32_t row; /* in its block */
    uint32_t change;
} tl_keyed_fetch;

typedef struct {
    tl_buckets fingerprints; /* by partition */
    tl_buckets fetches;      /* by block */
    tl_buckets cells;        /* by page */
    size_t row_bytes;        /* the average in the block where that is greatest */
} tl_keyed_side;

typedef struct {
    const tl_keyed_request *request;
    tl_keyed_counts *counts;
    tl_keyed_side sides[TL_SIDES];

    uint64_t page_places;
    size_t page_count;
    /* How many rows of each kind each page has; from step 3 on, how many of them are listed. */
    uint64_t (*listed)[TL_ROW_CHANGES];
    uint64_t skipped; /* how many of those come before the window, on its first page */
} tl_keyed_job;

/* Does steps 1 and 2. */
int tl_keyed_match(tl_keyed_job *self, tl_store *store, tl_error *error);

static inline uint64_t tl_keyed_rows(const tl_keyed_job *self)
{
    const tl_kept *const *kept = self->request->kept;
    return kept[TL_BEFORE]->rowset.rows + kept[TL_AFTER]->rowset.rows;
}

#endif
