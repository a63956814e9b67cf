#include "collector/answers/runs/report.h"

#include "collector/answers/diff/baseline.h"
#include "collector/answers/flow/edges.h"
#include "collector/answers/profile/profile.h"
#include "collector/answers/runs/processes.h"
#include "collector/answers/runs/verdict_notes.h"
#include "collector/answers/words.h"
#include "collector/rows/row_source.h"
#include "proto/wire/provenance.h"
#include "proto/wire/wire.h"

static const tl_field value_fields[TL_VALUE_FIELDS] = {
    {"execution_path", TL_TEXT}, {"name", TL_TEXT}, {"value", TL_TEXT}, {"sensitive", TL_BOOL}};
static const tl_schema value_schema = {value_fields, TL_VALUE_FIELDS};

/* A note names this many things of a kind at most. */
enum { MOST_NAMED = 5 };

static tl_table *notes_of(tl_report *self)
{
    return &self->sections[TL_REPORT_NOTES];
}

static void note_failed_tasks(tl_report *self, tl_store *store, const tl_value *run)
{
    long long failed = run[TL_RUN_FAILED_TASKS].integer, named = 0;
    if (failed == 0)
        return;
    tl_buffer text = {0};
    tl_buffer_printf(&text, "%lld %s failed%s: ", failed, failed == 1 ? "task" : "tasks",
                     tl_run_is(run, TAPLINE__STATUS__SUCCEEDED) ? ", although the run succeeded"
                                                                : "");
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT name || iif(pass, '[' || pass || ']', '') FROM tasks WHERE run = ? AND key <> 0"
        " AND status IN (" TL_SQL_FAILED ", " TL_SQL_CRASHED
        ") ORDER BY start_clock + duration, id DESC LIMIT ?",
        tl_sql_int(run[TL_RUN_ID].integer), tl_sql_int(MOST_NAMED));
    while (tl_store_step(store, row))
        tl_buffer_printf(&text, "%s%s", named++ ? ", " : "", tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
    if (named < failed)
        tl_buffer_printf(&text, " and %lld more", failed - named);
    tl_note_take(notes_of(self), "error", &text);
}

static void note_outcome(tl_report *self, tl_store *store, const tl_value *run)
{
    if (tl_run_is(run, TAPLINE__STATUS__CREATED))
        tl_note(notes_of(self), "info", "the run has not started; `tapline start %lld` starts it",
                (long long)run[TL_RUN_ID].integer);
    if (tl_run_is(run, TAPLINE__STATUS__CRASHED))
        tl_note(notes_of(self), "error",
                "the job vanished without ending its run; the times count up to when "
                "it was last seen");
    if (!run[TL_RUN_SILENT_SINCE].null)
        tl_note(notes_of(self), "warning",
                "its host is out of contact, so the job may have got further, or ended");
    note_failed_tasks(self, store, run);
    tl_buffer text = {0};
    tl_run_explain_loss(run, &text);
    tl_note_take(notes_of(self), "warning", &text);
}

static void note_tap(tl_report *self, const tl_value *tap)
{
    long long id = tap[TL_TAP_ID].integer, kept = tap[TL_TAP_KEPT].integer;
    long long matched = tap[TL_TAP_MATCHED].integer, dropped = tap[TL_TAP_DROPPED].integer;
    if (strcmp(tap[TL_TAP_STATUS].text.data, "unmatched") == 0)
        tl_note(notes_of(self), "warning", "tap %lld never matched: the run had no path '%s'%s%s",
                id, tap[TL_TAP_PATH].text.data, tap[TL_TAP_TASK].null ? "" : " in ",
                tap[TL_TAP_TASK].text.data);
    if (!tap[TL_TAP_ERROR].null)
        tl_note(notes_of(self), "warning", "tap %lld failed: %s", id, tap[TL_TAP_ERROR].text.data);
    if (dropped > 0)
        tl_note(notes_of(self), "warning", "tap %lld is incomplete: %lld of its rows were lost", id,
                dropped);
    if (tap[TL_TAP_DROPPED].null)
        tl_note(notes_of(self), "warning", "tap %lld may be incomplete: its run lost records", id);
    if (!tap[TL_TAP_MAX_ROWS].null && kept >= tap[TL_TAP_MAX_ROWS].integer && matched > kept)
        tl_note(notes_of(self), "info", "tap %lld is capped at %lld of its %lld rows", id, kept,
                matched);
    if (!tap[TL_TAP_DUMP_ERROR].null)
        tl_note(notes_of(self), "warning", "the dump of tap %lld was not written: %s", id,
                tap[TL_TAP_DUMP_ERROR].text.data);
}

static void note_paths(tl_report *self, const tl_value *run)
{
    const tl_table *paths = &self->sections[TL_REPORT_PATHS];
    bool any_rows = false, with_last_rows = false;
    for (size_t i = 0; i < paths->rows; i++) {
        const tl_value *path = tl_table_row(paths, i);
        any_rows |= path[TL_PATH_ROWS].integer > 0;
        with_last_rows |= path[TL_PATH_LAST_ROWS].integer > 0;
    }
    if (with_last_rows)
        tl_note(notes_of(self), "info",
                "the last rows were kept: `tapline export %lld PATH --at-failure`",
                (long long)run[TL_RUN_ID].integer);
    else if (any_rows && tl_run_went_wrong(run) && tl_run_has_ended(run))
        tl_note(notes_of(self), "info", "the last rows were not kept");
}

/* Returns whether the path had rows in most of the last good runs, and so made a note. */
static bool note_empty_path(tl_report *self, tl_store *store, tl_row_source source)
{
    enum { RECENT_RUNS = 5 };
    int64_t latest = 0;
    int runs = 0, with_rows = 0;
    for (; runs < RECENT_RUNS && (source.run = tl_baseline_of(store, source.run)); runs++) {
        int64_t rows = tl_row_source_passed(&source, store);
        with_rows += rows > 0;
        latest = latest ?: rows;
    }
    if (2 * with_rows <= runs)
        return false;
    tl_note(notes_of(self), "warning", "%s carried no rows, but usually does: %s the last time",
            source.path.id_string, tl_count_words(latest).text);
    return true;
}

/* After a failure, empty paths are no surprise. */
static void note_empty_paths(tl_report *self, tl_store *store, const tl_value *run)
{
    const tl_table *paths = &self->sections[TL_REPORT_PATHS];
    size_t count = tl_run_is(run, TAPLINE__STATUS__SUCCEEDED) ? paths->rows : 0;
    for (size_t i = 0, named = 0; i < count && named < MOST_NAMED; i++) {
        const tl_value *path = tl_table_row(paths, i);
        if (path[TL_PATH_ROWS].integer == 0)
            named += note_empty_path(
                self, store, (tl_row_source){run[TL_RUN_ID].integer, tl_path_name_of(path)});
    }
}

/* A path's figures come from its tap if it has one, and otherwise from the job's own profile. */
static int read_profiles(tl_report *self, tl_store *store, int64_t run, tl_report_bounds bounds,
                         tl_error *error)
{
    const tl_table *paths = &self->sections[TL_REPORT_PATHS];
    tl_table *table = &self->sections[TL_REPORT_PROFILES];
    if (!bounds.profiles)
        return 0;
    tl_arena arena = {0};
    tl_profiles stored;
    int64_t tapped = 0, untapped = 0;
    bool cut = false;
    int result = tl_profiles_read(store, run, &arena, &stored, error);
    for (size_t i = 0; i < paths->rows && tapped <= bounds.profiles && result == 0; i++) {
        tl_path_name name = tl_path_name_of(tl_table_row(paths, i));
        const tl_path_profile *own =
            tl_profiles_find_path(&stored, name.package_path, name.id_string);
        tl_kept kept = {0};
        size_t width = 0;
        if (self->sections[TL_REPORT_TAPS].rows)
            result = tl_kept_open(&kept, store, run, &name, 0, error);
        if (result == 0 && kept.rowset.rows > 0) {
            width = kept.rowset.schema.width;
            if (++tapped <= bounds.profiles)
                result = tl_profile_sample(store, &kept, bounds.columns, table, error);
        } else if (own && own->profile->sampled > 0) {
            width = own->profile->n_columns;
            if (++untapped <= bounds.profiles)
                tl_profile_list(run, own, bounds.columns, table);
        }
        cut |= (int64_t)width > bounds.columns;
        tl_kept_close(&kept);
    }
    tl_arena_free(&arena);
    if (cut || tapped > bounds.profiles || untapped > bounds.profiles)
        tl_note(notes_of(self), "info",
                "some columns are not profiled; `tapline report %lld --all` has them",
                (long long)run);
    return result;
}

/* These details are in the tree of tasks or in the notes. */
#define SHOWN_ELSEWHERE                                                                            \
    "kind = 2 AND (name IN ('" TL_WAIT_DETAIL "', '" TL_WAIT_CLOCK_DETAIL                          \
    "') OR name IN ('" TL_CPU_DETAIL "', '" TL_MEMORY_DETAIL "', '" TL_HELD_UP_DETAIL              \
    "') AND (SELECT kind >= 3 FROM tasks WHERE id = task))"

/* Those of the tasks that the report shows. Returns whether there are more than `most`. */
static bool read_values(tl_report *self, tl_store *store, Tapline__Value__Kind kind, int64_t most)
{
    const tl_table *tasks = &self->sections[TL_REPORT_TASKS];
    tl_table *values = &self->sections[TL_REPORT_PARAMETERS + kind];
    for (size_t i = 0; i < tasks->rows && (int64_t)values->rows <= most; i++) {
        const tl_value *task = tl_table_row(tasks, i);
        tl_table_read(values, store,
                      tl_store_select(store,
                                      "SELECT ?, name, value, sensitive FROM task_values WHERE"
                                      " run = ? AND task = ? AND kind = ?"
                                      " AND NOT (kind = 2 AND name GLOB '" TL_CODE_FILE "*')"
                                      " AND NOT (" SHOWN_ELSEWHERE ") ORDER BY +id LIMIT ?",
                                      tl_sql_span(task[TL_TASK_EXECUTION_PATH].text),
                                      tl_sql_int(tl_table_row(&self->run, 0)[TL_RUN_ID].integer),
                                      tl_sql_int(task[TL_TASK_ID].integer), tl_sql_int(kind),
                                      tl_sql_int(most + 1 - (int64_t)values->rows)));
    }
    return tl_table_cut(values, most);
}

static void read_sections(tl_report *self, tl_store *store, int64_t id, tl_report_bounds bounds)
{
    tl_table *sections = self->sections;
    size_t tasks_cut = tl_tasks_read(store, id, bounds.tasks, &sections[TL_REPORT_TASKS]);
    tl_paths_read(store, id, bounds.paths + 1, &sections[TL_REPORT_PATHS]);
    tl_taps_read(store, id, &sections[TL_REPORT_TAPS]);
    bool paths_cut = tl_table_cut(&sections[TL_REPORT_PATHS], bounds.paths), values_cut = false;
    for (int kind = TAPLINE__VALUE__KIND__PARAMETER; kind <= TAPLINE__VALUE__KIND__DETAIL; kind++)
        values_cut |= read_values(self, store, kind, bounds.values);
    bool messages_cut = bounds.messages && tl_events_read_digest(store, id, bounds.messages,
                                                                 &sections[TL_REPORT_MESSAGES]);

    const tl_value *run = tl_table_row(&self->run, 0);
    note_outcome(self, store, run);
    tl_note_processes(notes_of(self), store, id, 0);
    for (size_t i = 0; i < sections[TL_REPORT_TAPS].rows; i++)
        note_tap(self, tl_table_row(&sections[TL_REPORT_TAPS], i));
    note_paths(self, run);
    note_empty_paths(self, store, run);
    if (tl_run_has_ended(run))
        tl_note_unknown_inputs(notes_of(self), store, id);
    tl_note_findings(notes_of(self), store, id);
    tl_note_verdict(notes_of(self), run);
    tl_note_mark(notes_of(self), run);

    if (tasks_cut)
        tl_note(notes_of(self), "info",
                "%zu tasks are left out; `tapline report %lld --all` has them", tasks_cut,
                (long long)id);
    if (paths_cut)
        tl_note(notes_of(self), "info", "some paths are left out; `tapline paths %lld` has all",
                (long long)id);
    if (values_cut)
        tl_note(notes_of(self), "info",
                "some values are left out; `tapline report %lld --all` has them", (long long)id);
    if (messages_cut)
        tl_note(notes_of(self), "info",
                "the messages are the first, the last and the worst; `tapline log %lld` has all",
                (long long)id);
}

int tl_report_read(tl_report *self, tl_store *store, int64_t run, tl_report_bounds bounds,
                   tl_error *error)
{
    *self = (tl_report){
        .run = {&tl_run_schema},
        .sections = {{&tl_task_schema},
                     {&tl_path_schema},
                     {&tl_tap_schema},
                     {&value_schema},
                     {&value_schema},
                     {&value_schema},
                     {&tl_event_schema},
                     {&tl_profile_schema},
                     {&tl_note_schema}},
    };
    tl_store_run(store, "BEGIN");
    int result = tl_run_read(store, run, &self->run, error);
    if (result == 0)
        read_sections(self, store, run, bounds);
    if (result == 0)
        result = read_profiles(self, store, run, bounds, error);
    for (size_t i = 0; i < TL_REPORT_SECTIONS && result == 0; i++)
        result = tl_table_check(&self->sections[i], store, error);
    tl_store_run(store, "ROLLBACK");
    return result;
}

void tl_report_free(tl_report *self)
{
    tl_table_free(&self->run);
    for (size_t i = 0; i < TL_REPORT_SECTIONS; i++)
        tl_table_free(&self->sections[i]);
}
