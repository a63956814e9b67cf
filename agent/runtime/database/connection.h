/* connection.h - an open database, and what differs from one kind to another. */
#ifndef TL_RUNTIME_DATABASE_CONNECTION_H
#define TL_RUNTIME_DATABASE_CONNECTION_H

#include "agent/runtime/database/odbc.h"
#include "agent/runtime/database/sqlite_engine.h"
#include "agent/runtime/engine/task.h"

typedef enum { TL_DB_OTHER, TL_DB_SQLITE, TL_DB_POSTGRESQL, TL_DB_SQL_SERVER } tl_db_dialect;

typedef enum {
    TL_DB_STATEMENTS, /* each of which is committed */
    TL_DB_READING,    /* without the driver holding all the rows */
    TL_DB_LOADING,    /* in one transaction, which a task's destinations share */
} tl_db_use;

typedef struct tl_db {
    struct tl_db *next;
    tl_context *context;
    const char *name, *string;
    tl_db_use use;
    size_t users;
    SQLHDBC handle;
    tl_db_dialect dialect;
    const char *file;  /* of SQLite, with links resolved; or NULL */
    sqlite3 *engine;   /* NULL unless the driver shares this process's SQLite */
    const char *names; /* as in tl_db_target; NULL if SQL goes to it as written */
    bool writing, committed;
    int64_t timeout, began; /* of the statement that is running: seconds or 0, and tl_clock() */
} tl_db;

/* A check connects to nothing: it returns TL_NOT_YET if the connection has a string. */
int tl_db_open(tl_context *context, const tl_setting *connection, tl_db_use use, tl_db **db,
               tl_error *error);

/* Comes before each batch of a load's changes, when all of the flow's components are open. */
int tl_db_begin_writing(tl_db *self, tl_error *error);

/* Whether a load can go on after the database refused a row. It may have rolled all back, and what
 * followed would then commit alone. */
bool tl_db_is_in_transaction(const tl_db *self);

/* Respells the SQL of an SSIS package for a database that stands in for SQL Server. Returns a copy
 * in the task's arena, or NULL for lack of memory. */
char *tl_db_translate(const tl_db *self, const char *sql);

/* Commits what the task has loaded. */
int tl_db_commit_all(tl_context *context, tl_error *error);

/* Takes NULL. The last user's close rolls back what was not committed. */
void tl_db_close(tl_db *self);

int tl_db_statement_open(const tl_db *self, SQLHSTMT *statement, tl_error *error);
void tl_db_statement_close(SQLHSTMT statement); /* takes NULL */

/* Turns what a call on a statement returned into 0, -EDOM if the values of a row were at fault, or
 * -EIO. The message is the driver's. */
int tl_db_check(const tl_db *self, SQLHSTMT statement, SQLRETURN code, tl_error *error);

#endif
