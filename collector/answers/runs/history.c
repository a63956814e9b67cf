#include "collector/answers/runs/history.h"

#include "collector/answers/runs/runs.h"
#include "collector/rows/table_json.h"
#include "proto/base/clock.h"

enum { NAME, RUNS };

static const tl_field package_fields[] = {{"package_name", TL_TEXT}, {"runs", TL_INT}};
static const tl_schema package_schema = {package_fields, TL_COUNT(package_fields)};

static const tl_field run_fields[] = {
    {"execution_id", TL_INT},
    {"status", TL_TEXT},
    {"start_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"execution_duration", TL_INT},
    {"rows_sent", TL_INT},
    {"trouble", TL_TEXT},
};
static const tl_schema run_schema = {run_fields, TL_COUNT(run_fields)};

static void read_runs(tl_store *store, const char *package, int64_t limit, tl_table *runs)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT r.id," TL_SQL_STATUS("r.status") ", r.start_time," TL_SQL_DURATION("r") ","
        TL_SQL_BUSIEST_PATH("r.id") "," TL_SQL_TROUBLE("r.id")
        " FROM runs r WHERE r.package = ?3 AND r.id NOT IN imported_runs"
        " ORDER BY r.id DESC LIMIT ?4";
    /* clang-format on */
    tl_table_read(
        runs, store,
        tl_store_select(store, sql, TL_SQL_HERE_AND_NOW, tl_sql_text(package), tl_sql_int(limit)));
}

int tl_history_json(tl_store *store, const char *package, int64_t limit, tl_buffer *out,
                    tl_error *error)
{
    tl_table packages = {&package_schema}, runs = {&run_schema};
    tl_table_read(
        &packages, store,
        tl_store_select(store,
                        "SELECT package, count(*) FROM runs WHERE ?1 IS NULL OR package = ?1"
                        " GROUP BY package ORDER BY max(id) DESC LIMIT ?2",
                        tl_sql_text(package), tl_sql_int(TL_HISTORY_PACKAGES_MAX + 1)));
    bool more = tl_table_cut(&packages, TL_HISTORY_PACKAGES_MAX);
    int result = tl_table_check(&packages, store, error);
    tl_json_begin_object(out, NULL);
    tl_json_bool(out, "more", more);
    tl_json_begin_array(out, "packages");
    for (size_t i = 0; i < packages.rows && result == 0; i++, tl_table_clear(&runs)) {
        const tl_value *row = tl_table_row(&packages, i);
        read_runs(store, row[NAME].text.data, limit, &runs);
        result = tl_table_check(&runs, store, error);
        tl_json_begin_row(NULL, &packages, i, out);
        tl_json_table("history", &runs, out);
        tl_json_end_object(out);
    }
    tl_json_end_array(out);
    tl_json_end_object(out);
    tl_table_free(&packages);
    tl_table_free(&runs);
    return result;
}
