/* extent.h - a column's nulls, range and sum, gathered a batch at a time. */
#ifndef TL_ANSWERS_PROFILE_EXTENT_H
#define TL_ANSWERS_PROFILE_EXTENT_H

#include "proto/rows/batch.h"

/* A profile keeps this much of a long value. */
#define TL_EXTENT_TEXT_MAX ((size_t)256)

typedef struct {
    tl_value value; /* its text is in `text` */
    tl_buffer text;
    double number;
} tl_extent_end;

/* All zeros has seen nothing. Empty text is counted, and is no part of the range. */
typedef struct {
    uint64_t nulls, empty;
    uint64_t values;  /* the other cells */
    uint64_t numbers; /* how many came before the first that is not one */
    long double sum;
    tl_extent_end least, greatest;               /* in their type's order */
    tl_extent_end least_number, greatest_number; /* of text that holds numbers */
} tl_extent;

/* Returns 0 or -ENOMEM. */
int tl_extent_add(tl_extent *self, const tl_column *column, size_t rows);

static inline bool tl_extent_is_numeric(const tl_extent *self)
{
    return self->values > 0 && self->numbers == self->values;
}

/* Adds the text of both ends. False if there are no values. */
bool tl_extent_range(const tl_extent *self, const tl_field *field, tl_buffer *least,
                     tl_buffer *greatest);

void tl_extent_free(tl_extent *self);

#endif
