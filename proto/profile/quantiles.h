/* quantiles.h - the quantiles of a stream of numbers, in bounded memory.
 *
 * They are exact up to `most` numbers. After that they come from an even sample of at least half as
 * many, but for the least and the greatest. */
#ifndef TL_PROFILE_QUANTILES_H
#define TL_PROFILE_QUANTILES_H

#include "proto/profile/profile.h"
#include "proto/value/value.h"

/* Set `most`, which is even, in one of all zeros. */
typedef struct {
    size_t most;
    uint64_t count;
    double least, greatest;
    tl_buffer sample; /* of doubles */
    unsigned halvings;
    uint64_t due; /* the count at which the next number is kept */
    uint64_t random;
} tl_quantiles;

/* The slow half of tl_quantiles_add. */
void tl_quantiles_keep(tl_quantiles *self, double number);

/* Adds a finite number this many times. A lack of memory shows in `sample.failed`. */
static inline void tl_quantiles_add(tl_quantiles *self, double number, uint64_t times)
{
    if (!self->count || number < self->least)
        self->least = number;
    if (!self->count || number > self->greatest)
        self->greatest = number;
    self->count += times;
    if (self->count > self->due)
        tl_quantiles_keep(self, number);
}

/* Gives the number at each of tl_quantile_ranks. Something must have been added. */
void tl_quantiles_get(tl_quantiles *self, double quantiles[TL_QUANTILES]);

/* Rounds a column's quantiles and mean as tapline.proto says, so that none is somebody's value. */
void tl_quantiles_round(tl_column_profile *column);

/* Adds a quantile's text: a number, or the date or time that so many seconds are. */
void tl_quantile_print(tl_type type, double quantile, tl_buffer *out);

#endif
