/* rowset.h - the rows that one tap kept on a path, or a path's last rows, as one table.
 *
 * The rows lie in blocks that came from any number of processes and loop passes, under any number
 * of versions of the path's columns. A rowset lists the blocks there were when it was opened, in
 * the order that they passed, and joins the columns by name. It never changes, so threads can
 * share one. cursor.h reads it. */
#ifndef TL_ROWS_ROWSET_H
#define TL_ROWS_ROWSET_H

#include <pthread.h>

#include "collector/store/store.h"
#include "proto/base/arena.h"
#include "proto/rows/batch.h"
#include "proto/value/reading.h"
#include "proto/wire/path_match.h"

typedef struct {
    int64_t run;
    tl_path_name path; /* every opening of it */
    int64_t tap;       /* 0 for the path's last rows */
    int64_t opening;   /* to have just one of the openings, its id; otherwise 0 */
} tl_row_source;

/* The openings of a source's path, for a statement whose first values are TL_SOURCE_VALUES. Those
 * are four: ?4 is the tap, or NULL. Thousands of tasks may have a path of this name, and this task
 * may have had thousands of passes without it, so the search is narrowed from both sides. */
#define TL_NAMESAKES " FROM paths WHERE id_string = ?3 AND run = ?1"
#define TL_SOURCE_PATHS                                                                            \
    "(SELECT id" TL_NAMESAKES " AND task IN (SELECT id FROM tasks WHERE run = ?1"                  \
    " AND package_path = ?2 AND id BETWEEN (SELECT min(task)" TL_NAMESAKES ")"                     \
    " AND (SELECT max(task)" TL_NAMESAKES ")))"
#define TL_SOURCE_VALUES(source)                                                                   \
    tl_sql_int((source)->run), tl_sql_text((source)->path.package_path),                           \
        tl_sql_text((source)->path.id_string), tl_sql_int_or_null((source)->tap)

typedef struct {
    int64_t schema; /* its id in the store */
    size_t width;
    const int *columns; /* the place of each of the rowset's first `known` columns */
    size_t known;
} tl_rowset_version;

typedef struct {
    int64_t id;
    int64_t clock;
    uint64_t rows_before;
    uint32_t rows;
    uint32_t version;
    int64_t opening;
} tl_rowset_block;

typedef struct {
    tl_as as;
    bool known;
    tl_reading reading;
} tl_rowset_column;

/* What readings.h has learnt so far, which a rowset shares with its parts. */
typedef struct {
    pthread_mutex_t lock;
    const tl_rowset_block *blocks;
    size_t block_count;
    tl_rowset_column columns[];
} tl_rowset_readings;

typedef struct {
    /* Every column that any version has, in the order that they first appeared. A row is NULL in
     * those that its version lacks. A column whose type differs between versions is TEXT. With no
     * rows, these are the columns that rows would have had. */
    tl_schema schema;
    uint64_t rows;
    const tl_rowset_block *blocks;
    size_t block_count;
    const tl_rowset_version *versions;
    tl_rowset_readings *readings;

    tl_buffer field_list, block_list, version_list;
    tl_arena arena;
} tl_rowset;

int tl_rowset_open(tl_rowset *self, tl_store *store, const tl_row_source *source, tl_error *error);

/* Where a column is in a block, or below 0 if the block lacks it or has it untyped. */
static inline int tl_rowset_place(const tl_rowset *self, size_t block, size_t column)
{
    const tl_rowset_version *version = &self->versions[self->blocks[block].version];
    return column < version->known ? version->columns[column] : -1;
}

/* The block that has the row of this number, which counts from 0. */
size_t tl_rowset_block_of(const tl_rowset *self, uint64_t row);

/* Some of its blocks, for as long as it is open. The part is not to be closed. */
static inline tl_rowset tl_rowset_part(const tl_rowset *self, size_t first, size_t count)
{
    tl_rowset part = {self->schema, 0, self->blocks + first, count, self->versions, self->readings};
    for (size_t i = 0; i < count; i++)
        part.rows += part.blocks[i].rows;
    return part;
}

/* Accepts all zeros, and one that failed to open. */
void tl_rowset_close(tl_rowset *self);

/* Reads one version of a path's columns into `arena`. In a damaged store, their types may not be
 * valid. Returns false if it could not read them all. */
bool tl_stored_schema_read(tl_store *store, int64_t id, tl_arena *arena, tl_schema *schema);

#endif
