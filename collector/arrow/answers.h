/* answers.h - the list of runs and the result of a query, as datasets.
 *
 * Both are held in memory, so the store is free again at once. Release the dataset even after a
 * failure. */
#ifndef TL_ARROW_ANSWERS_H
#define TL_ARROW_ANSWERS_H

#include "collector/answers/runs/runs.h"
#include "collector/arrow/dataset.h"
#include "collector/sql/connection.h"

/* With no store, there are no runs. */
int tl_dataset_of_runs(tl_store *store, const tl_run_filter *filter, tl_dataset **dataset,
                       tl_error *error);

/* A column's values may be of any of SQLite's types. It gets the one that they share, or real for
 * a mix of numbers that reals hold exactly, or else text. */
int tl_dataset_of_query(tl_sql *sql, const char *query, tl_dataset **dataset, tl_error *error);

#endif
