#include "collector/answers/flow/edges.h"

#include "collector/answers/notes.h"
#include "collector/answers/runs/paths.h"
#include "proto/base/hash.h"
#include "proto/base/hash_table.h"
#include "proto/base/names.h"

#define NO_PATH SIZE_MAX

enum { MOST_WARNINGS = 10 };

/* A path is listed under each name that may mean it, both in its task and in any task. */
typedef struct listing {
    size_t path;
    const struct listing *next;
} listing;

typedef struct {
    tl_store *store;
    tl_sql_value run;
    const tl_table *paths;
    tl_buffer *edges;
    tl_hash_table lists;
    tl_arena arena;
} reader;

static tl_path_name name_at(const reader *self, size_t path)
{
    return tl_path_name_of(tl_table_row(self->paths, path));
}

/* `task` is NULL for any. Returns NULL for lack of memory. */
static const listing **list_of(reader *self, const char *name, const char *task)
{
    uint64_t key[] = {tl_name_hash(tl_span_of(name)), task ? tl_hash(task, strlen(task)) : 0};
    return (const listing **)tl_hash_table_put(&self->lists, (tl_span){(char *)key, sizeof key});
}

static void list_path(reader *self, size_t path, const char *name, const char *task)
{
    const listing **list = list_of(self, name, task);
    if (!list ||
        !(*list = (listing *)tl_arena_copy(&self->arena, &(listing){path, *list}, sizeof **list)))
        tl_store_fail_memory(self->store);
}

/* The lists are made at the first call, since most runs have no need of them. */
static const listing *listed(reader *self, const char *name, const char *task)
{
    for (size_t path = self->lists.count ? self->paths->rows : 0; path < self->paths->rows;
         path++) {
        tl_path_name own = name_at(self, path);
        const char *names[] = {own.id_string, own.source, TL_EVERY_PATH};
        for (size_t i = 0; i < TL_COUNT(names); i++) {
            list_path(self, path, names[i], own.package_path);
            list_path(self, path, names[i], NULL);
        }
    }
    const listing **list = list_of(self, name, task);
    return list ? *list : NULL;
}

static void close_reader(reader *self)
{
    tl_hash_table_free(&self->lists);
    tl_arena_free(&self->arena);
}

/* The path whose task is in this column, and whose identification string is in the next. */
static size_t path_in(reader *self, sqlite3_stmt *row, int column)
{
    const char *task = tl_sql_column_text(row, column), *id = tl_sql_column_text(row, column + 1);
    for (const listing *each = listed(self, id, task); each; each = each->next) {
        tl_path_name name = name_at(self, each->path);
        if (strcmp(name.id_string, id) == 0 && strcmp(name.package_path, task) == 0)
            return each->path;
    }
    return NO_PATH;
}

static void add_edge(const reader *self, size_t from, size_t to)
{
    if (self->edges && from != NO_PATH && to != NO_PATH)
        tl_buffer_add(self->edges, &(tl_edge){from, to}, sizeof(tl_edge));
}

/* ---- Inputs that the job named ---- */

static bool is_called(const reader *self, size_t path, const char *wanted)
{
    tl_path_name name = name_at(self, path);
    if (!tl_path_matches(&name, wanted, NULL))
        return false;
    name.secondary =
        tl_store_int(self->store, "SELECT secondary FROM paths WHERE id_string = ? AND run = ?",
                     tl_sql_text(name.id_string), self->run);
    return tl_path_matches(&name, wanted, NULL);
}

/* A name means the other paths of that name in the same task or, if there are none, in any task.
 * Returns whether there are any. */
static bool add_named(reader *self, const char *wanted, size_t to)
{
    const char *task = name_at(self, to).package_path;
    bool found = false;
    for (int anywhere = 0; anywhere <= 1 && !found; anywhere++)
        for (const listing *each = listed(self, wanted, anywhere ? NULL : task); each;
             each = each->next)
            if (each->path != to && is_called(self, each->path, wanted)) {
                add_edge(self, each->path, to);
                found = true;
            }
    return found;
}

static void read_inputs(reader *self, tl_table *notes)
{
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT DISTINCT t.package_path, p.id_string, i.name FROM path_inputs i"
        " CROSS JOIN paths p ON p.id = i.path CROSS JOIN tasks t ON t.id = p.task WHERE i.run = ?",
        self->run);
    for (size_t warnings = 0; tl_store_step(self->store, row);) {
        size_t to = path_in(self, row, 0);
        const char *wanted = tl_sql_column_text(row, 2);
        if (to != NO_PATH && !add_named(self, wanted, to) && notes && warnings++ < MOST_WARNINGS)
            tl_note(notes, "warning", "%s names '%s' as an input, but no other path has that name",
                    name_at(self, to).source, wanted);
    }
    tl_store_finish(self->store, row);
}

void tl_note_unknown_inputs(tl_table *notes, tl_store *store, int64_t run)
{
    if (!tl_store_int(store, "SELECT 1 FROM path_inputs WHERE run = ?", tl_sql_int(run)))
        return;
    tl_table paths = {&tl_path_schema};
    tl_paths_read(store, run, TL_FLOW_PATHS_MAX + 1, &paths);
    reader self = {store, tl_sql_int(run), &paths, NULL, {sizeof(listing *)}};
    if (paths.rows <= TL_FLOW_PATHS_MAX)
        read_inputs(&self, notes);
    close_reader(&self);
    notes->cells.failed |= paths.cells.failed;
    tl_table_free(&paths);
}

/* ---- Probes in a pipeline ---- */

/* With min(), SQLite takes a group's other columns from the row that has the least value. */
static void read_pipes(reader *self)
{
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT DISTINCT s.package_path, p.id_string, t.package_path, q.id_string"
        " FROM (SELECT path, pipe, min(position) FROM path_pipes n WHERE run = ?1 AND position > 0"
        "  AND EXISTS (SELECT 1 FROM path_pipes INDEXED BY path_pipes_read"
        "   WHERE run = ?1 AND position = 0 AND pipe = n.pipe) GROUP BY path) w"
        " CROSS JOIN path_pipes r INDEXED BY path_pipes_read"
        "  ON r.run = ?1 AND r.position = 0 AND r.pipe = w.pipe"
        " CROSS JOIN paths p ON p.id = w.path CROSS JOIN tasks s ON s.id = p.task"
        " CROSS JOIN paths q ON q.id = r.path CROSS JOIN tasks t ON t.id = q.task",
        self->run);
    while (tl_store_step(self->store, row))
        add_edge(self, path_in(self, row, 0), path_in(self, row, 2));
    tl_store_finish(self->store, row);
}

/* The name follows the word `probe`, as a word or in quotes, and is no value of --from. */
bool tl_stage_runs_probe(const char *stage, const char *name)
{
    static const char from[] = "--from ";
    const char *at = strstr(stage, " probe ");
    for (at = at ? at + strlen(" probe") : NULL; at && *at && (at = strstr(at + 1, name));) {
        const char *word = at - (strchr("'\"", at[-1]) != NULL);
        if (strchr(" \t", word[-1]) && strchr(" \t'\";)}<>", at[strlen(name)]) &&
            strncmp(word - strlen(from), from, strlen(from)) != 0)
            return true;
    }
    return false;
}

/* NO_PATH unless just one of the task's paths fits. */
static size_t probe_of(reader *self, const char *task, const char *stage)
{
    size_t found = NO_PATH, count = 0;
    for (const listing *each = listed(self, TL_EVERY_PATH, task); each; each = each->next) {
        if (tl_stage_runs_probe(stage, name_at(self, each->path).source)) {
            found = each->path;
            count++;
        }
    }
    return count == 1 ? found : NO_PATH;
}

/* All the stages of a pipeline begin before any of them ends, and end before the next begins. */
static void read_stages(reader *self)
{
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT t.package_path, s.name, s.start_clock < lag(coalesce(s.start_clock + s.duration,"
        " 9e18)) OVER (PARTITION BY s.parent ORDER BY s.id) FROM tasks s"
        " CROSS JOIN tasks t ON t.id = s.parent WHERE s.run = ? AND s.kind = 3"
        " AND instr(s.name, ' probe ') ORDER BY s.parent, s.id",
        self->run);
    for (size_t before = NO_PATH; tl_store_step(self->store, row);) {
        size_t probe = probe_of(self, tl_sql_column_text(row, 0), tl_sql_column_text(row, 1));
        if (sqlite3_column_int(row, 2))
            add_edge(self, before, probe);
        before = probe;
    }
    tl_store_finish(self->store, row);
}

void tl_edges_read(tl_store *store, int64_t run, const tl_table *paths, tl_buffer *edges)
{
    reader self = {store, tl_sql_int(run), paths, edges, {sizeof(listing *)}};
    read_inputs(&self, NULL);
    if (tl_store_int(store, "SELECT 1 FROM path_pipes WHERE run = ?", self.run))
        read_pipes(&self);
    else if (paths->rows > 1)
        read_stages(&self);
    close_reader(&self);
}
