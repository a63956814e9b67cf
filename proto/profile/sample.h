/* sample.h - the profile of a path, from a sample of its rows that is all in memory. */
#ifndef TL_PROFILE_SAMPLE_H
#define TL_PROFILE_SAMPLE_H

#include "proto/profile/profile.h"
#include "proto/rows/batch.h"

/* A row that shows a stray of a column, a shape that is rare in it, or a NULL, empty or zero. */
typedef struct {
    uint32_t row, column; /* in the batch */
} tl_example;

enum { TL_COLUMN_EXAMPLES = 10 }; /* the most that one column gives */

typedef struct {
    tl_example *list; /* by column, the most telling first; a row may be listed for several */
    size_t count;
} tl_examples;

typedef struct {
    const tl_schema *schema;
    const bool *masked; /* for each column, or NULL if none is */
    char separator;     /* of the file that the rows came from, or 0 */
    tl_batch batch;     /* the sample, after masks and secrets */
    uint64_t rows;      /* how many it stands for */
} tl_sampled_rows;

/* Decides each text column's reading from the sample, and profiles it. The profile and the
 * examples live in `arena`. NULL is for lack of memory. The caller sets `path` and `last`. */
tl_profile *tl_profile_of_sample(const tl_sampled_rows *sample, tl_arena *arena,
                                 tl_examples *examples);

#endif
