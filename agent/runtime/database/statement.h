/* statement.h - SQL that is run with a value for each `?`. */
#ifndef TL_RUNTIME_DATABASE_STATEMENT_H
#define TL_RUNTIME_DATABASE_STATEMENT_H

#include "agent/runtime/database/connection.h"

/* All zeros but for `db` and `outputs` is one that is not prepared. */
typedef struct {
    const tl_db *db;
    const tl_node
        *outputs; /* a map of variables to the markers that give values, from 0; or NULL */
    SQLHSTMT handle;
    struct tl_db_marker *markers;
    size_t marker_count;
} tl_db_statement;

int tl_db_statement_prepare(tl_db_statement *self, const char *sql, size_t marker_count,
                            tl_error *error);

/* Copies a value in. Returns -EDOM for one that cannot be sent. */
int tl_db_statement_set(tl_db_statement *self, size_t index, tl_type type, int scale,
                        const tl_value *value, tl_error *error);
/* Sets each marker to the value that its column has in a row. */
int tl_db_statement_set_row(tl_db_statement *self, const tl_column *columns, size_t row,
                            tl_error *error);

int tl_db_statement_execute(tl_db_statement *self, tl_error *error);

/* Passes over the results that are left, since a later statement's failure comes with its result.
 */
int tl_db_statement_finish(tl_db_statement *self, tl_error *error);

/* Executes and finishes a statement of a load. If its values are refused, it returns -EDOM where
 * the load can go on, and -ECONNABORTED where the transaction has ended. */
int tl_db_statement_load(tl_db_statement *self, tl_error *error);

/* Runs a user's SQL once, with the values of a TL_KEY_VALUES node, which may be NULL. The server
 * is told to stop at the database's timeout, or if the run is canceled. */
int tl_db_statement_run(tl_db_statement *self, const char *sql, const tl_node *values,
                        tl_error *error);

/* What the marker of an entry of `outputs` was given, as text that lasts as long as the statement.
 */
int tl_db_statement_output(const tl_db_statement *self, const tl_node *entry, tl_datum *datum,
                           tl_error *error);

/* Refuses values that could not be worked out, as far as a check can tell. */
int tl_db_check_values(const tl_context *context, const tl_node *values, tl_error *error);

/* Leaves it as it was before it was prepared. */
void tl_db_statement_free(tl_db_statement *self);

#endif
