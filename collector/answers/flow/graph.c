#include "collector/answers/flow/graph.h"

#include <stdlib.h>

#include "collector/answers/flow/flow.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/runs/taps.h"
#include "collector/rows/table_json.h"
#include "collector/store/event_types.h"
#include "proto/base/hash.h"
#include "proto/base/hash_table.h"

static const tl_field component_fields[] = {
    {"id", TL_INT},    {"name", TL_TEXT},  {"package_path", TL_TEXT},
    {"kind", TL_TEXT}, {"state", TL_TEXT},
};
static const tl_schema component_schema = {component_fields, TL_COUNT(component_fields)};

static const tl_field path_fields[] = {
    {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"label", TL_TEXT},        {"output", TL_TEXT},
    {"from", TL_INT},          {"to", TL_INT},
    {"rows_sent", TL_INT},     {"tapped", TL_BOOL},
    {"last_rows", TL_INT},
};
static const tl_schema path_schema = {path_fields, TL_COUNT(path_fields)};

static const tl_field pipe_fields[] = {{"from", TL_INT}, {"to", TL_INT}};
static const tl_schema pipe_schema = {pipe_fields, TL_COUNT(pipe_fields)};

enum { STAGE_TASK, STAGE_NAME, STAGE_STATUS, STAGE_IS_PIPED, STAGE_FIELDS };
static const tl_field stage_fields[STAGE_FIELDS] = {
    {"package_path", TL_TEXT}, {"name", TL_TEXT}, {"status", TL_TEXT}, {"piped", TL_BOOL}};
static const tl_schema stage_schema = {stage_fields, STAGE_FIELDS};

enum { STAGES_MAX = 1000 };

typedef struct {
    tl_flow_graph *graph;
    tl_store *store;
    int64_t run;
    bool started;
    tl_table stages;     /* the last of the run's, in order */
    tl_value *breaks;    /* for each path, the failed stage that it leads to, or NULL */
    size_t *last_fed;    /* for each path, the last one that it feeds, or 0 */
    tl_hash_table ids;   /* of the components, by task and name */
    tl_hash_table tasks; /* their passes, by package path */
} drawing;

/* A stage is piped from the one before if it began before that one ended. */
static void read_stages(drawing *self)
{
    tl_table_read(
        &self->stages, self->store,
        tl_store_select(
            self->store,
            "SELECT t.package_path, s.name," TL_SQL_STATUS(
                "s.status") ", coalesce(s.start_clock <"
                            " lag(coalesce(s.start_clock + s.duration, 9e18)) OVER (PARTITION BY "
                            "s.parent"
                            " ORDER BY s.id), 0) FROM (SELECT * FROM tasks WHERE run = ?1 AND kind "
                            "= 3"
                            " ORDER BY id DESC LIMIT ?2) s CROSS JOIN tasks t ON t.id = s.parent"
                            " ORDER BY s.parent, s.id",
            tl_sql_int(self->run), tl_sql_int(STAGES_MAX)));
}

static bool runs_probe(const tl_value *stage, const char *task, const char *name)
{
    return strcmp(stage[STAGE_TASK].text.data, task) == 0 &&
           tl_stage_runs_probe(stage[STAGE_NAME].text.data, name);
}

/* NULL unless it is a probe whose stage has succeeded or failed. */
static const char *state_of_probe(const drawing *self, const char *task, const char *name)
{
    for (size_t i = self->stages.rows; i-- > 0;) {
        const tl_value *stage = tl_table_row(&self->stages, i);
        const char *status = stage[STAGE_STATUS].text.data;
        if (runs_probe(stage, task, name))
            return strcmp(status, "succeeded") == 0 || strcmp(status, "failed") == 0 ? status
                                                                                     : NULL;
    }
    return NULL;
}

/* A task in a loop has run many times. */
typedef struct {
    bool read;
    int64_t last; /* the id of its last pass */
    bool any_running, any_failed, all_succeeded;
} passes;

static passes passes_of(drawing *self, const char *task)
{
    passes own = {0}, *known = tl_hash_table_put(&self->tasks, tl_span_of(task)) ?: &own;
    if (known->read)
        return *known;
    sqlite3_stmt *row =
        tl_store_select(self->store,
                        "SELECT max(id), max(status = " TL_SQL_RUNNING ")"
                        " AND (SELECT status FROM runs WHERE id = ?1) = " TL_SQL_RUNNING ","
                        " max(status = " TL_SQL_FAILED "), min(status = " TL_SQL_SUCCEEDED ")"
                        " FROM tasks WHERE run = ?1 AND package_path = ?2",
                        tl_sql_int(self->run), tl_sql_text(task));
    if (tl_store_step(self->store, row))
        *known = (passes){true, sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1),
                          sqlite3_column_int(row, 2), sqlite3_column_int(row, 3)};
    tl_store_finish(self->store, row);
    return *known;
}

/* One pass that is running, or else has failed, speaks for its task. A destination is done only
 * with its task, which commits what it wrote. */
static const char *state_of(drawing *self, const char *task, const char *name)
{
    if (!self->started)
        return "waiting";
    passes all = passes_of(self, task);
    const tl_sql_value run = tl_sql_int(self->run), source = tl_sql_text(name);
    if (!all.any_failed && tl_store_int(self->store,
                                        "SELECT source_done_clock FROM paths"
                                        " WHERE run = ? AND source = ? AND task = ?",
                                        run, source, tl_sql_int(all.last)))
        return "succeeded";
    if (all.any_running || all.all_succeeded)
        return all.any_running ? "running" : "succeeded";
    bool raised = tl_store_int(
        self->store,
        "SELECT 1 FROM events e INDEXED BY events_of_trouble JOIN tasks t ON t.id = e.task"
        " WHERE e.run = ? AND type BETWEEN 110 AND 130 AND type = " TL_SQL_ERROR_EVENT
        " AND subcomponent = ? AND t.package_path = ?",
        run, source, tl_sql_text(task));
    return raised ? "failed" : "stopped";
}

/* Its id. It is added if it is new. */
static tl_value component(drawing *self, const char *task, const char *name, const char *kind)
{
    tl_table *components = &self->graph->components;
    uint64_t key[] = {tl_hash(task, strlen(task)), tl_hash(name, strlen(name))};
    tl_value id = {.integer = tl_hash_table_add(&self->ids, (tl_span){(char *)key, sizeof key})};
    components->cells.failed |= id.integer == TL_NO_KEY;
    if (id.unsigned_integer != components->rows)
        return id;
    const char *state = strcmp(kind, "stage") == 0 ? "failed" : state_of_probe(self, task, name) ?: state_of(self, task, name);
    tl_table_add(components, (tl_value[]){id, tl_text_value(name), tl_text_value(task),
                                          tl_text_value(kind), tl_text_value(state)});
    return id;
}

/* What follows the source in `Paths[SOURCE.OUTPUT]`. */
static tl_value output_of(const tl_path_name *path)
{
    size_t before = strlen("Paths[.") + strlen(path->source), size = strlen(path->id_string);
    return size > before ? (tl_value){.text = {path->id_string + before, size - before - 1}}
                         : tl_text_value("");
}

static void add_path(drawing *self, const tl_flow_path *path, tl_value from, tl_value to)
{
    const tl_path_name *name = &path->name;
    bool tapped = tl_taps_are_on_path(self->store, self->run, name);
    tl_table_add(&self->graph->paths, (tl_value[]){tl_text_value(name->package_path),
                                                   tl_text_value(name->id_string),
                                                   tl_text_value(path->label),
                                                   output_of(name),
                                                   from,
                                                   to,
                                                   tl_count_value(path->rows),
                                                   {.boolean = tapped},
                                                   {.integer = path->last_rows}});
}

static bool leads_to_source(const tl_flow_path *input, const tl_flow_path *path)
{
    return input->destination && strcmp(input->destination, path->name.source) == 0 &&
           strcmp(input->name.package_path, path->name.package_path) == 0;
}

static tl_value source_of(drawing *self, const tl_flow *flow, const tl_flow_path *path)
{
    bool is_routed = path->destination;
    for (size_t i = 0; i < path->input_count && !is_routed; i++)
        is_routed = leads_to_source(&flow->paths[path->inputs[i]], path);
    return component(self, path->name.package_path, path->name.source,
                     is_routed ? "component" : "probe");
}

static const tl_flow_path *probe_of(const tl_flow *flow, const tl_value *stage)
{
    for (const tl_flow_path *path = flow->paths; path < flow->paths + flow->count; path++)
        if (runs_probe(stage, path->name.package_path, path->name.source))
            return path;
    return NULL;
}

static void add_pipe(drawing *self, tl_value from, tl_value to)
{
    tl_table *pipes = &self->graph->pipes;
    for (size_t i = 0; i < pipes->rows; i++)
        if (tl_table_row(pipes, i)[0].integer == from.integer &&
            tl_table_row(pipes, i)[1].integer == to.integer)
            return;
    tl_table_add(pipes, (tl_value[]){from, to});
}

/* Goes along each pipeline, and joins each failed stage to what is drawn on either side of it. */
static void add_failed_stages(drawing *self, const tl_flow *flow)
{
    const tl_flow_path *last_probe = NULL;
    tl_value last_failed = {.null = true};
    for (size_t i = 0; i < self->stages.rows; i++) {
        const tl_value *stage = tl_table_row(&self->stages, i);
        if (!stage[STAGE_IS_PIPED].boolean) {
            last_probe = NULL;
            last_failed.null = true;
        }
        const tl_flow_path *probe = probe_of(flow, stage);
        if (!probe && strcmp(stage[STAGE_STATUS].text.data, "failed") != 0)
            continue;
        tl_value drawn = probe ? source_of(self, flow, probe)
                               : component(self, stage[STAGE_TASK].text.data,
                                           stage[STAGE_NAME].text.data, "stage");
        if (!last_failed.null)
            add_pipe(self, last_failed, drawn);
        if (last_probe && !probe)
            self->breaks[last_probe - flow->paths] = drawn;
        last_probe = probe;
        last_failed = probe ? (tl_value){.null = true} : drawn;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    size_t one = *(const size_t *)left, other = *(const size_t *)right;
    return (one > other) - (one < other);
}

/* A path is added once for each component that it leads to. */
static void add_branches(drawing *self, const tl_flow *flow, size_t index)
{
    const tl_flow_path *path = &flow->paths[index];
    size_t before = self->graph->paths.rows;
    tl_value from = source_of(self, flow, path);
    if (!self->breaks[index].null) {
        add_path(self, path, from, self->breaks[index]);
        return;
    }
    if (path->destination)
        add_path(self, path, from,
                 component(self, path->name.package_path, path->destination, "component"));
    for (const tl_flow_path *next = path + 1; next <= flow->paths + self->last_fed[index]; next++)
        if (bsearch(&index, next->inputs, next->input_count, sizeof index, compare_numbers) &&
            !leads_to_source(path, next))
            add_path(self, path, from, source_of(self, flow, next));
    if (self->graph->paths.rows == before)
        add_path(self, path, from, (tl_value){.null = true});
}

int tl_flow_graph_read(tl_flow_graph *self, tl_store *store, int64_t run, const tl_table *declared,
                       tl_error *error)
{
    *self = (tl_flow_graph){{&component_schema}, {&path_schema}, {&pipe_schema}};
    tl_flow flow;
    int result = tl_flow_read(&flow, store, run, error);
    drawing drawn = {self, store, run, flow.count > 0, {&stage_schema}, .tasks = {sizeof(passes)}};
    drawn.breaks = tl_arena_array(&flow.arena, flow.count + 1, sizeof *drawn.breaks);
    drawn.last_fed = tl_arena_array(&flow.arena, flow.count + 1, sizeof *drawn.last_fed);
    if (!drawn.breaks || !drawn.last_fed)
        result = tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < flow.count; i++) {
        drawn.breaks[i].null = true;
        for (size_t k = 0; k < flow.paths[i].input_count; k++)
            drawn.last_fed[flow.paths[i].inputs[k]] = i;
    }
    if (result == 0 && drawn.started) {
        read_stages(&drawn);
        add_failed_stages(&drawn, &flow);
    }
    for (size_t i = 0; result == 0 && i < flow.count; i++)
        add_branches(&drawn, &flow, i);
    for (size_t i = 0; i < declared->rows && !drawn.started; i++) {
        tl_path_name name = tl_path_name_of(tl_table_row(declared, i));
        add_path(&drawn, &(tl_flow_path){name, name.source},
                 component(&drawn, name.package_path, name.source, "component"),
                 (tl_value){.null = true});
    }
    self->paths.cells.failed |= drawn.stages.cells.failed || self->pipes.cells.failed;
    tl_hash_table_free(&drawn.ids);
    tl_hash_table_free(&drawn.tasks);
    tl_table_free(&drawn.stages);
    tl_flow_free(&flow);
    return result ?: tl_table_check(&self->components, store, error)
                  ?: tl_table_check(&self->paths, store, error);
}

void tl_flow_graph_json(const tl_flow_graph *self, tl_buffer *out)
{
    tl_json_begin_object(out, NULL);
    tl_json_table("components", &self->components, out);
    tl_json_table("paths", &self->paths, out);
    tl_json_table("pipes", &self->pipes, out);
    tl_json_end_object(out);
}

void tl_flow_graph_free(tl_flow_graph *self)
{
    tl_table_free(&self->components);
    tl_table_free(&self->paths);
    tl_table_free(&self->pipes);
}
