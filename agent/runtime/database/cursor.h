/* cursor.h - turns the result of a statement into batches. */
#ifndef TL_RUNTIME_DATABASE_CURSOR_H
#define TL_RUNTIME_DATABASE_CURSOR_H

#include "agent/runtime/database/statement.h"
#include "agent/runtime/database/table.h"
#include "proto/rows/builder.h"

/* All zeros can be freed. It must stay where it is, and be freed between its statement and its
 * database. */
typedef struct {
    tl_db_statement *statement;
    tl_db_columns columns; /* their types may be changed until the first batch is read */
    uint64_t rows;         /* that it has read */

    struct tl_db_array *arrays;
    SQLULEN array_rows, fetched;
    SQLUSMALLINT *outcomes; /* of each row that was fetched */
    bool bound, ended;
    tl_sqlite_doubles doubles;
    tl_buffer long_value;
    tl_builder builder;
} tl_db_cursor;

/* Runs the SQL as tl_db_statement_run does, and goes to its first result that has columns. Refuses
 * SQL that has none, or whose offsets the driver would drop. */
int tl_db_cursor_open(tl_db_cursor *self, tl_db_statement *statement, const char *sql,
                      const tl_node *values, tl_error *error);

/* Runs its statement again, which has had parameters, with the values that they have now. */
int tl_db_cursor_reopen(tl_db_cursor *self, tl_error *error);

/* Gives about `most` rows, and none at the end. The first call's `most` holds for the others. */
int tl_db_cursor_next(tl_db_cursor *self, size_t most, tl_batch *batch, tl_error *error);
void tl_db_cursor_free(tl_db_cursor *self);

#endif
