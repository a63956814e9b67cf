/* kept.h - the rows that a tap kept on a path, and the reasons why some may be missing. */
#ifndef TL_ROWS_KEPT_H
#define TL_ROWS_KEPT_H

#include "collector/rows/rowset.h"

typedef struct {
    tl_row_source source; /* its tap is 0 if there is none, and then so is all the rest */
    tl_rowset rowset;
    const bool *masked; /* for each of the rowset's columns */

    const char *filter;     /* or NULL */
    int64_t every;          /* a sample of one row in so many; 0 for none */
    double share;           /* a sample of this share; 0 for none */
    const char *sample_key; /* which chose that share; NULL if chance did */
    bool capped;            /* --max-rows left rows out */
    bool gaps;     /* rows were lost, have expired, or passed while the tap was not there */
    bool narrowed; /* --columns chose the columns */
    bool pruned;   /* its rows have gone, so tl_kept_open takes it for no tap */

    tl_arena arena;
} tl_kept;

/* Opens the tap of this rank, where 0 is the one that kept most. Close it even after a failure. */
int tl_kept_open(tl_kept *self, tl_store *store, int64_t run, const tl_path_name *path, size_t rank,
                 tl_error *error);

/* The same for one tap that has met the path, or for its last rows. */
int tl_kept_open_source(tl_kept *self, tl_store *store, const tl_row_source *source,
                        tl_error *error);

/* The tap of rank 0, or 0. */
int64_t tl_kept_best_tap(tl_store *store, const tl_row_source *source);

void tl_kept_close(tl_kept *self);

static inline bool tl_kept_is_whole(const tl_kept *self)
{
    return !self->filter && !self->every && self->share == 0 && !self->capped && !self->gaps;
}

bool tl_kept_share_filter(const tl_kept *one, const tl_kept *other);

/* Whether two taps would keep the same rows of the same data. A cap and every Nth row go by
 * position, so they do that only if the rows come `in_same_order`. */
bool tl_kept_are_alike(const tl_kept *one, const tl_kept *other, bool in_same_order);

/* Adds `filtered (amount > 5), sampled (5% by id)` and so on; nothing if it is whole. */
void tl_kept_describe(const tl_kept *self, tl_buffer *out);

#endif
