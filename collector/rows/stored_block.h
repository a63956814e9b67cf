/* stored_block.h - one block in the store, of which only the columns asked for are fetched.
 *
 * While it is open it holds a read transaction, which keeps the collector from shrinking its log:
 * close it before anything that can wait. */
#ifndef TL_ROWS_STORED_BLOCK_H
#define TL_ROWS_STORED_BLOCK_H

#include "collector/rows/rowset.h"
#include "proto/expr/expr.h"
#include "proto/rows/block.h"

/* Set `store` in one of all zeros. It can then open one block after another. */
typedef struct {
    tl_store *store;
    int64_t id;
    size_t rows;
    size_t width; /* without the positions */
    int64_t first_position;
    bool positioned; /* column `width` holds each row's position */

    sqlite3_stmt *row;
    sqlite3_blob *blob;
    tl_block_codec *codec;
    tl_buffer directory, bytes;
} tl_stored_block;

/* Returns -ENOENT if the block has been removed since the rowset was opened. */
int tl_stored_block_open(tl_stored_block *self, const tl_rowset *rowset, size_t index,
                         tl_error *error);

static inline tl_block_column tl_stored_block_column(const tl_stored_block *self, size_t place)
{
    return tl_block_column_at(tl_buffer_span(&self->directory), place);
}

/* Decodes the rows that `chosen` lists in rising order, or all if that is NULL. */
int tl_stored_block_read(tl_stored_block *self, size_t place, const uint32_t *chosen, size_t count,
                         tl_column_builder *out, tl_error *error);

/* The same through tl_block_decode_as. Returns 1 if that had a way, and 0 if not. */
int tl_stored_block_read_as(tl_stored_block *self, size_t place, const tl_reading *reading,
                            const uint32_t *chosen, size_t count, tl_column_builder *out,
                            tl_error *error);

/* The same for the rows' positions on their opening of the path, as integers. */
int tl_stored_block_positions(tl_stored_block *self, const uint32_t *chosen, size_t count,
                              tl_column_builder *out, tl_error *error);

/* Adds a column's text to the evidence for its reading. */
int tl_stored_block_survey(tl_stored_block *self, size_t place, tl_evidence *evidence,
                           tl_error *error);

/* Both accept one that failed to open. */
void tl_stored_block_close(tl_stored_block *self);
void tl_stored_block_free(tl_stored_block *self);

/* Returns whether a block's ranges show that none of its rows is within the bound. It is false
 * whenever it cannot be sure. `column` is that of the bound, in a block of `rows` rows. */
bool tl_bound_rules_out(const tl_bound *self, const tl_block_column *column, size_t rows);

#endif
