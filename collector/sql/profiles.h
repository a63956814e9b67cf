/* profiles.h - the table `column_profiles`: a row for each column of each path of each run. */
#ifndef TL_SQL_PROFILES_H
#define TL_SQL_PROFILES_H

#include "collector/store/store.h"

/* The table reads through `store`, which must outlive the connection's statements. Returns SQLite's
 * result code. */
int tl_sql_add_profiles(sqlite3 *connection, tl_store *store);

#endif
