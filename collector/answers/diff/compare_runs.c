/* Findings about two runs as wholes: how they ended, their variables and their durations. */
#include "collector/answers/diff/baseline.h"
#include "collector/answers/diff/code.h"
#include "collector/answers/diff/comparison.h"
#include "collector/answers/diff/files.h"
#include "collector/answers/runs/processes.h"
#include "collector/answers/runs/runs.h"
#include "proto/value/value_text.h"

enum { MOST_VARIABLES = 1000 };

static void describe_outcome(tl_store *store, const tl_value *run, tl_buffer *out)
{
    tl_buffer_add_text(out, run[TL_RUN_STATUS].text.data);
    if (run[TL_RUN_EXIT_CODE].integer || run[TL_RUN_SIGNAL].integer) {
        tl_buffer_add_text(out, ", ");
        tl_exit_words(&run[TL_RUN_EXIT_CODE], out);
    }
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT group_concat(name, ', ') FROM (SELECT DISTINCT name FROM tasks"
        " WHERE ?2 AND run = ?1 AND key <> 0 AND status IN (" TL_SQL_FAILED ", " TL_SQL_CRASHED
        ") ORDER BY name LIMIT 5)",
        tl_sql_int(run[TL_RUN_ID].integer), tl_sql_int(run[TL_RUN_FAILED_TASKS].integer));
    if (tl_store_step(store, row) && tl_sql_column_text(row, 0))
        tl_buffer_printf(out, " (%s failed)", tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
}

void tl_compare_outcomes(tl_comparison *self)
{
    tl_buffer texts[TL_SIDES] = {0};
    for (int side = 0; side < TL_SIDES; side++)
        describe_outcome(self->store, tl_table_row(&self->diff->sections[TL_DIFF_RUNS], side),
                         &texts[side]);
    const char *before = tl_buffer_text(&texts[TL_BEFORE]);
    const char *after = tl_buffer_text(&texts[TL_AFTER]);
    if (strcmp(before, after) != 0)
        tl_comparison_find(self, (tl_finding){"outcome", .weight = TL_WEIGHT_OUTCOME},
                           "the outcome changed: %s → %s", before, after);
    for (int side = 0; side < TL_SIDES; side++) {
        self->findings.failed |= texts[side].failed;
        tl_buffer_free(&texts[side]);
    }
}

/* Other code may well give the same data, so it does not make the runs differ. */
void tl_compare_code(tl_comparison *self)
{
    tl_table changes = {&tl_parameter_change_schema};
    tl_buffer text = {0};
    tl_code_changes_read(self->store, self->request->runs[TL_BEFORE], self->request->runs[TL_AFTER],
                         &changes);
    bool in_files = tl_code_changes_describe(&changes, &text);
    tl_finding finding = {"code", .weight = in_files ? TL_WEIGHT_NEW_COLUMN : TL_WEIGHT_ORDER,
                          .harmless = true};
    if (text.size)
        tl_comparison_find(self, finding, "the %s changed: %s", in_files ? "code" : "repository",
                           tl_buffer_text(&text));
    self->findings.failed |= changes.cells.failed || text.failed;
    tl_buffer_free(&text);
    tl_table_free(&changes);
}

static bool read_figure(const tl_value *text, double *figure)
{
    tl_value value;
    if (text->null || tl_value_parse(TL_DOUBLE, 0, text->text, &value) < 0)
        return false;
    *figure = value.real;
    return isfinite(value.real);
}

/* A number is a result of the run, so it counts as data. Other values, such as a file's name or a
 * time, are expected to change, as parameters are. */
static void find_variable(tl_comparison *self, const tl_value *row)
{
    const char *name = row[TL_PARAMETER_NAME].text.data,
               *change = row[TL_PARAMETER_CHANGE].text.data;
    const tl_value *before = &row[TL_PARAMETER_BASELINE], *after = &row[TL_PARAMETER_VALUE];
    tl_finding finding = {"variable", .weight = TL_WEIGHT_DURATION, .harmless = true};
    if (strcmp(change, "changed") != 0) {
        tl_comparison_find(self, finding, "the variable %s %s", name,
                           strcmp(change, "added") == 0 ? "is new" : "was not recorded this time");
        return;
    }
    double was = 0, now = 0;
    bool was_figure = read_figure(before, &was), is_figure = read_figure(after, &now);
    if (was_figure != is_figure || was != now)
        finding = (tl_finding){"variable", .weight = was_figure && is_figure
                                                         ? tl_weight_of_change(was, now)
                                                         : TL_WEIGHT_SHAPE};
    const char *values = tl_comparison_contrast(self, *before, *after);
    if (was != 0 && now / was >= 2)
        tl_comparison_find(self, finding, "the variable %s is %s times what it was: %s", name,
                           tl_number_words(round(now / was * 10) / 10).text, values);
    else
        tl_comparison_find(self, finding, "the variable %s changed: %s", name, values);
}

void tl_compare_variables(tl_comparison *self)
{
    tl_table changes = {&tl_parameter_change_schema};
    tl_variable_changes_read(self->store, self->request->runs[TL_BEFORE],
                             self->request->runs[TL_AFTER], MOST_VARIABLES, &changes);
    for (size_t i = 0; i < changes.rows; i++)
        find_variable(self, tl_table_row(&changes, i));
    self->findings.failed |= changes.cells.failed;
    tl_table_free(&changes);
}

/* Other findings say how tables differ. Of any other file, this is all that is known. */
void tl_compare_files(tl_comparison *self)
{
    sqlite3_stmt *row = tl_file_changes_select(self->store, self->request->runs[TL_BEFORE],
                                               self->request->runs[TL_AFTER], true);
    while (tl_store_step(self->store, row)) {
        bool tables = sqlite3_column_int(row, TL_FILE_CHANGE_OF_TABLES);
        tl_comparison_find(self,
                           (tl_finding){"file",
                                        .weight = tables ? TL_WEIGHT_ORDER : TL_WEIGHT_VALUES,
                                        .harmless = tables},
                           "the %s changed: %s → %s", tl_sql_column_text(row, TL_PARAMETER_NAME),
                           tl_sql_column_text(row, TL_PARAMETER_BASELINE),
                           tl_sql_column_text(row, TL_PARAMETER_VALUE));
    }
    tl_store_finish(self->store, row);
}

/* The tasks whose time, over all their passes, halved or doubled, and moved by a second or more.
 * A short command may be seen in one run and not in the other, and so may the end of a stage. */
void tl_compare_durations(tl_comparison *self)
{
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT iif(min(key = 0), 'the run', max(name)),"
        " sum(iif(run = ?1, duration, NULL)) / 1000000 AS was,"
        " sum(iif(run = ?2, duration, NULL)) / 1000000 AS now FROM tasks WHERE run IN (?1, ?2)"
        " AND " TL_SQL_END_WAS_SEEN
        " GROUP BY package_path HAVING (max(kind) < 3 OR sum(run = ?1) = sum(run = ?2))"
        " AND abs(now - was) >= 1000 AND max(now, was) >= 2 * min(now, "
        "was)"
        " ORDER BY abs(now - was) DESC LIMIT 5",
        tl_sql_int(self->request->runs[TL_BEFORE]), tl_sql_int(self->request->runs[TL_AFTER]));
    while (tl_store_step(self->store, row)) {
        int64_t before = sqlite3_column_int64(row, 1), after = sqlite3_column_int64(row, 2);
        tl_comparison_find(
            self, (tl_finding){"duration", .weight = TL_WEIGHT_DURATION, .harmless = true},
            "%s was %s: %s → %s", tl_sql_column_text(row, 0), after > before ? "slower" : "quicker",
            tl_duration_words(before).text, tl_duration_words(after).text);
    }
    tl_store_finish(self->store, row);
}
