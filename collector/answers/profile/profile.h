/* profile.h - what each column of a path is like: nulls, distinct values, range, commonest values.
 *
 * The figures come from the profile that the job made, or from a tap's rows in bounded memory. */
#ifndef TL_ANSWERS_PROFILE_H
#define TL_ANSWERS_PROFILE_H

#include "collector/rows/kept.h"
#include "collector/rows/table.h"
#include "collector/store/profiles.h"

enum {
    TL_PROFILE_RUN,
    TL_PROFILE_TASK,
    TL_PROFILE_PATH,
    TL_PROFILE_COLUMN,
    TL_PROFILE_TYPE,
    TL_PROFILE_KEPT, /* rows that the tap has; NULL in a job's profile */
    TL_PROFILE_ROWS, /* the rows that were read, which all that follows is about */
    TL_PROFILE_NULLS,
    TL_PROFILE_MASKED, /* then the rest are NULL, up to TL_PROFILE_SENT */
    TL_PROFILE_EMPTY,  /* cells of empty text */
    TL_PROFILE_DISTINCT,
    TL_PROFILE_APPROXIMATE, /* that is an estimate, and the commonest counts are lower bounds */
    TL_PROFILE_LEAST,       /* as text; a job's profile has them rounded, and none for words */
    TL_PROFILE_GREATEST,
    TL_PROFILE_SUM,       /* of a tap's numbers */
    TL_PROFILE_COMMONEST, /* up to three values that repeat */
    TL_PROFILE_COUNTS,    /* how often each does */
    TL_PROFILE_READING,   /* the type, or for text the name of its reading */
    TL_PROFILE_STRAYS,
    TL_PROFILE_MEAN,      /* of numbers */
    TL_PROFILE_QUARTILES, /* of numbers and times; estimates in a large tap */
    TL_PROFILE_EXACT_SUM, /* as text with every digit; NULL if the sum is not exact */
    TL_PROFILE_SENT,      /* the rows that a job's profile stands for; NULL for a tap */
    TL_PROFILE_FIELDS
};
extern const tl_schema tl_profile_schema;

enum { TL_PROFILE_LISTED = 3 }; /* of the commonest values */

/* The texts of a row, as it is being made. */
typedef struct {
    tl_buffer least, greatest, commonest, counts, quartiles, exact_sum;
} tl_profile_texts;

void tl_profile_list_quartiles(tl_type type, const double *quantiles, tl_profile_texts *texts);

/* Puts the texts into a row, adds it to the table, and frees them. */
void tl_profile_add_row(tl_table *table, tl_value *row, tl_profile_texts *texts);

/* Is shown each batch of the rows, with all their columns. */
typedef struct tl_batch_sink {
    int (*add)(struct tl_batch_sink *self, const tl_batch *batch, tl_error *error);
} tl_batch_sink;

/* Adds a row for each column to a table, having read every row. `also` may be NULL. */
int tl_profile_read(tl_store *store, const tl_kept *kept, tl_batch_sink *also, tl_table *table,
                    tl_error *error);

/* The same for only the first `width` columns, and at a cost that does not grow with the tap: from
 * about TL_PROFILE_SAMPLE rows, spread from its start to its end. */
enum { TL_PROFILE_SAMPLE = 10000 };
int tl_profile_sample(tl_store *store, const tl_kept *kept, size_t width, tl_table *table,
                      tl_error *error);

/* Adds a row for each of the first `width` columns of the profile that a job made. */
void tl_profile_list(int64_t run, const tl_path_profile *path, size_t width, tl_table *table);

static inline bool tl_profile_is_of_tap(const tl_value *profile)
{
    return profile[TL_PROFILE_SENT].null;
}

/* Whether only some of the rows were read, so that the figures are estimates. */
static inline bool tl_profile_is_of_sample(const tl_value *profile)
{
    return profile[TL_PROFILE_ROWS].integer <
           profile[tl_profile_is_of_tap(profile) ? TL_PROFILE_KEPT : TL_PROFILE_SENT].integer;
}

static inline double tl_profile_share(const tl_value *profile, int64_t rows)
{
    return (double)rows / (double)profile[TL_PROFILE_ROWS].integer;
}

/* These put a part of a profile into words. `values` is the start of its list of the commonest. */
void tl_profile_share_words(const tl_value *profile, int64_t rows, tl_buffer *out);
void tl_profile_distinct_words(const tl_value *profile, tl_buffer *out);
void tl_profile_range_words(const tl_value *profile, tl_buffer *out);
void tl_profile_commonest_words(const tl_value *profile, tl_span values, tl_buffer *out);

#endif
