/* sums.h - sum, total and avg, in place of SQLite's own.
 *
 * SQLite adds doubles, so that 0.10 and 0.20 make 0.30000000000000004, and it takes the text
 * `12 kg` for 12. These add as every other command does, and leave out text that is no number. */
#ifndef TL_SQL_SUMS_H
#define TL_SQL_SUMS_H

#include <sqlite3.h>

/* Returns SQLite's status. */
int tl_sql_add_sums(sqlite3 *connection);

#endif
