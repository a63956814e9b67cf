/* sample.h - the profile of a path, from a sample of its rows that is all in memory. */
#ifndef TL_PROFILE_SAMPLE_H
#define TL_PROFILE_SAMPLE_H

#include "proto/profile/profile.h"
#include "proto/rows/batch.h"

enum { TL_EXAMPLES_MAX = 32 };

/* Rows that show a stray, or a shape that is rare in its column. They are numbered from 0 among
 * the rows that were profiled, and listed in that order. */
typedef struct {
    uint64_t rows[TL_EXAMPLES_MAX];
    size_t count;
} tl_examples;

typedef struct {
    const tl_schema *schema;
    const bool *masked; /* for each column, or NULL if none is */
    char separator;     /* of the file that the rows came from, or 0 */
    tl_batch batch;     /* the sample, after masks and secrets */
    uint64_t rows;      /* how many it stands for */
} tl_sampled_rows;

/* Decides each text column's reading from the sample, and profiles it. The profile lives in `arena`
 * and is NULL for lack of memory. The caller sets its `path` and `last`. `examples` may be NULL. */
tl_profile *tl_profile_of_sample(const tl_sampled_rows *sample, tl_arena *arena,
                                 tl_examples *examples);

#endif
