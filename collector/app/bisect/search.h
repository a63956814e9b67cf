/* search.h - finds a set of rows that fails, and from which no row can be left out.
 *
 * One bad row among N takes about log2(N) tries, which get N rows in all. Each row of a larger set
 * takes about as many tries again. */
#ifndef TL_BISECT_SEARCH_H
#define TL_BISECT_SEARCH_H

#include "proto/base/buffer.h"

/* The rows from `first` up to `end`, and then those that are listed, in rising order. */
typedef struct {
    size_t first, end;
    const size_t *listed;
    size_t listed_count;
} tl_row_choice;

static inline size_t tl_row_choice_count(const tl_row_choice *self)
{
    return self->end - self->first + self->listed_count;
}

static inline size_t tl_row_choice_at(const tl_row_choice *self, size_t index)
{
    size_t run = self->end - self->first;
    return index < run ? self->first + index : self->listed[index - run];
}

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    /* Returns 1 if the rows fail, 0 if they do not, or a negative errno to end the search. */
    int (*fails)(void *context, const tl_row_choice *rows);
    void *context;
    tl_row_choice best; /* the smallest set that is known to fail, which at first is every row */

    tl_buffer best_list, needed;
} tl_bisection;

/* No rows at all must not fail. Returns 0, -ENOMEM or the failure of a try. */
int tl_bisection_run(tl_bisection *self);

void tl_bisection_free(tl_bisection *self);

#endif
