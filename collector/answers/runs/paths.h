/* paths.h - a run's paths, with their columns and row counts. */
#ifndef TL_ANSWERS_RUNS_PATHS_H
#define TL_ANSWERS_RUNS_PATHS_H

#include "collector/rows/table.h"
#include "proto/wire/path_match.h"

enum {
    TL_PATH_PACKAGE_PATH,
    TL_PATH_ID_STRING,
    TL_PATH_SOURCE,
    TL_PATH_DESTINATION,
    TL_PATH_ROWS, /* of all its openings together; see tl_count_value */
    TL_PATH_COLUMNS,
    TL_PATH_TYPES,
    TL_PATH_MASKED,
    TL_PATH_LAST_ROWS, /* how many the store has */
    TL_PATH_FIELDS
};
extern const tl_schema tl_path_schema;

enum { TL_UNKNOWN_COUNT = -1 }; /* rows passed that nobody could count, as in a LazyFrame */

/* An unknown count is NULL. In the table that tl_paths_read fills, it keeps its integer too. */
static inline tl_value tl_count_value(int64_t rows)
{
    return (tl_value){.integer = rows, .null = rows == TL_UNKNOWN_COUNT};
}

/* Of a row of that schema. */
static inline tl_path_name tl_path_name_of(const tl_value *path)
{
    return (tl_path_name){.package_path = path[TL_PATH_PACKAGE_PATH].text.data,
                          .id_string = path[TL_PATH_ID_STRING].text.data,
                          .source = path[TL_PATH_SOURCE].text.data};
}

/* Adds the run's paths to a table, in the order that they were opened: `limit` at most. */
void tl_paths_read(tl_store *store, int64_t run, int64_t limit, tl_table *table);

/* Adds a path of a package that has not run. `columns` has no fields if they are not known. */
void tl_paths_add(tl_table *table, const tl_path_name *name, const tl_schema *columns);

/* A path's own columns, as they last were; no fields if they are not known yet. */
int tl_path_columns(tl_store *store, int64_t run, const tl_path_name *path, tl_arena *arena,
                    tl_schema *columns, tl_error *error);

#endif
