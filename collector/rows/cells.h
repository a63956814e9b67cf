/* cells.h - when two cells are the same.
 *
 * Columns of one type are compared exactly: the text 007 is not the text 7. Columns of different
 * types are compared by what they stand for: the text 007 is the integer 7 and the decimal 7.00.
 * NULL is the same as NULL and as nothing else. */
#ifndef TL_ROWS_CELLS_H
#define TL_ROWS_CELLS_H

#include "collector/rows/kept.h"
#include "proto/value/scalar.h"

static inline bool tl_fields_share_type(const tl_field *one, const tl_field *other)
{
    return one->type == other->type && one->scale == other->scale;
}

/* A hash of each cell, for comparing with a column of the type of `other`. Another `seed` gives
 * unrelated hashes. Returns 0 or -ENOMEM. */
int tl_cells_hash(const tl_column *column, size_t rows, const tl_field *other, uint64_t seed,
                  uint64_t *hashes);

/* The text of a cell, which lies in the column or in `scratch`. */
tl_value tl_cell_text(const tl_column *column, size_t row, tl_buffer *scratch);

/* The two things that are compared. */
enum { TL_BEFORE, TL_AFTER, TL_SIDES };

/* The columns that two taps both have, masked ones included, in the order of the later. */
typedef struct {
    size_t count;
    size_t *columns[TL_SIDES];
    tl_field *fields[TL_SIDES];
    bool *masked; /* on either side, so that only whether a cell is NULL can be compared */
} tl_shared_columns;

int tl_shared_columns_find(tl_shared_columns *self, const tl_kept *before, const tl_kept *after,
                           tl_arena *arena, tl_error *error);

/* Finds one of them by name, to match rows by. */
int tl_shared_columns_find_key(const tl_shared_columns *self, const char *name, size_t *index,
                               tl_error *error);

/* tl_cells_hash for the shared column at `index`, on one side. */
int tl_shared_columns_hash(const tl_shared_columns *self, int side, size_t index,
                           const tl_column *column, size_t rows, uint64_t *hashes);

#endif
