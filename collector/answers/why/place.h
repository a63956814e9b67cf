/* place.h - where a run went wrong: the task, the step, and the rows on either side of it. */
#ifndef TL_ANSWERS_WHY_PLACE_H
#define TL_ANSWERS_WHY_PLACE_H

#include "collector/answers/why/tables.h"
#include "collector/rows/rowset.h"

/* Fills TL_WHY_TASK, given the run, the error and the messages. */
void tl_why_find_task(tl_why *self, tl_store *store);

/* Then fills TL_WHY_PATHS. Returns the name of the step that failed, or NULL. */
const char *tl_why_find_paths(tl_why *self, tl_store *store);

/* Then fills `rows`. */
int tl_why_read_rows(tl_why *self, tl_store *store, tl_error *error);

/* Reads at most `count` rows, after the first `offset`. */
int tl_why_read_part(tl_why *self, tl_store *store, const tl_rowset *rowset, uint64_t offset,
                     uint64_t count, tl_why_rows *rows, tl_error *error);

/* Reads the first rows that a tap kept, or the last of a path's last rows. */
int tl_why_read_source(tl_why *self, tl_store *store, const tl_row_source *source,
                       tl_why_rows *rows, tl_error *error);

/* Reads the last rows of one opening of a path, if the store has any. */
int tl_why_read_last_rows(tl_why *self, tl_store *store, int64_t opening, tl_why_rows *rows,
                          tl_error *error);

/* Gives `self` its columns. Returns room for the values of one row, or NULL for want of memory. */
tl_value *tl_why_rows_begin(tl_why_rows *self, const tl_schema *columns, tl_arena *arena);

#endif
