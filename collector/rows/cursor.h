/* cursor.h - reading a rowset, a block at a time.
 *
 * Only the columns that are needed are fetched, and no block that lies before the offset or whose
 * ranges rule out the filter. No transaction is open between calls, so a caller may wait as long as
 * it likes. A cursor is for one thread, as its store is. */
#ifndef TL_ROWS_CURSOR_H
#define TL_ROWS_CURSOR_H

#include "collector/rows/readings.h"
#include "collector/rows/stored_block.h"

typedef struct tl_cursor tl_cursor;

/* All zeros is every column of every row. */
typedef struct {
    const size_t *columns; /* indexes in the rowset's schema; NULL for all */
    size_t column_count;
    const char *where; /* may read any column */
    uint64_t offset;   /* both count the rows that match */
    uint64_t limit;
    bool limited;
    bool positions;
    bool typed;    /* give each column by its reading, and not as it was recorded */
    bool recorded; /* with `typed`, give it in both ways */
    bool
        numbers; /* in place of `typed`: only numbers that are quicker to give so, block by block */
    const tl_bound
        *bound; /* may be set in place of `where`, to skip the blocks that it rules out */
    tl_stored_block *reader; /* for cursors that take turns with one; NULL for its own */
} tl_row_query;

/* Valid until the cursor's next call. */
typedef struct {
    tl_batch batch;
    const int64_t *positions; /* if asked for: each row's, on its opening of the path, from 0 */
    const uint32_t *places;   /* each row's in its block */

    /* For each column of a typed query: a bit for each stray, or NULL if there is none; and the
     * column as it was recorded, if it has strays or the query asks for that. */
    const uint8_t *const *strays;
    const tl_column *recorded;
} tl_rows;

/* The store and the rowset must outlive it. */
int tl_cursor_open(tl_store *store, const tl_rowset *rowset, const tl_row_query *query,
                   tl_cursor **cursor, tl_error *error);
void tl_cursor_close(tl_cursor *self);

/* The columns that it gives. */
const tl_schema *tl_cursor_schema(const tl_cursor *self);

/* Gives the next rows that match; none only at the end. */
int tl_cursor_next(tl_cursor *self, tl_rows *rows, tl_error *error);

/* Gives the rows of one block that match, which may be none. This lets several cursors share out
 * the blocks of a query, unless tl_row_query_is_sequential: then one must read them in order. */
int tl_cursor_read(tl_cursor *self, size_t block, tl_rows *rows, tl_error *error);

/* Gives the rows of one block that `chosen` lists in rising order, whatever the query's filter. */
int tl_cursor_pick(tl_cursor *self, size_t block, const uint32_t *chosen, size_t count,
                   tl_rows *rows, tl_error *error);

/* ---- A column at a time, for a caller that learns only as it goes which it needs ----
 *
 * These leave a read transaction open, until tl_cursor_pause. What they give stays valid until
 * other rows are held. Columns are the rowset's, whatever the query chose. */

typedef struct {
    tl_column typed;       /* by its reading */
    const uint8_t *strays; /* a bit for each; NULL if there is none */
    tl_column recorded;    /* numbers with no stray may be `typed` again, unless the query asks */
} tl_cursor_cells;

/* Takes in hand the rows of a block that `chosen` lists in rising order, or all if that is NULL.
 * Nothing is decoded until it is asked for. Pause before moving to another block. */
void tl_cursor_hold(tl_cursor *self, size_t block, const uint32_t *chosen, size_t count);

int tl_cursor_column(tl_cursor *self, size_t column, tl_cursor_cells *cells, tl_error *error);
int tl_cursor_positions(tl_cursor *self, const int64_t **positions, tl_error *error);

/* Finds whether the block's ranges show that no row is within the bound. */
int tl_cursor_rules_out(tl_cursor *self, const tl_bound *bound, bool *ruled_out, tl_error *error);

void tl_cursor_pause(tl_cursor *self);

/* The bytes that its decoded columns take. */
size_t tl_cursor_memory(const tl_cursor *self);

static inline bool tl_row_query_is_sequential(const tl_row_query *self)
{
    return self->where && (self->offset || self->limited);
}

#endif
