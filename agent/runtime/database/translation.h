/* translation.h - respells the T-SQL of an SSIS package for SQLite or PostgreSQL.
 *
 * It works on tokens and parses nothing. What it has no rule for passes as it was written, for the
 * database to accept or refuse. docs/databases.md lists the rules. */
#ifndef TL_RUNTIME_DATABASE_TRANSLATION_H
#define TL_RUNTIME_DATABASE_TRANSLATION_H

#include "proto/base/buffer.h"

typedef struct {
    bool is_sqlite;

    /* The database's names that T-SQL would not reach, with a line end on both sides of each. In
     * PostgreSQL they have capitals. In SQLite they are tables with a dot, or `sqlite_sequence`. */
    const char *names;
} tl_db_target;

void tl_db_respell(const char *sql, tl_db_target target, tl_buffer *out);

#endif
