/* cells.h - comparing the cells of two taps.
 *
 * Each side's column has its own reading, and two cells are the same if their values are. Where the
 * readings cannot be compared, such as numbers with codes, both sides are compared as text. So are
 * strays. NULL is the same as NULL and as nothing else. */
#ifndef TL_ROWS_CELLS_H
#define TL_ROWS_CELLS_H

#include "collector/rows/kept.h"
#include "collector/rows/readings.h"

static inline bool tl_fields_share_type(const tl_field *one, const tl_field *other)
{
    return one->type == other->type && one->scale == other->scale;
}

/* The text of a cell, which lies in the column or in `scratch`. */
tl_value tl_cell_text(const tl_column *column, size_t row, tl_buffer *scratch);

/* The hash of each cell of a recorded column: of its value, or of its text if it is a stray.
 * Returns 0 or -ENOMEM. */
int tl_cells_hash(const tl_column *recorded, size_t rows, const tl_reading *reading, uint64_t seed,
                  uint64_t *hashes);

/* The two things that are compared. */
enum { TL_BEFORE, TL_AFTER, TL_SIDES };

typedef struct {
    tl_reading own[TL_SIDES];
    tl_reading used[TL_SIDES]; /* those, or else text */

    /* Sums of the hashes that tl_shared_columns_hash has made of text that is read as values. */
    uint64_t value_sums[TL_SIDES], text_sums[TL_SIDES];
} tl_shared_reading;

/* The columns that two taps both have, masked ones included, in the order of the later. */
typedef struct {
    const tl_kept *kept[TL_SIDES];
    size_t count;
    size_t *columns[TL_SIDES];
    tl_field *fields[TL_SIDES];
    bool *masked; /* on either side, so that only whether a cell is NULL can be compared */
    tl_shared_reading *readings;
} tl_shared_columns;

/* Each column is compared as text until tl_shared_columns_read has been called for it. */
int tl_shared_columns_find(tl_shared_columns *self, const tl_kept *before, const tl_kept *after,
                           tl_arena *arena, tl_error *error);

/* Finds the readings of one column, or of all. That may take a pass over both taps. */
int tl_shared_columns_read(tl_shared_columns *self, tl_store *store, size_t index, tl_error *error);
int tl_shared_columns_read_all(tl_shared_columns *self, tl_store *store, tl_error *error);

/* Finds one of them by name, to match rows by. */
int tl_shared_columns_find_key(const tl_shared_columns *self, const char *name, size_t *index,
                               tl_error *error);

/* tl_cells_hash for the shared column at `index`, on one side. Each side may have a thread. */
int tl_shared_columns_hash(const tl_shared_columns *self, int side, size_t index,
                           const tl_column *column, size_t rows, uint64_t *hashes);

/* Whether the cells that were hashed have the same values on both sides, but not the same text. */
static inline bool tl_shared_reading_is_respelled(const tl_shared_reading *self)
{
    return self->value_sums[TL_BEFORE] == self->value_sums[TL_AFTER] &&
           self->text_sums[TL_BEFORE] != self->text_sums[TL_AFTER];
}

/* Adds a line for each thing that the user should know about how the columns were compared. */
void tl_shared_columns_note(const tl_shared_columns *self, tl_buffer *notes);

#endif
