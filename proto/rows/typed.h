/* typed.h - proto/value's readings, order, hashes and sums, a column at a time. */
#ifndef TL_ROWS_TYPED_H
#define TL_ROWS_TYPED_H

#include "proto/rows/builder.h"
#include "proto/value/reading.h"
#include "proto/value/scalar.h"

/* The column is TEXT. */
void tl_evidence_add_column(tl_evidence *self, const tl_column *column, size_t rows);

/* Whether each cell of a TEXT column is valid UTF-8. */
bool tl_column_is_utf8(const tl_column *self, size_t rows);

/* DATE if every cell is like 2026-01-31, TIMESTAMP if every one is like 2026-01-31 23:59:59, and
 * otherwise TEXT. The column is TEXT, and has some rows but no NULLs. */
tl_type tl_column_plain_moments(const tl_column *self, size_t rows);

/* The reading of a column that was recorded with a type of its own. */
static inline tl_reading tl_reading_of_type(tl_type type, int scale)
{
    return (tl_reading){.type = type, .scale = scale};
}

/* All zeros is ready for use, and it can be used again and again. */
typedef struct {
    tl_column column;      /* of the reading's type, and NULL in each stray and blank */
    const uint8_t *strays; /* a set bit for each stray; NULL if there is none */

    tl_column_builder values;
    tl_buffer stray_bits;
} tl_typed_column;

/* Gives a column its reading. One that has the reading's type already is not copied, so the result
 * may point into it. Any column can be read as text. Returns 0 or -ENOMEM. */
int tl_typed_column_read(tl_typed_column *self, const tl_column *recorded, size_t rows,
                         const tl_reading *reading);
void tl_typed_column_free(tl_typed_column *self);

static inline tl_scalar tl_column_scalar(const tl_column *self, size_t row)
{
    return (tl_scalar){self->type, self->scale, tl_column_value(self, row)};
}

/* tl_scalar_hash and tl_scalar_real of each row, but quicker. */
void tl_column_hash(const tl_column *self, size_t rows, uint64_t seed, uint64_t *hashes);
void tl_column_reals(const tl_column *self, size_t rows, double *reals);

#endif
