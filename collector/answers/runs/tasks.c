#include "collector/answers/runs/tasks.h"

#include <assert.h>
#include <stdlib.h>

#include "collector/answers/runs/runs.h"
#include "collector/rows/lookup.h"
#include "proto/base/clock.h"
#include "proto/wire/wire.h"

static const tl_field fields[TL_TASK_FIELDS] = {
    {"statistics_id", TL_INT},
    {"parent_id", TL_INT},
    {"depth", TL_INT},
    {"executable_name", TL_TEXT},
    {"pass", TL_INT},
    {"package_path", TL_TEXT},
    {"execution_path", TL_TEXT},
    {"kind", TL_TEXT},
    {"status", TL_TEXT},
    {"start_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"execution_duration", TL_INT},
    {"exit_code", TL_INT},
    {"signal", TL_INT},
    {"left_out_before", TL_INT},
    {"cpu_time", TL_INT},
    {"peak_memory", TL_INT},
};
const tl_schema tl_task_schema = {fields, TL_TASK_FIELDS};

typedef struct {
    int64_t id, parent;
    bool succeeded;
    int64_t duration; /* -1 if unknown */
    size_t depth;     /* known only in a list of them all */
} node;

typedef struct {
    tl_store *store;
    const node *nodes; /* by parent, then in the order that they began */
    size_t count;
    size_t keep; /* of each list of tasks, this many at each end and this many that went wrong */
    size_t most;
    size_t chosen;
    tl_table *table; /* NULL while only counting */
} tree;

static size_t first_child(const tree *self, int64_t parent)
{
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->nodes[middle].parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define FIGURE(name, unit)                                                                         \
    " (SELECT CAST(round(value * " unit ") AS INTEGER) FROM task_values WHERE run = t.run"         \
    "  AND task = t.id AND kind = 2 AND name = '" name "')"

/* Returns the task's execution path. */
static const char *add_task(tree *self, int64_t id, size_t depth, size_t left_out,
                            const char *parent_path)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT t.id, t.parent, ?4, iif(t.key = 0," TL_SQL_OWN_NAME("r") ", t.name) AS name, nullif(t.pass, 0),"
        " t.package_path, ?6 || '\\' || iif(t.key = 0," TL_SQL_OWN_NAME("r") ", t.name)"
        "  || iif(t.pass, '[' || t.pass || ']', ''),"
        " CASE WHEN t.key = 0 THEN 'package' WHEN t.kind = 1 THEN 'container'"
        "  WHEN t.kind = 2 THEN 'data flow' WHEN t.kind = 3 THEN 'stage'"
        "  WHEN t.kind = 4 THEN 'command' ELSE 'task' END,"
        TL_SQL_STATUS("iif(t.key = 0, r.status, t.status)") ", t.start_time,"
        TL_SQL_DURATION("t") ", t.exit_code, nullif(t.signal, 0), ?5,"
        FIGURE(TL_CPU_DETAIL, "1000") "," FIGURE(TL_MEMORY_DETAIL, "1048576")
        " FROM tasks t JOIN runs r ON r.id = t.run WHERE t.id = ?3";
    /* clang-format on */
    tl_table *table = self->table;
    tl_table_read(table, self->store,
                  tl_store_select(self->store, sql, TL_SQL_HERE_AND_NOW, tl_sql_int(id),
                                  tl_sql_int(depth), tl_sql_int(left_out),
                                  tl_sql_text(parent_path)));
    return table->rows ? tl_table_row(table, table->rows - 1)[TL_TASK_EXECUTION_PATH].text.data
                       : "";
}

static void choose_inside(tree *self, int64_t parent, size_t depth, const char *parent_path)
{
    size_t first = first_child(self, parent), end = first_child(self, parent + 1);
    size_t troubled = 0, left_out = 0;
    for (size_t i = first; i < end && self->chosen <= self->most; i++) {
        assert(self->nodes);
        const node *task = &self->nodes[i];
        bool at_an_end = i - first < self->keep || end - i <= self->keep;
        if (!at_an_end && (task->succeeded || troubled++ >= self->keep)) {
            left_out++;
            continue;
        }
        self->chosen++;
        const char *path =
            self->table ? add_task(self, task->id, depth, left_out, parent_path) : "";
        if (depth < TL_TASK_DEPTH_MAX)
            choose_inside(self, task->id, depth + 1, path);
        left_out = 0;
    }
}

/* Stops once it has chosen one too many. */
static bool fits(tree *self)
{
    self->chosen = 0;
    choose_inside(self, 0, 0, "");
    return self->chosen <= self->most;
}

static void read_nodes(tl_store *store, int64_t run, tl_buffer *nodes)
{
    /* A task whose beginning has not arrived has no parent yet, and is shown under the run. */
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT t.id, iif(t.key = 0, 0, coalesce(t.parent, (SELECT id FROM tasks WHERE run = ?3"
        " AND key = 0))) AS above, t.status IN (" TL_SQL_SUCCEEDED ", " TL_SQL_ENDED "),"
        " coalesce(" TL_SQL_DURATION("t") ", -1) FROM runs r CROSS JOIN tasks t ON t.run = r.id"
                                          " WHERE r.id = ?3 ORDER BY above, t.start_clock, t.id",
        TL_SQL_HERE_AND_NOW, tl_sql_int(run));
    while (tl_store_step(store, row)) {
        node task = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                     sqlite3_column_int(row, 2), sqlite3_column_int64(row, 3)};
        tl_buffer_add(nodes, &task, sizeof task);
    }
    tl_store_finish(store, row);
}

size_t tl_tasks_read(tl_store *store, int64_t run, size_t most, tl_table *table)
{
    enum { LONG_LIST_END = 5 };
    tl_buffer nodes = {0};
    read_nodes(store, run, &nodes);
    table->cells.failed |= nodes.failed;
    size_t count = nodes.failed ? 0 : nodes.size / sizeof(node);

    tree state = {store, (const node *)nodes.data, count, count <= most ? count : LONG_LIST_END,
                  most};
    while (state.keep > 1 && !fits(&state))
        state.keep--;
    state.table = table;
    fits(&state);
    tl_buffer_free(&nodes);
    return count - state.chosen;
}

static void list_inside(const tree *self, int64_t parent, size_t depth, tl_buffer *list)
{
    for (size_t i = first_child(self, parent), end = first_child(self, parent + 1); i < end; i++) {
        assert(self->nodes);
        node task = self->nodes[i];
        task.depth = depth;
        tl_buffer_add(list, &task, sizeof task);
        if (depth < TL_TASK_DEPTH_MAX)
            list_inside(self, task.id, depth + 1, list);
    }
}

static int longer_first(const void *left, const void *right)
{
    const node *a = left, *b = right;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

size_t tl_tasks_read_page(tl_store *store, int64_t run, tl_task_page page, tl_table *table)
{
    tl_buffer nodes = {0}, list = {0};
    read_nodes(store, run, &nodes);
    tree state = {store, (const node *)nodes.data, nodes.size / sizeof(node), .table = table};
    if (!nodes.failed)
        list_inside(&state, 0, 0, &list);
    table->cells.failed |= nodes.failed || list.failed;
    node *tasks = (node *)list.data;
    size_t count = list.failed ? 0 : list.size / sizeof *tasks;
    if (page.longest_first && count)
        qsort(tasks, count, sizeof *tasks, longer_first);
    for (size_t i = page.offset; i < count && i - page.offset < page.limit; i++)
        add_task(&state, tasks[i].id, tasks[i].depth, 0, NULL);
    tl_buffer_free(&nodes);
    tl_buffer_free(&list);
    return count;
}
