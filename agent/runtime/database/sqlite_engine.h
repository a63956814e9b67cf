/* sqlite_engine.h - the SQLite behind its ODBC driver, which is this process's own. It knows what
 * the driver does not pass on: a double past 15 digits, a NUL in a text, and a column's name before
 * its last dot. */
#ifndef TL_RUNTIME_DATABASE_SQLITE_ENGINE_H
#define TL_RUNTIME_DATABASE_SQLITE_ENGINE_H

#include <sqlite3.h>

#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* Until it is called with NULL, puts each database that this thread opens in `*engine`. Its default
 * schema then answers to `dbo` as well as to `main`. */
void tl_sqlite_intercept(sqlite3 **engine);

/* Cuts the next statement off a script, whose semicolon it writes over. NULL once there is none. */
char *tl_sqlite_take_statement(char **script);

/* Gives the columns of a query their whole names, unless only the driver can read the SQL. */
int tl_sqlite_name_columns(sqlite3 *engine, const char *sql, tl_field *fields, size_t width,
                           tl_arena *arena);

/* The doubles of the rows that the driver has stepped through, and nobody has asked for yet. All
 * zeros has none. It must stay where it is. */
typedef struct {
    sqlite3 *engine;
    sqlite3_stmt *statement;
    uint64_t cells; /* that the statement has given */
    tl_buffer queue;
    size_t taken;
} tl_sqlite_doubles;

/* Keeps those of this SQL, which the driver is about to run. */
void tl_sqlite_doubles_watch(tl_sqlite_doubles *self, sqlite3 *engine, const char *sql);

/* Keeps those of the same SQL, which is about to run again. */
void tl_sqlite_doubles_restart(tl_sqlite_doubles *self);

/* Whether a cell holds a double; NaN, which SQLite lacks, stands for text with a NUL in it. They
 * are counted row by row, and asked for in that order. */
bool tl_sqlite_doubles_take(tl_sqlite_doubles *self, uint64_t cell, double *value);

void tl_sqlite_doubles_free(tl_sqlite_doubles *self);

#endif
