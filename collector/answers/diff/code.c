#include "collector/answers/diff/code.h"

#include "collector/answers/diff/baseline.h"

enum { FILES_NAMED = 5, SHORT_COMMIT = 7 };

/* A file that the job wrote is no code, nor is one whose name differs from it only in digits. */
#define WITHOUT(text, one, other) "replace(replace(" text ", '" #one "', ''), '" #other "', '')"
#define FAMILY                    WITHOUT(WITHOUT(WITHOUT(WITHOUT(WITHOUT("name", 0, 1), 2, 3), 4, 5), 6, 7), 8, 9)

/* clang-format off */
#define CHANGES                                                                                    \
    "WITH facts AS MATERIALIZED (SELECT v.run, t.package_path AS task, v.name, v.value"            \
    "  FROM task_values v CROSS JOIN tasks t ON t.id = v.task WHERE v.run IN (?1, ?2)"             \
    "  AND v.kind = 2 AND (v.name GLOB '" TL_CODE_FILE "*' OR v.name = '" TL_CODE_COMMIT "')),"    \
    " pairs AS (SELECT task, name, max(iif(run = ?1, value, NULL)) AS was,"                        \
    "  max(iif(run = ?2, value, NULL)) AS now FROM facts"                                          \
    "  WHERE task IN (SELECT task FROM facts GROUP BY task HAVING min(run) < max(run))"            \
    "  AND " FAMILY " NOT IN (SELECT " FAMILY " FROM facts WHERE value = '" TL_CODE_WRITTEN "')"   \
    "  GROUP BY task, name)"                                                                       \
    " SELECT min(task), iif(name = '" TL_CODE_COMMIT "', name,"                                    \
    "  substr(name, length('" TL_CODE_FILE "') + 1)),"                                             \
    " CASE WHEN was IS NULL THEN 'added' WHEN now IS NULL THEN 'removed' ELSE 'changed' END,"      \
    " was, now, 0, NULL FROM pairs WHERE iif(name = '" TL_CODE_COMMIT "', was <> now,"             \
    "  was IS NOT now) GROUP BY name ORDER BY name = '" TL_CODE_COMMIT "', was + now IS NULL, name"
/* clang-format on */

void tl_code_changes_read(tl_store *store, int64_t baseline, int64_t run, tl_table *changes)
{
    tl_table_read(changes, store,
                  tl_store_select(store, CHANGES, tl_sql_int(baseline), tl_sql_int(run)));
}

static void describe_commit(const char *lead, const tl_value *commit, tl_buffer *out)
{
    tl_buffer_printf(out, "%s%.*s%s", lead, SHORT_COMMIT, commit->text.data,
                     strchrnul(commit->text.data, ' '));
}

bool tl_code_changes_describe(const tl_table *changes, tl_buffer *out)
{
    const tl_value *last = changes->rows ? tl_table_row(changes, changes->rows - 1) : NULL;
    bool has_commit = last && strcmp(last[TL_PARAMETER_NAME].text.data, TL_CODE_COMMIT) == 0;
    size_t files = changes->rows - has_commit;
    for (size_t i = 0; i < files && i < FILES_NAMED; i++) {
        const tl_value *file = tl_table_row(changes, i);
        tl_buffer_printf(out, "%s%s %s", i ? ", " : "", file[TL_PARAMETER_NAME].text.data,
                         file[TL_PARAMETER_BASELINE].null ? "is new"
                         : file[TL_PARAMETER_VALUE].null  ? "is no longer part of it"
                                                          : "was edited");
    }
    if (files > FILES_NAMED)
        tl_buffer_printf(out, ", and %zu more", files - FILES_NAMED);
    if (has_commit) {
        describe_commit(files ? "; git commit " : "git commit ", &last[TL_PARAMETER_BASELINE], out);
        describe_commit(" → ", &last[TL_PARAMETER_VALUE], out);
    }
    return files > 0;
}
