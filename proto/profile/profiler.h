/* profiler.h - the figures of one column, gathered a batch at a time in bounded memory.
 *
 * sample.h makes a job's profile from them, and the collector shows them for a stored tap. */
#ifndef TL_PROFILE_PROFILER_H
#define TL_PROFILE_PROFILER_H

#include "proto/profile/quantiles.h"
#include "proto/profile/tally.h"
#include "proto/profile/value_counts.h"
#include "proto/rows/typed.h"

/* What a profiler made of the latest tally. One serves any number of columns, in one thread. All
 * zeros is ready for use. */
typedef struct {
    tl_typed_column typed; /* the tally's cells, by the column's reading */
    tl_buffer reals, hashes;
} tl_profiler_scratch;

/* One end of a column's range. */
typedef struct {
    uint64_t row;
    double real;
    tl_scalar value; /* Its text is in `text`, and may be cut. */
    tl_buffer text;
} tl_range_end;

/* Set up the first four members in one of all zeros. Rows are numbered from 0 as they are added. */
typedef struct {
    tl_reading reading;
    bool exact; /* For a tap: it finds the range and sum, and empty text is distinct. */
    tl_value_counts distinct; /* of values and strays; each is tagged with a row that has it */
    tl_quantiles quantiles;   /* of the finite numbers, or of the times in seconds */

    uint64_t rows, nulls, empty, strays, values, zeros, negatives;
    long double total; /* of what `quantiles` was given */

    tl_range_end least, greatest;
    tl_sum sum;
} tl_profiler;

/* Adds the next batch of the column, as it was recorded. Returns 0 or -ENOMEM. */
int tl_profiler_add(tl_profiler *self, const tl_tally *tally, tl_profiler_scratch *scratch);

static inline double tl_profiler_mean(const tl_profiler *self)
{
    return (double)(self->total / self->quantiles.count);
}

void tl_profiler_free(tl_profiler *self);
void tl_profiler_scratch_free(tl_profiler_scratch *self);

#endif
