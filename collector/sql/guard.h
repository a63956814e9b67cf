/* guard.h - what a user's SQL may do. Whatever is not listed is refused. */
#ifndef TL_SQL_GUARD_H
#define TL_SQL_GUARD_H

#include "collector/store/store.h"

typedef struct {
    bool temporary_tables;
    bool trusted; /* while the program runs a statement of its own */
    bool refused; /* set by a refusal */
} tl_sql_guard;

/* For sqlite3_set_authorizer. */
int tl_sql_guard_authorize(void *guard, int action, const char *first, const char *second,
                           const char *database, const char *view);

/* Catches what SQLite compiles without asking, such as VACUUM. */
bool tl_sql_guard_admits(const tl_sql_guard *self, sqlite3_stmt *statement);

static inline int tl_sql_guard_fail(tl_error *error)
{
    return tl_fail(
        error, -EPERM,
        "SQL here is read-only: it cannot write, attach or open files, load code, change "
        "settings or hold a transaction; use SELECT");
}

#endif
