#include "collector/answers/runs/taps.h"

#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

static const tl_field fields[TL_TAP_FIELDS] = {
    {"data_tap_id", TL_INT},    {"execution_id", TL_INT},
    {"package_name", TL_TEXT},  {"dataflow_path_id_string", TL_TEXT},
    {"package_path", TL_TEXT},  {"status", TL_TEXT},
    {"rows_seen", TL_INT},      {"rows_matched", TL_INT},
    {"rows_kept", TL_INT},      {"rows_dropped", TL_INT},
    {"max_rows", TL_INT},       {"columns", TL_TEXT, TL_LIST},
    {"mask", TL_TEXT, TL_LIST}, {"where", TL_TEXT},
    {"sample", TL_TEXT},        {"filename", TL_TEXT},
    {"error", TL_TEXT},         {"dump_file", TL_TEXT},
    {"dump_error", TL_TEXT},    {"keep", TL_INT},
    {"alert", TL_BOOL},
};
const tl_schema tl_tap_schema = {fields, TL_TAP_FIELDS};

#define LIST(array) " (SELECT group_concat(value || char(0), '') FROM json_each(" array ")),"

/* clang-format off */
#define SELECT_TAPS(which)                                                                         \
    "SELECT id, run, name, iif(paths = 1, id_string, path), iif(paths = 1, package_path, task),"   \
    " CASE WHEN pruned THEN 'pruned'"                                                              \
    "  WHEN error IS NOT NULL THEN 'failed' WHEN lost > 0 OR in_doubt THEN 'incomplete'"           \
    "  WHEN removed THEN 'removed' WHEN captures = 0 THEN iif(ended, 'unmatched', 'waiting')"      \
    "  ELSE iif(ended, 'done', 'live') END, seen, matched, kept,"                                  \
    " iif(lost = 0 AND in_doubt, NULL, lost), max_rows,"                                           \
    LIST("columns") LIST("mask") " filter, CASE WHEN sample_every THEN sample_every"               \
    "  WHEN sample_share THEN format('%g%%', sample_share * 100) || coalesce(':' || sample_key, '')" \
    " END, file, error, dump_file, dump_error, keep, alert FROM ("                                 \
    "SELECT *, max(dropped, iif(ended, " TL_TAP_SHORTFALL("matched", "kept") ", 0))"                \
    " AS lost FROM ("                                                                              \
    "SELECT t.*, coalesce(" TL_SQL_OWN_NAME("r") ", t.package) AS name,"                            \
    " r.status > " TL_SQL_RUNNING " AS ended,"                                                     \
    TL_RUN_LOST_RECORDS("t.run") " AS in_doubt,"                                                   \
    " count(c.path) AS captures, count(DISTINCT k.package_path || p.id_string) AS paths,"          \
    " max(p.id_string) AS id_string, max(k.package_path) AS package_path, max(c.error) AS error,"  \
    " coalesce(sum(c.seen), 0) AS seen, coalesce(sum(c.matched), 0) AS matched,"                   \
    " coalesce(sum(c.kept), 0) AS kept, coalesce(sum(c.dropped), 0) AS dropped"                    \
    " FROM taps t LEFT JOIN runs r ON r.id = t.run LEFT JOIN captures c ON c.tap = t.id"           \
    " LEFT JOIN paths p ON p.id = c.path LEFT JOIN tasks k ON k.id = p.task"                       \
    " WHERE t.id IN (" which ") GROUP BY t.id)) ORDER BY id"

static const char of_a_run[] = SELECT_TAPS("SELECT id FROM taps WHERE run = ?");
static const char still_open[] = SELECT_TAPS(
    "SELECT id FROM taps WHERE run IS NULL AND NOT removed UNION ALL SELECT taps.id FROM runs"
    " CROSS JOIN taps ON run = runs.id WHERE status IN (" TL_SQL_CREATED ", " TL_SQL_RUNNING ") AND NOT removed");
#define ON_A_PATH                                                                                  \
    "SELECT id FROM taps w WHERE run = ?1 AND (EXISTS (SELECT 1 FROM captures WHERE tap = w.id"    \
    " AND path IN " TL_SOURCE_PATHS ") OR w.path IN (?3, '*') AND coalesce(w.task, ?2) = ?2)"
static const char on_a_path[] = SELECT_TAPS(ON_A_PATH);
static const char for_next_run[] = SELECT_TAPS(
    "SELECT id FROM taps WHERE run IS NULL AND NOT removed"
    " AND package = (SELECT package FROM runs WHERE id = ?)");
static const char for_package[] = SELECT_TAPS(
    "SELECT id FROM taps WHERE run IS NULL AND NOT removed AND package = ?");
/* clang-format on */

void tl_taps_read(tl_store *store, int64_t run, tl_table *table)
{
    tl_table_read(table, store,
                  run ? tl_store_select(store, of_a_run, tl_sql_int(run))
                      : tl_store_select(store, still_open));
}

void tl_taps_read_on_path(tl_store *store, int64_t run, const tl_path_name *path, tl_table *table)
{
    tl_table_read(table, store,
                  tl_store_select(store, on_a_path, tl_sql_int(run),
                                  tl_sql_text(path->package_path), tl_sql_text(path->id_string)));
}

bool tl_taps_are_on_path(tl_store *store, int64_t run, const tl_path_name *path)
{
    return tl_store_int(store,
                        ON_A_PATH " AND NOT pruned AND (NOT removed"
                                  " OR EXISTS (SELECT 1 FROM captures WHERE tap = w.id AND kept))",
                        tl_sql_int(run), tl_sql_text(path->package_path),
                        tl_sql_text(path->id_string));
}

void tl_taps_read_for_next_run(tl_store *store, int64_t run, tl_table *table)
{
    tl_table_read(table, store, tl_store_select(store, for_next_run, tl_sql_int(run)));
}

void tl_taps_read_for_package(tl_store *store, const char *package, tl_table *table)
{
    tl_table_read(table, store, tl_store_select(store, for_package, tl_sql_text(package)));
}

bool tl_taps_stand_on(tl_store *store, int64_t run, const char *id_string)
{
    return tl_store_int(
        store,
        "SELECT 1 FROM taps WHERE run IS NULL AND keep AND NOT alert AND path IN (?, '*')"
        " AND package = (SELECT package FROM runs WHERE id = ?)",
        tl_sql_text(id_string), tl_sql_int(run));
}

int tl_tap_check_exists(tl_store *store, int64_t tap, tl_error *error)
{
    bool exists = tl_store_int(store, "SELECT 1 FROM taps WHERE id = ?", tl_sql_int(tap));
    int result = tl_store_check(store, error);
    if (result == 0 && !exists)
        return tl_fail(error, -ENOENT, "there is no tap %lld in %s; `tapline tap list` shows them",
                       (long long)tap, tl_store_home(store)->path);
    return result;
}

bool tl_tap_is_exact(tl_store *store, int64_t tap)
{
    return tl_store_int(store, "SELECT exact FROM taps WHERE id = ?", tl_sql_int(tap));
}
