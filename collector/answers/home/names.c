#include "collector/answers/home/names.h"

static const tl_field fields[] = {{"name", TL_TEXT}, {"value", TL_TEXT}};
const tl_schema tl_name_schema = {fields, TL_COUNT(fields)};

void tl_names_of_packages(tl_store *store, const char *prefix, int64_t limit, tl_table *table)
{
    const char *sql = "SELECT DISTINCT package, NULL FROM runs WHERE instr(package, ?) = 1 LIMIT ?";
    tl_table_read(table, store,
                  tl_store_select(store, sql, tl_sql_text(prefix), tl_sql_int(limit)));
}

void tl_names_of_runs(tl_store *store, const char *prefix, int64_t limit, tl_table *table)
{
    const char *sql =
        "SELECT id, package FROM runs WHERE instr(id, ?) = 1 ORDER BY id DESC LIMIT ?";
    tl_table_read(table, store,
                  tl_store_select(store, sql, tl_sql_text(prefix), tl_sql_int(limit)));
}

void tl_names_of_unsent(tl_store *store, int64_t run, int64_t tap, tl_table *table)
{
    const char *sql =
        "SELECT DISTINCT forwarder, NULL FROM unsent WHERE run = ? AND (?2 = 0 OR tap = ?2)";
    tl_table_read(table, store, tl_store_select(store, sql, tl_sql_int(run), tl_sql_int(tap)));
}

void tl_names_of_properties(tl_store *store, const char *name, tl_table *table)
{
    const char *sql =
        "SELECT name, value FROM properties WHERE coalesce(name = upper(trim(?)), 1) ORDER BY name";
    tl_table_read(table, store, tl_store_select(store, sql, tl_sql_text(name)));
}
