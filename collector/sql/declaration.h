/* declaration.h - describes a table of tapped rows to SQLite. */
#ifndef TL_SQL_DECLARATION_H
#define TL_SQL_DECLARATION_H

#include "collector/sql/tapped.h"

/* Chooses each column's order, and adds the CREATE TABLE statement. That takes a look at the rows.
 * If `only_query` is not NULL, what that query cannot use is not looked at. */
int tl_tapped_declare(tl_tapped *table, const char *only_query, tl_buffer *out, tl_error *error);

#endif
