/* profile.h - what a path's rows are like, in a few hundred bytes for each column.
 *
 * A profile is the message Profile of tapline.proto, which says what each figure means. It has the
 * same form in a job, on the wire and in the store. profiler.h makes one. */
#ifndef TL_PROFILE_PROFILE_H
#define TL_PROFILE_PROFILE_H

#include "proto/base/arena.h"
#include "proto/tapline.pb-c.h"

typedef Tapline__Profile tl_profile;
typedef Tapline__ColumnProfile tl_column_profile;

/* A column has all of its quantiles or none, and the same goes for its lengths and its traits. */
enum { TL_QUANTILES = 11, TL_MEDIAN = 5 };
static const double tl_quantile_ranks[TL_QUANTILES] = {0,    0.01, 0.05, 0.1,  0.25, 0.5,
                                                       0.75, 0.9,  0.95, 0.99, 1};

#define TL_TRAIT(NAME) TAPLINE__COLUMN_PROFILE__TRAIT__##NAME

enum {
    TL_TRAITS = TL_TRAIT(NUMERAL) + 1,
    TL_SHAPES_MAX = 12,
    TL_SHAPE_SIZE = 16, /* bytes of the longest shape, which ends in `~` if it was cut */
    TL_GROUPS_MAX = 48, /* of a column that has `all_groups` */
    TL_SOME_GROUPS = 8, /* of any other */
    TL_LABEL_SIZE = 32, /* bytes of the longest label */
    TL_SKETCH_SIZE = 64,
    TL_READING_NAME_SIZE = 64,
};

/* The cells that are not NULL, empty or strays. */
static inline uint64_t tl_column_profile_values(const tl_column_profile *self)
{
    return self->rows - self->nulls - self->empty - self->strays;
}

/* Checks a profile that came from outside: that its lists have their sizes, its counts fit in its
 * rows, and its numbers are finite. The other functions rely on that. Returns 0 or -EBADMSG. */
int tl_profile_check(const tl_profile *self, tl_error *error);

/* Returns the profile of all the rows of one or more others, or NULL for lack of memory. Columns
 * are matched by name. The result lives in `arena`, and may point into the parts. */
tl_profile *tl_profile_merge(tl_profile *const *parts, size_t count, tl_arena *arena);

/* Leaves a column with only its name and its count of NULLs. */
void tl_column_profile_mask(tl_column_profile *self);

#endif
