/* columns.h - joins a table's columns across runs, and gives them SQL names. */
#ifndef TL_SQL_COLUMNS_H
#define TL_SQL_COLUMNS_H

#include "collector/sql/tapped.h"

/* Finds the table's column for each of the part's. One that is new is added, or else left out. */
int tl_columns_join(tl_tapped *table, tl_tapped_part *part, bool add, tl_error *error);

/* Adds `_run`, `_row` and `_strays`, and gives each column its SQL name. */
int tl_columns_settle(tl_tapped *table, tl_error *error);

#endif
