/* sums.h - sum, total and avg for numbers that were recorded as decimals.
 *
 * SQLite adds doubles, so that 0.10 and 0.20 make 0.30000000000000004, and the error grows with the
 * rows. These add the decimals themselves, and round only the result. */
#ifndef TL_SQL_SUMS_H
#define TL_SQL_SUMS_H

#include <sqlite3.h>

/* Each has the name of SQLite's own after this, and takes integers, reals and NULL. */
#define TL_SQL_EXACT_PREFIX "exact_"

/* Returns SQLite's status. */
int tl_sql_add_sums(sqlite3 *connection);

#endif
