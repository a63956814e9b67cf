#include "collector/answers/why/why.h"

#include "collector/answers/diff/baseline.h"
#include "collector/answers/diff/code.h"
#include "collector/answers/log/events.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/findings.h"
#include "collector/answers/runs/processes.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/why/advice.h"
#include "collector/answers/why/cause.h"
#include "collector/answers/why/likely_row.h"
#include "collector/answers/why/place.h"
#include "collector/answers/why/unusual.h"
#include "collector/answers/words.h"
#include "collector/rows/table_json.h"
#include "proto/wire/wire.h"

enum { MESSAGES = 10, PARAMETERS = 50, EARLIER_RUNS = 20 };

static const tl_field verdict_fields[TL_VERDICT_FIELDS] = {
    {"summary", TL_TEXT},
    {"cause", TL_TEXT},
    {"failed_step", TL_TEXT},
    {"memory_evidence", TL_TEXT},
    {"baseline_execution_id", TL_INT},
    {"runs_compared", TL_INT},
    {"unusual_since_execution_id", TL_INT},
};
static const tl_field culprit_fields[TL_CULPRIT_FIELDS] = {
    {"statistics_id", TL_INT}, {"executable_name", TL_TEXT}, {"package_path", TL_TEXT},
    {"pass", TL_INT},          {"is_stage", TL_BOOL},        {"status", TL_TEXT},
    {"exit_code", TL_INT},     {"signal", TL_INT},
};
static const tl_field near_fields[TL_NEAR_FIELDS] = {
    {"opening_id", TL_INT},
    {"side", TL_TEXT},
    {"package_path", TL_TEXT},
    {"dataflow_path_id_string", TL_TEXT},
    {"source_component_name", TL_TEXT},
    {"destination_component_name", TL_TEXT},
    {"rows_sent", TL_INT},
    {"last_batch", TL_INT},
    {"piped", TL_BOOL},
    {"bad_row", TL_INT},
};
static const tl_field example_fields[TL_EXAMPLES_FIELDS] = {{"package_path", TL_TEXT},
                                                            {"dataflow_path_id_string", TL_TEXT},
                                                            {"are_last_rows", TL_BOOL},
                                                            {"check", TL_TEXT}};
static const tl_field likely_fields[TL_LIKELY_FIELDS] = {
    {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"row", TL_INT},           {"line", TL_INT},
    {"column", TL_TEXT},       {"value", TL_TEXT},
    {"evidence", TL_TEXT},     {"reason", TL_TEXT},
    {"offset", TL_INT},
};
static const tl_field command_fields[TL_COMMAND_FIELDS] = {{"command", TL_TEXT},
                                                           {"purpose", TL_TEXT}};

static const struct {
    const char *name;
    const tl_schema *schema;
} tables[TL_WHY_TABLES] = {
    {NULL, &tl_run_schema},
    {NULL, &(tl_schema){verdict_fields, TL_VERDICT_FIELDS}},
    {"task", &(tl_schema){culprit_fields, TL_CULPRIT_FIELDS}},
    {"error", &tl_event_schema},
    {"messages", &tl_event_schema},
    {"parameters", &tl_parameter_change_schema},
    {"code", &tl_parameter_change_schema},
    {"variables", &tl_parameter_change_schema},
    {"surroundings", &tl_parameter_change_schema},
    {"new_lines", &tl_event_schema},
    {"new_warnings", &tl_event_schema},
    {"same_cause", &tl_run_schema},
    {"notes", &tl_note_schema},
    {"commands", &(tl_schema){command_fields, TL_COMMAND_FIELDS}},
    {"paths", &(tl_schema){near_fields, TL_NEAR_FIELDS}},
    {NULL, &tl_finding_schema}, /* JSON has them with the run */
    {"examples", &(tl_schema){example_fields, TL_EXAMPLES_FIELDS}},
    {"likely_row", &(tl_schema){likely_fields, TL_LIKELY_FIELDS}},
};

/* Runs that said nothing are alike if they ended alike. Returns how many runs it went through. */
static int64_t find_same_cause(tl_why *self, tl_store *store, int64_t run, tl_span cause)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT e.id, e.status IN (" TL_SQL_FAILED ", " TL_SQL_CRASHED
        ") OR e.failed_tasks, e.status = r.status"
        " AND e.exit_code IS r.exit_code AND e.signal IS r.signal FROM runs r CROSS JOIN runs e"
        " INDEXED BY runs_by_package ON e.package = r.package AND e.id < r.id WHERE r.id = ?"
        " ORDER BY e.id DESC LIMIT ?",
        tl_sql_int(run), tl_sql_int(EARLIER_RUNS));
    tl_table error = {&tl_event_schema}, *same = &self->tables[TL_WHY_SAME_CAUSE];
    int64_t count = 0;
    for (; tl_store_step(store, row); count++, tl_table_clear(&error)) {
        int64_t earlier = sqlite3_column_int64(row, 0);
        if (sqlite3_column_int(row, 1) && (cause.size || sqlite3_column_int(row, 2)) &&
            tl_cause_is_same(cause, tl_cause_read(store, earlier, &error)))
            same->cells.failed |= tl_run_read(store, earlier, same, NULL) < 0;
    }
    tl_store_finish(store, row);
    tl_table_free(&error);
    return count;
}

/* A control group may hold other processes, so a kill there counts only if this job got one. */
static const char *find_memory_evidence(const tl_why *self, tl_store *store, int64_t run,
                                        tl_span cause)
{
    if (tl_cause_blames_memory(cause))
        return "its error says so";
    bool seen = tl_why_was_killed(self) &&
                tl_store_int(store,
                             "SELECT 1 FROM task_values WHERE run = ?1 AND kind = 2 AND name = ?2"
                             " AND task IN (SELECT id FROM tasks WHERE run = ?1 AND key = 0"
                             "  UNION SELECT id FROM tasks WHERE id = ?3"
                             "  UNION SELECT parent FROM tasks WHERE id = ?3)",
                             tl_sql_int(run), tl_sql_text(TL_OOM_DETAIL),
                             tl_sql_int(tl_why_first(self, TL_WHY_TASK)
                                            ? tl_why_first(self, TL_WHY_TASK)[TL_CULPRIT_ID].integer
                                            : 0));
    return seen ? "the kernel counted an out-of-memory kill in its control group" : NULL;
}

static void describe_task(const tl_value *task, const char *step, tl_buffer *out)
{
    const char *status = task[TL_CULPRIT_STATUS].text.data,
               *path = task[TL_CULPRIT_PACKAGE_PATH].text.data;
    const char *inner = "\\Package\\";
    if (task[TL_CULPRIT_IS_STAGE].boolean)
        tl_buffer_printf(out, "The stage `%s`", step);
    else
        tl_buffer_printf(out, "The task '%s'",
                         path + (strncmp(path, inner, strlen(inner)) ? 0 : strlen(inner)));
    if (!task[TL_CULPRIT_PASS].null)
        tl_buffer_printf(out, ", in pass %lld,", (long long)task[TL_CULPRIT_PASS].integer);
    tl_buffer_printf(out, " %s%s",
                     strcmp(status, "running") == 0    ? "is "
                     : strcmp(status, "canceled") == 0 ? "was "
                                                       : "",
                     status);
    if (step && !task[TL_CULPRIT_IS_STAGE].boolean)
        tl_buffer_printf(out, " at '%s'", step);
    if (task[TL_CULPRIT_EXIT_CODE].integer || task[TL_CULPRIT_SIGNAL].integer) {
        tl_buffer_add_text(out, " with ");
        tl_exit_words(&task[TL_CULPRIT_EXIT_CODE], out);
    }
}

static void describe_finding(const tl_value *finding, tl_buffer *out)
{
    tl_buffer_add_text(out, "The run is unusual");
    if (!finding[TL_UNUSUAL_PATH].null)
        tl_buffer_printf(out, ", first on %s", finding[TL_UNUSUAL_PATH].text.data);
    tl_buffer_printf(out, ": %s", finding[TL_UNUSUAL_MESSAGE].text.data);
}

static void summarise(const tl_why *self, const char *step, tl_buffer *out)
{
    const tl_value *run = tl_why_first(self, TL_WHY_RUN), *task = tl_why_first(self, TL_WHY_TASK);
    bool succeeded = tl_run_is(run, TAPLINE__STATUS__SUCCEEDED);
    if (task) {
        describe_task(task, step, out);
        tl_buffer_add_text(out, succeeded ? ", although the run succeeded" : "");
    } else if (tl_why_is_only_unusual(self)) {
        describe_finding(tl_why_first(self, TL_WHY_FINDINGS), out);
    } else if (succeeded && tl_why_first(self, TL_WHY_ERROR)) {
        tl_buffer_add_text(out, "The job logged an error, although the run succeeded");
    } else if (tl_run_is(run, TAPLINE__STATUS__FAILED)) {
        bool has_status = run[TL_RUN_EXIT_CODE].integer || run[TL_RUN_SIGNAL].integer;
        tl_buffer_add_text(out, run[TL_RUN_SIGNAL].integer ? "The job was killed by "
                                : has_status               ? "The job failed with "
                                                           : "The job failed");
        tl_exit_words(&run[TL_RUN_EXIT_CODE], out);
    } else {
        tl_buffer_add_text(out, succeeded ? "Nothing failed"
                                : tl_run_is(run, TAPLINE__STATUS__CRASHED)
                                    ? "The job vanished without ending its run"
                                : tl_run_is(run, TAPLINE__STATUS__CANCELED) ? "The run was canceled"
                                : tl_run_is(run, TAPLINE__STATUS__CREATED)
                                    ? "The run has not started"
                                    : "The run is going on, and no task has failed");
    }
    if (run[TL_RUN_FAILED_TASKS].integer > 1)
        tl_buffer_printf(out, "; %lld tasks failed in all",
                         (long long)run[TL_RUN_FAILED_TASKS].integer);
    if (!succeeded && tl_run_is_unusual(run)) /* only its inputs were judged */
        tl_buffer_printf(out, "; %s", run[TL_RUN_FIRST_FINDING].text.data);
    tl_buffer_add_byte(out, '.');
}

/* Finds the earlier runs that were like this one, and gives how many it went through. */
static tl_value find_earlier(tl_why *self, tl_store *store, int64_t run, tl_span cause)
{
    if (tl_run_went_wrong(tl_why_first(self, TL_WHY_RUN)))
        return (tl_value){.integer = find_same_cause(self, store, run, cause)};
    if (tl_why_first(self, TL_WHY_FINDINGS))
        return (tl_value){.integer = tl_why_find_same_finding(self, store, EARLIER_RUNS)};
    return (tl_value){.null = true};
}

static int investigate(tl_why *self, tl_store *store, int64_t run, tl_error *error)
{
    tl_findings_read(store, run, &self->tables[TL_WHY_FINDINGS]);
    bool went_wrong = tl_run_went_wrong(tl_why_first(self, TL_WHY_RUN));
    bool unusual = tl_why_first(self, TL_WHY_FINDINGS);
    tl_span cause = tl_span_of("");
    if (went_wrong)
        cause = tl_cause_read(store, run, &self->tables[TL_WHY_ERROR]);
    else
        tl_events_read_first_error(store, run, &self->tables[TL_WHY_ERROR]);
    int64_t bad_line =
        went_wrong || tl_why_first(self, TL_WHY_ERROR) ? 0 : tl_events_find_bad_line(store, run);
    tl_events_read_one(store, bad_line, &self->tables[TL_WHY_ERROR]);
    tl_events_read_last(store, run, MESSAGES, &self->tables[TL_WHY_MESSAGES]);
    if (went_wrong || unusual || tl_why_first(self, TL_WHY_ERROR))
        tl_cause_read_new_lines(store, run, &self->tables[TL_WHY_NEW_LINES],
                                &self->tables[TL_WHY_NEW_WARNINGS]);
    tl_why_find_task(self, store);
    const char *step =
        tl_why_is_only_unusual(self) && !bad_line ? NULL : tl_why_find_paths(self, store);
    int64_t baseline = tl_baseline_of(store, run);
    if (baseline)
        tl_parameter_changes_read(store, baseline, run, PARAMETERS,
                                  &self->tables[TL_WHY_PARAMETERS]);
    if (baseline)
        tl_code_changes_read(store, baseline, run, &self->tables[TL_WHY_CODE]);
    if (baseline && unusual)
        tl_why_find_changes(self, store, baseline);

    tl_buffer summary = {0};
    summarise(self, step, &summary);
    tl_processes_summarise(store, run, &summary);
    tl_table *verdict = &self->tables[TL_WHY_VERDICT];
    tl_table_add(verdict,
                 (tl_value[]){
                     {.text = tl_buffer_span(&summary)},
                     {.text = cause, .null = cause.size == 0},
                     tl_text_value(step),
                     tl_text_value(find_memory_evidence(self, store, run, cause)),
                     {.integer = baseline, .null = !baseline},
                     find_earlier(self, store, run, cause),
                     {.integer = unusual ? tl_why_find_onset(self, store) : 0, .null = !unusual},
                 });
    bool whole = !summary.failed && verdict->rows == 1;
    tl_buffer_free(&summary);
    int result = whole ? tl_why_read_rows(self, store, error) : tl_fail_memory(error);
    if (result == 0 && (went_wrong || bad_line))
        result = tl_why_find_likely_row(self, store, error);
    if (result == 0 && tl_why_is_only_unusual(self))
        result = tl_why_read_examples(self, store, error);
    if (result == 0)
        tl_why_advise(self, store);
    return result;
}

int tl_why_read(tl_why *self, tl_store *store, int64_t run, tl_error *error)
{
    *self = (tl_why){0};
    for (size_t i = 0; i < TL_WHY_TABLES; i++)
        self->tables[i].schema = tables[i].schema;
    tl_store_run(store, "BEGIN");
    int result = tl_run_read(store, run, &self->tables[TL_WHY_RUN], error);
    if (result == 0)
        result = investigate(self, store, run, error);
    for (size_t i = 0; i < TL_WHY_TABLES && result == 0; i++)
        result = tl_table_check(&self->tables[i], store, error);
    tl_store_run(store, "ROLLBACK");
    return result;
}

void tl_why_free(tl_why *self)
{
    for (size_t i = 0; i < TL_WHY_TABLES; i++)
        tl_table_free(&self->tables[i]);
    for (size_t i = 0; i < TL_WHY_PATHS_MAX; i++)
        tl_table_free(&self->rows[i].table);
    tl_table_free(&self->examples.table);
    tl_table_free(&self->likely.table);
    tl_arena_free(&self->arena);
}

/* Values are in arrays, since a column may have any name. */
static void add_rows(const char *key, const tl_why_rows *rows, tl_buffer *out)
{
    const tl_schema *schema = &rows->schema;
    tl_json_begin_array(out, "columns");
    for (size_t i = 1; i < schema->width; i++)
        tl_json_text(out, NULL, schema->fields[i].name);
    tl_json_end_array(out);
    tl_json_begin_array(out, key);
    for (size_t row = 0; row < rows->table.rows; row++) {
        const tl_value *values = tl_table_row(&rows->table, row);
        tl_json_begin_object(out, NULL);
        tl_json_int(out, "row", values[0].integer);
        tl_json_begin_array(out, "values");
        for (size_t i = 1; i < schema->width; i++) {
            tl_json_key(out, NULL);
            tl_json_value(schema->fields[i].type, schema->fields[i].scale, &values[i], out);
        }
        tl_json_end_array(out);
        tl_json_end_object(out);
    }
    tl_json_end_array(out);
}

static void add_with_rows(const tl_why *self, tl_why_table table, const tl_why_rows *rows,
                          tl_buffer *out)
{
    if (self->tables[table].rows == 0) {
        tl_json_null(out, tables[table].name);
        return;
    }
    tl_json_begin_row(tables[table].name, &self->tables[table], 0, out);
    add_rows("rows", rows, out);
    tl_json_end_object(out);
}

void tl_why_json(const tl_why *self, tl_buffer *out)
{
    tl_json_begin_row(NULL, &self->tables[TL_WHY_RUN], 0, out);
    tl_json_members(tables[TL_WHY_VERDICT].schema, tl_why_first(self, TL_WHY_VERDICT), out);
    for (size_t i = TL_WHY_TASK; i <= TL_WHY_ERROR; i++) {
        if (self->tables[i].rows) {
            tl_json_begin_row(tables[i].name, &self->tables[i], 0, out);
            tl_json_end_object(out);
        } else {
            tl_json_null(out, tables[i].name);
        }
    }
    for (size_t i = TL_WHY_MESSAGES; i < TL_WHY_PATHS; i++)
        tl_json_table(tables[i].name, &self->tables[i], out);
    tl_json_begin_array(out, tables[TL_WHY_PATHS].name);
    for (size_t row = 0; row < self->tables[TL_WHY_PATHS].rows; row++) {
        tl_json_begin_row(NULL, &self->tables[TL_WHY_PATHS], row, out);
        add_rows("last_rows", &self->rows[row], out);
        tl_json_end_object(out);
    }
    tl_json_end_array(out);
    add_with_rows(self, TL_WHY_EXAMPLES, &self->examples, out);
    add_with_rows(self, TL_WHY_LIKELY, &self->likely, out);
    tl_json_end_line(out);
}
