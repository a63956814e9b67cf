#include "collector/answers/diff/baseline.h"

#include "collector/answers/contrast.h"
#include "collector/answers/runs/runs.h"
#include "proto/wire/provenance.h"

static const tl_field fields[TL_PARAMETER_FIELDS] = {
    {"package_path", TL_TEXT},   {"name", TL_TEXT},  {"change", TL_TEXT},
    {"baseline_value", TL_TEXT}, {"value", TL_TEXT}, {"sensitive", TL_BOOL},
    {"difference", TL_TEXT},
};
const tl_schema tl_parameter_change_schema = {fields, TL_PARAMETER_FIELDS};

int64_t tl_baseline_of(tl_store *store, int64_t run)
{
    return tl_store_int(
        store,
        "SELECT id FROM runs INDEXED BY runs_by_package_and_status"
        " WHERE package = (SELECT package FROM runs WHERE id = ?1) AND status = ?2"
        " AND id < ?1 AND" TL_SQL_TROUBLE("runs.id") " IS NULL ORDER BY id DESC LIMIT 1",
        tl_sql_int(run), tl_sql_int(TAPLINE__STATUS__SUCCEEDED));
}

/* A task that ran several times counts with the value that it had last. */
#define VALUES_OF(run, side, index, kind)                                                          \
    "SELECT " side " AS side, t.package_path AS task, v.name, v.value, v.sensitive, max(v.id)"     \
    " FROM task_values v " index " CROSS JOIN tasks t ON t.id = v.task"                            \
    " WHERE v.run = " run " AND v.kind = " kind " AND v.name NOT IN " TL_SQL_ORCHESTRATOR_IDS      \
    " GROUP BY task, v.name"

/* clang-format off */
#define CHANGES_OF(index, kind)                                                                    \
    "SELECT task, name, CASE WHEN min(side) THEN 'added' WHEN max(side) THEN 'changed'"            \
    " ELSE 'removed' END, max(iif(side OR sensitive, NULL, value)) AS was,"                        \
    " max(iif(side AND NOT sensitive, value, NULL)) AS now, max(sensitive), NULL"                  \
    " FROM (" VALUES_OF("?1", "0", index, kind) " UNION ALL " VALUES_OF("?2", "1", index, kind) ")"\
    " GROUP BY task, name HAVING count(*) = 1 OR (was IS NOT now AND NOT max(sensitive))"          \
    " ORDER BY task, name LIMIT ?3"
/* clang-format on */

static void read_changes(tl_store *store, sqlite3_stmt *changes, tl_table *table)
{
    tl_table found = {&tl_parameter_change_schema};
    tl_buffer scratch = {0};
    tl_table_read(&found, store, changes);
    for (size_t i = 0; i < found.rows; i++) {
        tl_value *row = tl_table_row(&found, i);
        row[TL_PARAMETER_DIFFERENCE] =
            tl_contrast_explain(&row[TL_PARAMETER_BASELINE], &row[TL_PARAMETER_VALUE], &scratch);
        tl_table_add(table, row);
    }
    table->cells.failed |= found.cells.failed || scratch.failed;
    tl_buffer_free(&scratch);
    tl_table_free(&found);
}

void tl_parameter_changes_read(tl_store *store, int64_t baseline, int64_t run, int64_t limit,
                               tl_table *table)
{
    read_changes(store,
                 tl_store_select(store, CHANGES_OF("INDEXED BY parameters_of_run", "0"),
                                 tl_sql_int(baseline), tl_sql_int(run), tl_sql_int(limit)),
                 table);
}

void tl_variable_changes_read(tl_store *store, int64_t baseline, int64_t run, int64_t limit,
                              tl_table *table)
{
    read_changes(store,
                 tl_store_select(store, CHANGES_OF("", "1"), tl_sql_int(baseline), tl_sql_int(run),
                                 tl_sql_int(limit)),
                 table);
}

int tl_baseline_choose(tl_store *store, int64_t run, int64_t *other, tl_error *error)
{
    if (*other == run)
        return tl_fail(error, -EINVAL,
                       "both are run %lld; name another, or two paths with --from and --to",
                       (long long)run);
    if (*other || (*other = tl_baseline_of(store, run)))
        return 0;
    return tl_store_check(store, error)
               ?: tl_fail(error, -ENOENT,
                          "no earlier run of the package succeeded without trouble; "
                          "name one to compare with: `tapline diff %lld OTHER`",
                          (long long)run);
}
