/* even_sample.h - a bounded sample of rows, spread evenly over however many come.
 *
 * Rows are taken in bursts of neighbours, so that a row which repeats the one before can be seen.
 * The rows are divided into equal strata, and the sample has one burst from each. When it would
 * grow too large, each two strata become one, which keeps one of their two bursts. A hash decides
 * which, so that the sample cannot fall into step with a rhythm in the data. The same rows give the
 * same sample, however they are divided into batches.
 *
 * The sample has every column that any of its rows had, and a row is NULL in those that it lacked.
 * A column that has had several types holds doubles if all were numbers, and otherwise text. */
#ifndef TL_PROFILE_EVEN_SAMPLE_H
#define TL_PROFILE_EVEN_SAMPLE_H

#include "proto/rows/builder.h"

enum {
    TL_SAMPLE_ROWS = 2048,
    TL_SAMPLE_BYTES = 4 << 20,
    TL_SAMPLE_ROW_BYTES = 256 << 10, /* a row with more text than this is left out */
};

typedef struct {
    uint64_t index;    /* among the rows that were offered */
    uint64_t position; /* among all the rows */
    size_t text_bytes;
} tl_sample_entry;

/* Set `most_bytes`, and leave the rest zero. */
typedef struct {
    size_t most_bytes;

    uint64_t offered;   /* the rows that it could choose from */
    uint64_t missed;    /* and those that it could not */
    uint64_t next;      /* the index of the next row that it wants */
    unsigned level;     /* a stratum has 2^level bursts */
    unsigned clearings; /* each makes the results of tl_even_sample_bind useless */
    bool failed;        /* for want of memory */

    tl_buffer fields;  /* tl_field */
    tl_buffer columns; /* tl_column_builder */
    tl_buffer entries; /* a tl_sample_entry for each row */
    size_t text_bytes;
    tl_arena names;

    tl_buffer awaited; /* tl_sample_entry: rows that were chosen before they were made */
    size_t arrived;    /* how many of those have come */
} tl_even_sample;

static inline size_t tl_even_sample_rows(const tl_even_sample *self)
{
    return self->entries.size / sizeof(tl_sample_entry);
}

static inline tl_schema tl_even_sample_schema(const tl_even_sample *self)
{
    return (tl_schema){(const tl_field *)self->fields.data, self->fields.size / sizeof(tl_field)};
}

/* About how much memory the rows take. */
size_t tl_even_sample_bytes(const tl_even_sample *self);

/* Gives the sample the columns that it lacks, and returns the place in it of each one of `schema`,
 * or -1 if there was no room. The result lies in `arena`, and is NULL for lack of memory. */
const int *tl_even_sample_bind(tl_even_sample *self, const tl_schema *schema, tl_arena *arena);

/* Lets the next rows go by and returns true, unless it wants one of them. */
static inline bool tl_even_sample_pass(tl_even_sample *self, uint64_t rows)
{
    bool unwanted = self->offered + rows <= self->next;
    self->offered += unwanted ? rows : 0;
    return unwanted;
}

/* Offers the next rows. `places` is from tl_even_sample_bind. */
void tl_even_sample_add(tl_even_sample *self, const tl_batch *batch, const int *places);

/* The same in two steps, for rows that are costly to make. The first adds to `picks` the number, as
 * a uint64_t, of each of the next `rows` that it wants. The second takes those, in any batches. */
void tl_even_sample_pick(tl_even_sample *self, uint64_t rows, tl_buffer *picks);
void tl_even_sample_add_picked(tl_even_sample *self, const tl_batch *batch, const int *places);

/* Gives the rows, valid until the sample next changes. Returns 0 or -ENOMEM. */
int tl_even_sample_view(tl_even_sample *self, tl_arena *arena, tl_batch *batch);

/* Frees the rows and columns. It may be used again, and then counts the earlier rows as missed. */
void tl_even_sample_clear(tl_even_sample *self);

#endif
