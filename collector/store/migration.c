#include "collector/store/migration.h"

static const char *const migrations[TL_STORE_FORMAT] = {
    (const char[]){
#include "collector/store/migrations/1.sql.inc"
        , 0},
    (const char[]){
#include "collector/store/migrations/2.sql.inc"
        , 0},
};

static const char views_and_triggers[] = {
#include "collector/store/views.sql.inc"
    ,
#include "collector/store/triggers.sql.inc"
    , 0};

static int run(sqlite3 *connection, const char *script)
{
    return sqlite3_exec(connection, script, NULL, NULL, NULL);
}

static int add_statement(void *script, int count, char **values, char **names)
{
    (void)count, (void)names;
    tl_buffer_printf(script, "%s;", values[0] ?: "");
    return 0;
}

/* Runs on `target` the statements that a query of `source` gives. */
static int run_generated(sqlite3 *target, sqlite3 *source, const char *query)
{
    tl_buffer script = {0};
    int status = sqlite3_exec(source, query, add_statement, &script, NULL);
    const char *text = tl_buffer_text(&script);
    status = status ?: script.failed ? SQLITE_NOMEM : run(target, text);
    tl_buffer_free(&script);
    return status;
}

int tl_migrate(sqlite3 *writer, int format)
{
    static const char drops[] = "SELECT printf('DROP %s \"%w\"', type, name) FROM sqlite_schema"
                                " WHERE type IN ('trigger', 'view') ORDER BY type";
    int status = run(writer, "BEGIN IMMEDIATE") ?: run_generated(writer, writer, drops);
    while (status == SQLITE_OK && format < TL_STORE_FORMAT)
        status = run(writer, migrations[format++]);
    char stamp[96];
    sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     TL_STORE_APPLICATION_ID, TL_STORE_FORMAT);
    return status ?: run(writer, views_and_triggers) ?: run(writer, stamp) ?: run(writer, "COMMIT");
}

int tl_migration_emulate(sqlite3 *reader)
{
#define COLUMNS                                                                                    \
    " FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table'"                    \
    " AND s.name NOT LIKE 'sqlite%'"
    static const char old_columns[] =
        "SELECT printf('INSERT INTO old VALUES (%Q, %Q)', s.name, c.name)" COLUMNS;
    /* SQLite stores a definition with CREATE and one space at its start. */
    static const char stand_ins[] =
        "SELECT 'CREATE TEMP' || substr(sql, 7) FROM sqlite_schema WHERE type = 'view'"
        " OR type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN (SELECT owner FROM old)"
        " UNION ALL"
        " SELECT printf('CREATE TEMP VIEW %s AS SELECT %s FROM main.%s', owner, group_concat("
        "  iif(is_old, '', coalesce(initial, 'NULL') || ' AS ') || printf('\"%w\"', name)), owner)"
        " FROM (SELECT s.name AS owner, c.name, c.dflt_value AS initial,"
        "  (s.name, c.name) IN old AS is_old" COLUMNS ")"
        " GROUP BY owner HAVING max(is_old) AND NOT min(is_old)";
    sqlite3 *current = NULL;
    int status = sqlite3_open(":memory:", &current);
    status = status ?: tl_migrate(current, 0);
    status = status ?: run(current, "CREATE TEMP TABLE old (owner, name)");
    status = status ?: run_generated(current, reader, old_columns);
    status = status ?: run_generated(reader, current, stand_ins);
    sqlite3_close(current);
    return status;
}

void tl_migration_drop_index_hints(const char *sql, tl_buffer *out)
{
    static const char hint[] = "INDEXED BY ";
    for (const char *found; (found = strstr(sql, hint));) {
        tl_buffer_add(out, sql, (size_t)(found - sql));
        sql = found + strlen(hint);
        sql += strcspn(sql, " ,)");
    }
    tl_buffer_add_text(out, sql);
}
