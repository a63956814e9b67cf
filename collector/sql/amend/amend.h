/* amend.h - keeping a query numeric where SQLite would take a column of numerals for mere text.
 *
 * A column's collation does not survive a function, so `ORDER BY max(amount)` would be
 * alphabetical. A literal with more digits than a double would be rounded. And a stray `n/a` would
 * be above every number, or 0 in arithmetic. So the query is parsed, what each expression holds is
 * worked out, and words are added round those that need them: rules.h says which. */
#ifndef TL_SQL_AMEND_H
#define TL_SQL_AMEND_H

#include "collector/sql/module.h"

/* Adds the query with those words. SQLite must have compiled it, which also bounds its depth. */
int tl_sql_amend(const tl_sql_tables *tables, const char *query, tl_buffer *out, tl_error *error);

#endif
