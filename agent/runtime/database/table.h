/* table.h - the names of tables and columns as a database takes them, and its columns' types. */
#ifndef TL_RUNTIME_DATABASE_TABLE_H
#define TL_RUNTIME_DATABASE_TABLE_H

#include "agent/runtime/database/connection.h"

typedef struct {
    tl_field *fields;        /* with types that hold their values exactly */
    const char **type_names; /* the database's own */
    size_t *sizes;           /* of each one's longest text, where that is known; else 0 */
    size_t width;
} tl_db_columns;

static inline tl_schema tl_db_schema(const tl_db_columns *self)
{
    return (tl_schema){self->fields, self->width};
}

/* Of a statement that has been given this SQL. They live in the task's arena. */
int tl_db_describe(const tl_db *db, SQLHSTMT statement, const char *sql, tl_db_columns *columns,
                   tl_error *error);

/* Finds the table that a setting names, and gives its name ready for SQL. */
int tl_db_find_table(const tl_db *db, const tl_setting *table, const char **quoted,
                     tl_db_columns *columns, tl_error *error);

/* For each of its columns, the SQL that inserts its default, or NULL if it has none. */
int tl_db_find_defaults(const tl_db *db, const char *quoted, tl_schema columns,
                        const char ***defaults, tl_error *error);

void tl_db_quote(const tl_db *db, tl_span name, tl_buffer *sql);

#endif
