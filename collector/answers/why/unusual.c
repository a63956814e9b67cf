#include "collector/answers/why/unusual.h"

#include "collector/answers/diff/baseline.h"
#include "collector/answers/diff/files.h"
#include "collector/answers/runs/findings.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/verdict/checks.h"
#include "collector/answers/why/place.h"
#include "collector/rows/examples.h"
#include "collector/rows/row_source.h"

enum { ONSET_RUNS = 1000, CHANGES = 50, EXAMPLES = 8 };

/* ---- Since when ---- */

/* Selects this home's earlier runs that were judged, newest first, each with whether it had the
 * first finding too, in the same direction. */
static sqlite3_stmt *select_earlier(const tl_why *self, tl_store *store, int64_t most)
{
    return tl_store_select(
        store,
        "SELECT e.id, EXISTS (SELECT 1 FROM findings g WHERE g.run = e.id AND g.kind = f.kind"
        "  AND g.task IS f.task AND g.path IS f.path AND g.column_name IS f.column_name"
        "  AND (g.value > g.usual_high) IS (f.value > f.usual_high)"
        "  AND (f.path NOT NULL AND f.kind <> '" TL_FINDING_CHECK "' OR g.figure IS f.figure))"
        " FROM runs r CROSS JOIN findings f ON f.run = r.id AND f.position = 1"
        " CROSS JOIN runs e INDEXED BY runs_by_package ON e.package = r.package AND e.id < r.id"
        " WHERE r.id = ? AND r.id NOT IN imported_runs AND e.id NOT IN imported_runs"
        " AND e.verdict NOT NULL ORDER BY e.id DESC LIMIT ?",
        tl_sql_int(tl_why_run(self)), tl_sql_int(most));
}

int64_t tl_why_find_same_finding(tl_why *self, tl_store *store, int64_t most)
{
    tl_table *same = &self->tables[TL_WHY_SAME_CAUSE];
    sqlite3_stmt *row = select_earlier(self, store, most);
    int64_t count = 0;
    for (; tl_store_step(store, row); count++)
        if (sqlite3_column_int(row, 1))
            same->cells.failed |= tl_run_read(store, sqlite3_column_int64(row, 0), same, NULL) < 0;
    tl_store_finish(store, row);
    return count;
}

int64_t tl_why_find_onset(const tl_why *self, tl_store *store)
{
    int64_t onset = tl_why_run(self);
    sqlite3_stmt *row = select_earlier(self, store, ONSET_RUNS);
    while (tl_store_step(store, row) && sqlite3_column_int(row, 1))
        onset = sqlite3_column_int64(row, 0);
    tl_store_finish(store, row);
    return onset;
}

/* ---- What else changed ---- */

static void read_surroundings(tl_store *store, int64_t baseline, int64_t run, tl_table *table)
{
    tl_table_read(
        table, store,
        tl_store_select(
            store,
            "WITH facts (run, name, value) AS ("
            " SELECT id, 'host', host FROM runs WHERE id IN (?1, ?2) UNION ALL"
            " SELECT id, 'user', user FROM runs WHERE id IN (?1, ?2) UNION ALL"
            " SELECT id, 'version', project_version || '' FROM runs WHERE id IN (?1, ?2) UNION ALL"
            " SELECT t.run, v.name, v.value FROM tasks t CROSS JOIN task_values v"
            "  ON v.run = t.run AND v.task = t.id AND v.kind = 2 AND v.name IN ('command', "
            "'folder')"
            "  WHERE t.run IN (?1, ?2) AND t.key = 0)"
            " SELECT '\\Package', name, 'changed', was.value, now.value, 0, NULL"
            " FROM facts was JOIN facts now USING (name)"
            " WHERE was.run = ?1 AND now.run = ?2 AND was.value <> now.value ORDER BY name",
            tl_sql_int(baseline), tl_sql_int(run)));
}

void tl_why_find_changes(tl_why *self, tl_store *store, int64_t baseline)
{
    int64_t run = tl_why_run(self);
    tl_variable_changes_read(store, baseline, run, CHANGES, &self->tables[TL_WHY_VARIABLES]);
    read_surroundings(store, baseline, run, &self->tables[TL_WHY_SURROUNDINGS]);
    tl_table_read(&self->tables[TL_WHY_SURROUNDINGS], store,
                  tl_file_changes_select(store, baseline, run, false));
}

/* ---- Example rows ---- */

static int copy_examples(tl_why *self, const tl_example_list *list, tl_error *error)
{
    tl_value *values = tl_why_rows_begin(&self->examples, &list->schema, &self->arena);
    if (!values)
        return tl_fail_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        values[0] = (tl_value){.integer = (int64_t)list->rows[i].position + 1};
        memcpy(values + 1, list->rows[i].cells, list->schema.width * sizeof *values);
        tl_table_add(&self->examples.table, values);
    }
    return self->examples.table.cells.failed ? tl_fail_memory(error) : 0;
}

/* The job picks its examples for their odd cells, which say nothing of a column's numbers. */
static bool is_about_odd_cells(const tl_value *finding)
{
    static const char *const kinds[] = {"nulls", "zeros",    "strays", "placeholder", "padding",
                                        "case",  "encoding", "format", "length",      "type"};
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        if (strcmp(finding[TL_UNUSUAL_KIND].text.data, kinds[i]) == 0)
            return !finding[TL_UNUSUAL_COLUMN].null;
    return false;
}

static int64_t newest_opening_with_last_rows(tl_store *store, const tl_row_source *source)
{
    return tl_store_int(
        store, "SELECT max(path), ?4 FROM blocks WHERE tap IS NULL AND path IN " TL_SOURCE_PATHS,
        TL_SOURCE_VALUES(source));
}

/* Returns the check whose rows are behind a finding, or 0 if the store has none of them. */
static int64_t check_behind(const tl_why *self, tl_store *store, const tl_value *finding)
{
    if (strcmp(finding[TL_UNUSUAL_KIND].text.data, TL_FINDING_CHECK) != 0)
        return 0;
    tl_row_source source = {tl_why_run(self), tl_finding_path(finding)};
    return tl_store_int(store,
                        "SELECT id, ?4" TL_TAPS_WITH_TOTALS " AND alert AND NOT pruned AND kept > 0"
                        " AND coalesce(filter, '" TL_CHECK_OF_ANY_ROW "') = ?5 ORDER BY kept DESC",
                        TL_SOURCE_VALUES(&source), tl_sql_span(finding[TL_UNUSUAL_FIGURE].text));
}

const tl_value *tl_why_find_check(const tl_why *self, tl_store *store, int64_t *tap)
{
    const tl_table *findings = &self->tables[TL_WHY_FINDINGS];
    for (size_t i = 0; i < findings->rows; i++)
        if ((*tap = check_behind(self, store, tl_table_row(findings, i))))
            return tl_table_row(findings, i);
    return NULL;
}

static int read_caught_rows(tl_why *self, tl_store *store, const tl_value *finding, int64_t tap,
                            tl_error *error)
{
    tl_row_source source = {tl_why_run(self), tl_finding_path(finding), tap};
    tl_table_add(&self->tables[TL_WHY_EXAMPLES], (tl_value[]){finding[TL_UNUSUAL_TASK],
                                                              finding[TL_UNUSUAL_PATH],
                                                              {.boolean = false},
                                                              finding[TL_UNUSUAL_FIGURE]});
    return tl_why_read_source(self, store, &source, &self->examples, error);
}

int tl_why_read_examples(tl_why *self, tl_store *store, tl_error *error)
{
    int64_t tap = 0;
    const tl_value *check = tl_why_find_check(self, store, &tap);
    if (check)
        return read_caught_rows(self, store, check, tap, error);
    const tl_value *finding = tl_why_first(self, TL_WHY_FINDINGS);
    if (finding[TL_UNUSUAL_PATH].null)
        return 0;
    tl_row_source source = {tl_why_run(self), tl_finding_path(finding)};
    tl_example_list list = {0};
    int result = 0;
    if (is_about_odd_cells(finding))
        result =
            tl_examples_read(store, source.run, &source.path, finding[TL_UNUSUAL_COLUMN].text.data,
                             EXAMPLES, &self->arena, &list, error);
    if (result < 0)
        return result;
    result = list.count
                 ? copy_examples(self, &list, error)
                 : tl_why_read_last_rows(self, store, newest_opening_with_last_rows(store, &source),
                                         &self->examples, error);
    if (self->examples.table.rows > 0)
        tl_table_add(&self->tables[TL_WHY_EXAMPLES], (tl_value[]){finding[TL_UNUSUAL_TASK],
                                                                  finding[TL_UNUSUAL_PATH],
                                                                  {.boolean = list.count == 0},
                                                                  {.null = true}});
    return result;
}
