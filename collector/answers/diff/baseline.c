#include "collector/answers/diff/baseline.h"

#include "proto/tapline.pb-c.h"

static const tl_field fields[TL_PARAMETER_FIELDS] = {
    {"package_path", TL_TEXT},   {"name", TL_TEXT},  {"change", TL_TEXT},
    {"baseline_value", TL_TEXT}, {"value", TL_TEXT}, {"sensitive", TL_BOOL},
};
const tl_schema tl_parameter_change_schema = {fields, TL_PARAMETER_FIELDS};

int64_t tl_baseline_of(tl_store *store, int64_t run)
{
    return tl_store_int(store,
                        "SELECT id FROM runs INDEXED BY runs_by_package_and_status"
                        " WHERE package = (SELECT package FROM runs WHERE id = ?1) AND status = ?2"
                        " AND id < ?1 AND failed_tasks = 0 ORDER BY id DESC LIMIT 1",
                        tl_sql_int(run), tl_sql_int(TAPLINE__STATUS__SUCCEEDED));
}

/* A task that ran several times counts with the value that it had last. */
#define PARAMETERS_OF(run, side)                                                                   \
    "SELECT " side " AS side, t.package_path AS task, v.name, v.value, v.sensitive, max(v.id)"     \
    " FROM task_values v INDEXED BY parameters_of_run CROSS JOIN tasks t ON t.id = v.task"         \
    " WHERE v.run = " run " AND v.kind = 0"                                                        \
    " GROUP BY task, v.name"

void tl_parameter_changes_read(tl_store *store, int64_t baseline, int64_t run, int64_t limit,
                               tl_table *table)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT task, name, CASE WHEN min(side) THEN 'added' WHEN max(side) THEN 'changed'"
        " ELSE 'removed' END, max(iif(side OR sensitive, NULL, value)) AS was,"
        " max(iif(side AND NOT sensitive, value, NULL)) AS now, max(sensitive)"
        " FROM (" PARAMETERS_OF("?1", "0") " UNION ALL " PARAMETERS_OF("?2", "1") ")"
        " GROUP BY task, name HAVING count(*) = 1 OR (was IS NOT now AND NOT max(sensitive))"
        " ORDER BY task, name LIMIT ?3";
    /* clang-format on */
    tl_table_read(
        table, store,
        tl_store_select(store, sql, tl_sql_int(baseline), tl_sql_int(run), tl_sql_int(limit)));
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
                          "no earlier run of the package succeeded with no failed stage; "
                          "name one to compare with: `tapline diff %lld OTHER`",
                          (long long)run);
}
