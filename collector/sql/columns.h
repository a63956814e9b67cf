/* columns.h - joins a table's columns across runs, and gives them SQL names and types. */
#ifndef TL_SQL_COLUMNS_H
#define TL_SQL_COLUMNS_H

#include "collector/sql/tapped.h"

/* Finds the table's column for each of the part's. One that is new is added, or else left out. */
int tl_columns_join(tl_tapped *table, tl_tapped_part *part, bool add, tl_error *error);

/* Gives each its SQL name and its kind, and adds `_run` and `_row`. */
int tl_columns_settle(tl_tapped *table, tl_error *error);

/* The name of the collation that the kind is compared by. */
const char *tl_sql_kind_collation(tl_sql_kind kind);

/* Adds the CREATE TABLE statement that describes them. */
void tl_columns_declare(const tl_tapped *table, tl_buffer *out);

#endif
