/* tapped.h - the rows behind one SQL table: those of any number of taps, each row once. */
#ifndef TL_SQL_TAPPED_H
#define TL_SQL_TAPPED_H

#include "collector/rows/readings.h"
#include "collector/rows/stored_block.h"
#include "collector/sql/order.h"

typedef struct {
    const char *name;     /* as it was recorded */
    const char *sql_name; /* different from every other in more than case */
    unsigned types;       /* a bit for each tl_type that it has been recorded as */
    tl_sql_order order;

    /* What queries have met in it so far. */
    bool was_read;
    int places;       /* the most that it has in any run */
    bool was_rounded; /* a decimal had more digits than a real holds */
} tl_tapped_column;

typedef struct {
    tl_row_source source;
    tl_rowset rowset;
    int *columns; /* for each of the table's first `known` columns, which of the rowset's, or -1 */
    size_t known;
    bool *shares; /* for each of the rowset's columns, whether it has its run's reading yet */
    bool was_read;
} tl_tapped_part;

typedef struct tl_tapped_block {
    tl_tapped_part *part;
    size_t index; /* in the part's rowset */
    int64_t opening, rows_in_earlier_openings;
    const uint32_t *chosen; /* the rows that no earlier part has; NULL for all */
    size_t count;

    /* Only where a run has several taps on the path. */
    int64_t first_position, last_position;
    const struct tl_tapped_block *siblings; /* every tap's blocks of the same opening */
    size_t sibling_count;
} tl_tapped_block;

/* The columns that follow a table's own. */
enum { TL_RUN_COLUMN, TL_ROW_COLUMN, TL_STRAYS_COLUMN, TL_ADDED_COLUMNS };

/* Set `reader.store`, and any overrides, in one of all zeros. */
typedef struct {
    tl_stored_block reader;
    tl_overrides overrides;
    const char *name;
    tl_tapped_column *columns; /* then the added ones, which `width` leaves out */
    size_t width;
    tl_tapped_part *parts;
    size_t part_count;
    tl_tapped_block *blocks; /* in the order of their runs */
    size_t block_count;
    uint64_t rows;
    size_t memory;        /* taken by decoded rows, and by indexes of them */
    bool ignores_repeats; /* its only query gives the same answer if repeated rows are left out */

    int64_t store_version;
    tl_buffer column_list, block_list;
    tl_arena names, arena;
} tl_tapped;

static inline size_t tl_tapped_run_column(const tl_tapped *self)
{
    return self->width + TL_RUN_COLUMN;
}

static inline size_t tl_tapped_row_column(const tl_tapped *self)
{
    return self->width + TL_ROW_COLUMN;
}

/* Which of a part's columns one of the table's is, or -1. */
static inline int tl_tapped_own_column(const tl_tapped_part *part, size_t column)
{
    return column < part->known ? part->columns[column] : -1;
}

/* Where a column is in a block, or -1 if the block lacks it. */
static inline int tl_tapped_place(const tl_tapped_block *block, size_t column)
{
    const tl_tapped_part *part = block->part;
    int own = tl_tapped_own_column(part, column);
    return own < 0 ? -1 : tl_rowset_place(&part->rowset, block->index, (size_t)own);
}

/* Opens `reader` on a block. The caller closes it, even after a failure. */
static inline int tl_tapped_fetch(tl_tapped *self, const tl_tapped_block *block, tl_error *error)
{
    return tl_stored_block_open(&self->reader, &block->part->rowset, block->index, error);
}

#endif
