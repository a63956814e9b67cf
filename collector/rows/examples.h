/* examples.h - the example rows of a run that went wrong. They show a column's strays, its rare
 * shapes of text, and its NULL, empty and zero cells. */
#ifndef TL_ROWS_EXAMPLES_H
#define TL_ROWS_EXAMPLES_H

#include "collector/store/store.h"
#include "proto/rows/schema.h"
#include "proto/wire/path_match.h"

typedef struct {
    uint64_t position;     /* from 0, among the rows that one process gave the path */
    const tl_value *cells; /* one for each column */
} tl_example_row;

typedef struct {
    tl_schema schema; /* every column is TEXT */
    tl_example_row *rows;
    size_t count;
} tl_example_list;

/* Reads into `arena` at most `most` examples of one column of a path, or of any if `column` is
 * NULL. The most telling come first. There may be none. */
int tl_examples_read(tl_store *store, int64_t run, const tl_path_name *path, const char *column,
                     size_t most, tl_arena *arena, tl_example_list *list, tl_error *error);

#endif
