/* profile.h - what each column of a tap is like: nulls, distinct values, range, commonest values.
 *
 * Memory is bounded whatever the number of rows. */
#ifndef TL_ANSWERS_PROFILE_H
#define TL_ANSWERS_PROFILE_H

#include "collector/rows/kept.h"
#include "collector/rows/table.h"

enum {
    TL_PROFILE_RUN,
    TL_PROFILE_TASK,
    TL_PROFILE_PATH,
    TL_PROFILE_COLUMN,
    TL_PROFILE_TYPE,
    TL_PROFILE_KEPT, /* rows that the tap has */
    TL_PROFILE_ROWS, /* those of them that were read, which all that follows is about */
    TL_PROFILE_NULLS,
    TL_PROFILE_MASKED, /* then the rest are NULL */
    TL_PROFILE_EMPTY,  /* cells of empty text */
    TL_PROFILE_DISTINCT,
    TL_PROFILE_APPROXIMATE, /* that is an estimate, and the commonest counts are lower bounds */
    TL_PROFILE_LEAST,       /* as text; in the order of numbers if there is a sum */
    TL_PROFILE_GREATEST,
    TL_PROFILE_SUM,       /* in floating point; NULL unless all that is not empty is a number */
    TL_PROFILE_COMMONEST, /* up to three values that repeat */
    TL_PROFILE_COUNTS,    /* how often each does */
    TL_PROFILE_FIELDS
};
extern const tl_schema tl_profile_schema;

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

static inline double tl_profile_share(const tl_value *profile, int64_t rows)
{
    return (double)rows / (double)profile[TL_PROFILE_ROWS].integer;
}

/* These put a part of a profile into words. `values` is the start of its list of the commonest. */
void tl_profile_distinct_words(const tl_value *profile, tl_buffer *out);
void tl_profile_range_words(const tl_value *profile, tl_buffer *out);
void tl_profile_commonest_words(const tl_value *profile, tl_span values, tl_buffer *out);

#endif
