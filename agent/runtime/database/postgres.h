/* postgres.h - dates and times from PostgreSQL, exactly. Its driver drops an offset and an era, and
 * takes infinity for the year 9999, whatever C type they are fetched as. So the server is asked for
 * their text. */
#ifndef TL_RUNTIME_DATABASE_POSTGRES_H
#define TL_RUNTIME_DATABASE_POSTGRES_H

#include "agent/runtime/database/table.h"
#include "proto/value/time_text.h"

static inline bool tl_postgres_changes(const tl_db *db, const tl_field *field)
{
    return db->dialect == TL_DB_POSTGRESQL && tl_type_is_temporal(field->type);
}

/* If the SQL has such columns and can be a subquery, makes it one and gives its columns. Otherwise
 * it leaves both alone. It runs nothing. */
int tl_postgres_select_exactly(const tl_db *db, const char **sql, tl_db_columns *columns,
                               tl_error *error);

#endif
