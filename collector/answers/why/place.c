#include "collector/answers/why/place.h"

#include <signal.h>

#include "collector/answers/flow/edges.h"
#include "collector/answers/log/events.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/why/cause.h"
#include "collector/rows/cursor.h"
#include "proto/wire/provenance.h"

enum { ROWS_MAX = 20 };

/* ---- The task ---- */

#define SELECT_CULPRIT                                                                             \
    "SELECT t.id, t.name, t.package_path, nullif(t.pass, 0), t.kind = 3," TL_SQL_STATUS(           \
        "t.status") ", t.exit_code, nullif(t.signal, 0) FROM tasks t "

#define IN_DOUBT(order)                                                                            \
    "(SELECT * FROM tasks INDEXED BY tasks_in_doubt WHERE run = ?1 AND status "                    \
    "<> " TL_SQL_SUCCEEDED " AND status = ?2 AND key <> 0 AND kind <> " TL_SQL_COMMAND             \
    " ORDER BY id " order " LIMIT 1000)"

/* The stages that ran beside one, in their order. */
static void read_pipeline(tl_store *store, int64_t stage, tl_table *stages)
{
    tl_table_read(stages, store,
                  tl_store_select(store,
                                  SELECT_CULPRIT
                                  "NOT INDEXED, tasks s WHERE s.id = ?1 AND t.kind = 3"
                                  " AND t.id BETWEEN ?1 - 256 AND ?1 + 256 AND t.parent = s.parent"
                                  " AND t.start_clock <= coalesce(s.start_clock + s.duration, 9e18)"
                                  " AND s.start_clock <= coalesce(t.start_clock + t.duration, 9e18)"
                                  " ORDER BY t.id",
                                  tl_sql_int(stage)));
}

static bool has_failed(const tl_value *task)
{
    return strcmp(task[TL_CULPRIT_STATUS].text.data, "failed") == 0;
}

static bool mentions_broken_pipe(const tl_table *events)
{
    for (size_t i = 0; i < events->rows; i++)
        if (tl_cause_is_broken_pipe(tl_table_row(events, i)[TL_EVENT_MESSAGE].text))
            return true;
    return false;
}

/* A stage that fails starves those after it, so the first is to blame. But it also breaks the pipe
 * of those before it: where there is a sign of that, the blame moves on. */
static int64_t blame_stage(const tl_why *self, tl_store *store, int64_t blamed)
{
    tl_table stages = {self->tables[TL_WHY_TASK].schema};
    read_pipeline(store, blamed, &stages);
    bool excused = true, pipe_broke = mentions_broken_pipe(&self->tables[TL_WHY_MESSAGES]);
    for (size_t i = 0; i < stages.rows; i++) {
        const tl_value *stage = tl_table_row(&stages, i);
        if (excused && has_failed(stage)) {
            blamed = stage[TL_CULPRIT_ID].integer;
            excused = pipe_broke;
        }
        excused |= stage[TL_CULPRIT_SIGNAL].integer == SIGPIPE;
    }
    tl_table_free(&stages);
    return blamed;
}

/* The innermost of those that ended first. Of stages it is the last instead, since a shell goes on
 * after one has failed, and the end of stderr is about the last. */
static int64_t find_in_status(tl_store *store, int64_t run, Tapline__Status status)
{
    return tl_store_int(
        store,
        "SELECT iif(kind = 3, (SELECT max(id) FROM " IN_DOUBT(
            "DESC") " WHERE kind = 3), id)"
                    " FROM " IN_DOUBT("") " ORDER BY start_clock + duration, id DESC LIMIT 1",
        tl_sql_int(run), tl_sql_int(status));
}

void tl_why_find_task(tl_why *self, tl_store *store)
{
    const tl_value *run = tl_why_first(self, TL_WHY_RUN);
    int64_t id = tl_why_run(self), task = 0;
    if (tl_run_is(run, TAPLINE__STATUS__CANCELED))
        task = find_in_status(store, id, TAPLINE__STATUS__CANCELED);
    if (tl_run_is(run, TAPLINE__STATUS__CRASHED))
        task = find_in_status(store, id, TAPLINE__STATUS__CRASHED);
    task = task ?: find_in_status(store, id, TAPLINE__STATUS__FAILED);
    task = task ?: find_in_status(store, id, TAPLINE__STATUS__CRASHED);
    if (!task && tl_run_is(run, TAPLINE__STATUS__RUNNING))
        task = find_in_status(store, id, TAPLINE__STATUS__RUNNING);
    if (tl_store_int(store, "SELECT kind = 3 FROM tasks WHERE id = ?", tl_sql_int(task))) {
        /* Unless one of them failed, no stage stands out from those beside it. */
        bool failed = tl_store_int(
            store, "SELECT status = " TL_SQL_FAILED " FROM tasks WHERE id = ?", tl_sql_int(task));
        task = failed ? blame_stage(self, store, task) : 0;
    }
    tl_table_read(&self->tables[TL_WHY_TASK], store,
                  tl_store_select(store, SELECT_CULPRIT "WHERE id = ?", tl_sql_int(task)));
}

/* ---- The paths ---- */

#define SELECT_NEAR(choice)                                                                        \
    "SELECT p.id, 'on', t.package_path, p.id_string, p.source, p.destination,"                     \
    " iif(p.uncounted, NULL, p.rows),"                                                             \
    " p.last_batch, p.piped, p.bad_position + 1 FROM (SELECT * FROM paths INDEXED BY"              \
    " paths_by_task WHERE run = ?1 AND " choice " ORDER BY task DESC, id DESC LIMIT 200) p"        \
    " CROSS JOIN tasks t ON t.id = p.task ORDER BY p.open_clock NULLS LAST, p.id"

/* One model's count of rows says nothing of another's failure. */
#define NOT_OF_DBT                                                                                 \
    " AND NOT EXISTS (SELECT 1 FROM task_values v WHERE v.run = ?1 AND v.task = paths.task"        \
    " AND v.kind = 2 AND v.name = '" TL_DBT_STATUS "')"

/* Those of the task, or of the nearest round it that has any, or else of the run's last tasks. */
static void read_candidates(const tl_why *self, tl_store *store, tl_table *paths)
{
    const tl_value *culprit = tl_why_first(self, TL_WHY_TASK);
    const tl_sql_value run = tl_sql_int(tl_why_run(self));
    int64_t task = culprit ? culprit[TL_CULPRIT_ID].integer : 0;
    for (; task && paths->rows == 0;
         task = tl_store_int(store, "SELECT parent FROM tasks WHERE id = ?", tl_sql_int(task)))
        tl_table_read(paths, store,
                      tl_store_select(store, SELECT_NEAR("task = ?2"), run, tl_sql_int(task)));
    if (paths->rows == 0)
        tl_table_read(paths, store,
                      tl_store_select(store, SELECT_NEAR("task > 0" NOT_OF_DBT), run));
}

static void choose(tl_why *self, tl_value *path, const char *side)
{
    tl_table *chosen = &self->tables[TL_WHY_PATHS];
    for (size_t i = 0; path && i < chosen->rows; i++)
        if (strcmp(tl_table_row(chosen, i)[TL_NEAR_ID_STRING].text.data,
                   path[TL_NEAR_ID_STRING].text.data) == 0)
            return;
    if (!path || chosen->rows == TL_WHY_PATHS_MAX)
        return;
    path[TL_NEAR_SIDE] = tl_text_value(side);
    tl_table_add(chosen, path);
}

/* Chooses the newest opening of each path that has the step in this field. */
static void choose_by(tl_why *self, const tl_table *paths, size_t field, const char *step,
                      const char *side)
{
    for (size_t i = paths->rows; *step && i-- > 0;)
        if (strcmp(tl_table_row(paths, i)[field].text.data, step) == 0)
            choose(self, tl_table_row(paths, i), side);
}

static const char *choose_round_component(tl_why *self, const tl_table *paths)
{
    const tl_value *error = tl_why_first(self, TL_WHY_ERROR);
    const char *step = error ? error[TL_EVENT_SUBCOMPONENT].text.data : "";
    for (size_t i = paths->rows; i-- > 0;) {
        tl_value *path = tl_table_row(paths, i);
        if (!path[TL_NEAR_BAD_ROW].null) {
            choose(self, path, "into");
            step = path[TL_NEAR_DESTINATION].text.data;
            break;
        }
    }
    choose_by(self, paths, TL_NEAR_DESTINATION, step, "into");
    choose_by(self, paths, TL_NEAR_SOURCE, step, "out of");
    return *step && self->tables[TL_WHY_PATHS].rows ? tl_arena_text(&self->arena, step) : NULL;
}

static tl_value *probe_of(const tl_value *stage, const tl_table *paths)
{
    for (size_t i = paths->rows; i-- > 0;) {
        tl_value *path = tl_table_row(paths, i);
        if (path[TL_NEAR_PIPED].boolean &&
            tl_stage_runs_probe(stage[TL_CULPRIT_NAME].text.data, path[TL_NEAR_SOURCE].text.data))
            return path;
    }
    return NULL;
}

static void choose_round_stage(tl_why *self, tl_store *store, int64_t stage, const tl_table *paths)
{
    tl_table stages = {self->tables[TL_WHY_TASK].schema};
    read_pipeline(store, stage, &stages);
    tl_value *before = NULL, *after = NULL;
    for (size_t i = 0; i < stages.rows && !after; i++) {
        const tl_value *each = tl_table_row(&stages, i);
        if (each[TL_CULPRIT_ID].integer <= stage)
            before = probe_of(each, paths) ?: before;
        else
            after = probe_of(each, paths);
    }
    choose(self, before, "into");
    choose(self, after, "out of");
    tl_table_free(&stages);
}

/* A job that goes row by row has the row in hand on its first path. One that goes step by step has
 * it on the last that rows have reached. */
static void choose_ends(tl_why *self, const tl_table *paths)
{
    tl_value *first = NULL, *last = NULL;
    for (size_t i = paths->rows; i-- > 0;) {
        tl_value *path = tl_table_row(paths, i);
        if (path[TL_NEAR_ROWS].integer == 0)
            continue;
        last = last ?: path;
        if (path != last &&
            strcmp(path[TL_NEAR_ID_STRING].text.data, last[TL_NEAR_ID_STRING].text.data) == 0)
            break; /* an earlier pass of a loop */
        first = path;
    }
    choose(self, first, "on");
    choose(self, last, "on");
}

const char *tl_why_find_paths(tl_why *self, tl_store *store)
{
    tl_table *chosen = &self->tables[TL_WHY_PATHS], paths = {chosen->schema};
    const tl_value *task = tl_why_first(self, TL_WHY_TASK);
    const char *step;
    read_candidates(self, store, &paths);
    if (task && task[TL_CULPRIT_IS_STAGE].boolean) {
        step = task[TL_CULPRIT_NAME].text.data;
        choose_round_stage(self, store, task[TL_CULPRIT_ID].integer, &paths);
    } else {
        step = choose_round_component(self, &paths);
    }
    if (chosen->rows == 0)
        choose_ends(self, &paths);
    chosen->cells.failed |= paths.cells.failed;
    tl_table_free(&paths);
    return step;
}

/* ---- Their rows ---- */

tl_value *tl_why_rows_begin(tl_why_rows *self, const tl_schema *columns, tl_arena *arena)
{
    tl_field *fields = tl_arena_array(arena, columns->width + 1, sizeof *fields);
    if (!fields)
        return NULL;
    fields[0] = (tl_field){"row", TL_INT};
    for (size_t i = 0; i < columns->width; i++) {
        fields[i + 1] = columns->fields[i];
        if (!(fields[i + 1].name = tl_arena_text(arena, columns->fields[i].name)))
            return NULL;
    }
    self->schema = (tl_schema){fields, columns->width + 1};
    self->table.schema = &self->schema;
    return tl_arena_array(arena, columns->width + 1, sizeof(tl_value));
}

static int copy_rows(tl_why_rows *self, tl_cursor *cursor, tl_arena *arena, tl_error *error)
{
    const tl_schema *columns = tl_cursor_schema(cursor);
    tl_value *values = tl_why_rows_begin(self, columns, arena);
    if (!values)
        return tl_fail_memory(error);
    tl_rows rows;
    int result;
    while ((result = tl_cursor_next(cursor, &rows, error)) == 0 && rows.batch.rows > 0)
        for (size_t row = 0; row < rows.batch.rows; row++) {
            values[0] = (tl_value){.integer = rows.positions[row] + 1};
            for (size_t i = 0; i < columns->width; i++)
                values[i + 1] = tl_column_value(&rows.batch.columns[i], row);
            tl_table_add(&self->table, values);
        }
    return result == 0 && self->table.cells.failed ? tl_fail_memory(error) : result;
}

int tl_why_read_part(tl_why *self, tl_store *store, const tl_rowset *rowset, uint64_t offset,
                     uint64_t count, tl_why_rows *rows, tl_error *error)
{
    tl_cursor *cursor = NULL;
    tl_row_query query = {.offset = offset, .limited = true, .limit = count, .positions = true};
    int result = tl_cursor_open(store, rowset, &query, &cursor, error)
                     ?: copy_rows(rows, cursor, &self->arena, error);
    tl_cursor_close(cursor);
    return result;
}

int tl_why_read_source(tl_why *self, tl_store *store, const tl_row_source *source,
                       tl_why_rows *rows, tl_error *error)
{
    tl_rowset rowset;
    int result = tl_rowset_open(&rowset, store, source, error);
    uint64_t offset = !source->tap && rowset.rows > ROWS_MAX ? rowset.rows - ROWS_MAX : 0;
    if (result == 0)
        result = tl_why_read_part(self, store, &rowset, offset, ROWS_MAX, rows, error);
    tl_rowset_close(&rowset);
    return result;
}

int tl_why_read_last_rows(tl_why *self, tl_store *store, int64_t opening, tl_why_rows *rows,
                          tl_error *error)
{
    rows->table.schema = &rows->schema;
    if (!tl_store_int(store, "SELECT 1 FROM blocks WHERE path = ? AND tap IS NULL",
                      tl_sql_int(opening)))
        return 0;
    return tl_why_read_source(self, store, &(tl_row_source){tl_why_run(self), .opening = opening},
                              rows, error);
}

int tl_why_read_rows(tl_why *self, tl_store *store, tl_error *error)
{
    const tl_table *paths = &self->tables[TL_WHY_PATHS];
    int result = 0;
    for (size_t i = 0; i < paths->rows && result == 0; i++)
        result = tl_why_read_last_rows(self, store, tl_table_row(paths, i)[TL_NEAR_ID].integer,
                                       &self->rows[i], error);
    return result;
}
