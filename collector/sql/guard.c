#include "collector/sql/guard.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && sqlite3_stricmp(name, *names) != 0)
        names++;
    return *names;
}

static bool only_reads(int action, const char *first, const char *second)
{
    /* The functions of the library that reach outside the database. */
    static const char *const unsafe[] = {"load_extension", "fts3_tokenizer", NULL};
    static const char *const descriptive[] = {"table_info",    "table_xinfo",  "table_list",
                                              "index_list",    "index_info",   "foreign_key_list",
                                              "function_list", "data_version", NULL};
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return true;
    case SQLITE_FUNCTION:
        return !is_among(second, unsafe);
    case SQLITE_PRAGMA:
        return is_among(first, descriptive);
    case SQLITE_UPDATE:
        /* Asked, but never done, when a table such as json_each is first used. */
        return sqlite3_stricmp(first, "sqlite_master") == 0;
    default:
        return false;
    }
}

static bool changes_temporary_table(int action, const char *database)
{
    switch (action) {
    case SQLITE_CREATE_TEMP_TABLE:
    case SQLITE_CREATE_TEMP_INDEX:
    case SQLITE_CREATE_TABLE:
    case SQLITE_CREATE_INDEX:
    case SQLITE_REINDEX:
    case SQLITE_DROP_TEMP_TABLE:
    case SQLITE_DROP_TEMP_INDEX:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE:
        return sqlite3_stricmp(database, "temp") == 0;
    default:
        return false;
    }
}

int tl_sql_guard_authorize(void *guard, int action, const char *first, const char *second,
                           const char *database, const char *view)
{
    (void)view;
    tl_sql_guard *self = guard;
    if (self->trusted || only_reads(action, first, second) ||
        (self->temporary_tables && changes_temporary_table(action, database)))
        return SQLITE_OK;
    self->refused = true;
    return SQLITE_DENY;
}

bool tl_sql_guard_admits(const tl_sql_guard *self, sqlite3_stmt *statement)
{
    return self->temporary_tables || sqlite3_stmt_readonly(statement);
}
