/* advice.h - helps the user with a query. It shows where a mistake is, suggests the name that they
 * may have meant, and says what the tables leave out. */
#ifndef TL_SQL_ADVICE_H
#define TL_SQL_ADVICE_H

#include "collector/sql/module.h"

/* Both add to an error that says that there is no such thing. */
void tl_sql_suggest_table(const tl_sql_tables *tables, sqlite3 *connection, const char *name,
                          tl_error *error);
void tl_sql_suggest_column(const tl_sql_tables *tables, const char *name, tl_error *error);

/* Adds a line for each reason to read the answers so far with care. */
int tl_sql_add_notes(const tl_sql_tables *tables, tl_buffer *notes, tl_error *error);

/* The offset at which a name, which may have others and dots before it, first stands; or -1. */
int tl_sql_find_name(const char *text, const char *name);

/* Adds the line and column of the byte at `offset`, then that line with a mark under it. */
void tl_sql_show_place(const char *text, size_t offset, tl_error *error);

#endif
