/* example_rows.h - turns the rows that a profile points to into a message. */
#ifndef TL_PROFILE_EXAMPLE_ROWS_H
#define TL_PROFILE_EXAMPLE_ROWS_H

#include "agent/lib/profile/even_sample.h"
#include "proto/profile/sample.h"

enum { TL_MOST_EXAMPLE_ROWS = 100 };

/* `shown` is the sample after masks and secrets. If there are too many examples, each column keeps
 * its most telling ones. The result lies in `arena`, and is NULL for lack of memory. */
Tapline__Examples *tl_example_rows(const tl_even_sample *sample, const tl_sampled_rows *shown,
                                   const tl_examples *examples, tl_arena *arena);

#endif
