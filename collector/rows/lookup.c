#include "collector/rows/lookup.h"

#include <stdlib.h>

#include "proto/base/id.h"
#include "proto/base/names.h"

/* Steps from each name to the next along the index, so its cost is not that of the runs. */
#define EACH_PACKAGE                                                                               \
    "WITH RECURSIVE packages (name) AS (SELECT min(package) FROM runs UNION ALL"                   \
    " SELECT (SELECT min(package) FROM runs WHERE package > name) FROM packages"                   \
    " WHERE name IS NOT NULL) SELECT name FROM packages WHERE name <> ''"

int tl_lookup_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                      tl_error *error)
{
    const char *found = NULL;
    if (tl_store_int(store, "SELECT 1 FROM runs WHERE package = ?", tl_sql_text(text)))
        found = text;

    /* SQLite ignores the case of ASCII letters only. */
    tl_nearest nearest = {.wanted = text};
    sqlite3_stmt *row = tl_store_select(store, EACH_PACKAGE);
    while (!found && tl_store_step(store, row)) {
        const char *name = tl_arena_text(arena, tl_sql_column_text(row, 0));
        if (name && tl_name_equal(name, text))
            found = name;
        else if (name)
            tl_nearest_offer(&nearest, name);
    }
    tl_store_finish(store, row);

    int result = tl_store_check(store, error);
    if (result < 0)
        return result;
    if (!found) {
        tl_error_set(error, "there is no run of '%s' in %s", text, tl_store_home(store)->path);
        if (nearest.best)
            tl_error_append(error, "; the nearest package is '%s'", nearest.best);
        return -ENOENT;
    }
    *package = found;
    return 0;
}

int64_t tl_lookup_newest_run(tl_store *store, const char *package)
{
    return tl_store_int(store, "SELECT max(id) FROM runs WHERE package = ?", tl_sql_text(package));
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static int64_t run_by_id(tl_store *store, const char *text)
{
    tl_uuid uuid;
    if (tl_name_equal(text, "last"))
        return tl_store_int(store, "SELECT max(id) FROM runs");
    if (tl_uuid_parse(text, &uuid))
        return tl_store_int(store, "SELECT id FROM runs WHERE uuid = ?", tl_sql_text(uuid.text));
    if (is_number(text))
        return tl_store_int(store, "SELECT id FROM runs WHERE id = ?", tl_sql_text(text));
    return 0;
}

int64_t tl_lookup_pruned_run(tl_store *store, const char *text)
{
    tl_uuid uuid;
    return tl_store_int(store, "SELECT run FROM pruned_runs WHERE run = ? OR uuid = ?",
                        tl_sql_text(is_number(text) ? text : NULL),
                        tl_sql_text(tl_uuid_parse(text, &uuid) ? uuid.text : NULL));
}

int tl_lookup_run(tl_store *store, const char *text, int64_t *run, tl_error *error)
{
    tl_arena arena = {0};
    const char *package = NULL;
    int64_t id = run_by_id(store, text);
    int result = id ? 0 : tl_lookup_package(store, text, &arena, &package, error);
    if (package)
        id = tl_lookup_newest_run(store, package);
    tl_arena_free(&arena);

    tl_uuid uuid;
    const char *home = tl_store_home(store)->path;
    if (result == -ENOENT && tl_name_equal(text, "last"))
        tl_error_set(error, "there are no runs in %s", home);
    else if (result == -ENOENT && tl_lookup_pruned_run(store, text))
        tl_error_set(error, "run %s was pruned from %s; `tapline ls` lists the runs", text, home);
    else if (result == -ENOENT && (is_number(text) || tl_uuid_parse(text, &uuid)))
        tl_error_set(error, "there is no run %s in %s; `tapline ls` lists the runs", text, home);
    if (result == 0)
        result = tl_store_check(store, error);
    if (result == 0)
        *run = id;
    return result;
}

#define PATHS_WHERE(condition)                                                                     \
    "SELECT t.package_path, t.guid, p.id_string, p.source, p.secondary,"                           \
    " min(p.open_clock) AS opened FROM paths p JOIN tasks t ON t.id = p.task"                      \
    " WHERE " condition " AND p.id_string <> '' GROUP BY t.package_path, p.id_string"              \
    " ORDER BY opened NULLS LAST, p.id"

static int read_paths(tl_store *store, sqlite3_stmt *row, tl_arena *arena, tl_path_name **paths,
                      size_t *count, tl_error *error)
{
    tl_buffer list = {0};
    while (tl_store_step(store, row)) {
        tl_path_name path = {
            .package_path = tl_arena_text(arena, tl_sql_column_text(row, 0)),
            .task_guid = tl_arena_text(arena, tl_sql_column_text(row, 1)),
            .id_string = tl_arena_text(arena, tl_sql_column_text(row, 2)),
            .source = tl_arena_text(arena, tl_sql_column_text(row, 3)),
            .secondary = sqlite3_column_int(row, 4),
        };
        tl_buffer_add(&list, &path, sizeof path);
        list.failed |= !path.package_path || !path.id_string || !path.source;
    }
    tl_store_finish(store, row);

    void *copy = list.failed ? NULL : tl_arena_copy(arena, tl_buffer_span(&list).data, list.size);
    int result = tl_store_check(store, error);
    if (result == 0 && !copy)
        result = tl_fail_memory(error);
    if (result == 0) {
        *paths = copy;
        *count = list.size / sizeof(tl_path_name);
    }
    tl_buffer_free(&list);
    return result;
}

int tl_lookup_paths(tl_store *store, int64_t run, tl_arena *arena, tl_path_name **paths,
                    size_t *count, tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(store, PATHS_WHERE("p.run = ?"), tl_sql_int(run));
    return read_paths(store, row, arena, paths, count, error);
}

int tl_lookup_package_paths(tl_store *store, const char *package, tl_arena *arena,
                            tl_path_name **paths, size_t *count, tl_error *error)
{
    sqlite3_stmt *row =
        tl_store_select(store, PATHS_WHERE("p.run IN (SELECT id FROM runs WHERE package = ?)"),
                        tl_sql_text(package));
    return read_paths(store, row, arena, paths, count, error);
}

int tl_lookup_path(tl_store *store, int64_t run, const char *text, const char *task,
                   tl_arena *arena, tl_path_name *path, tl_error *error)
{
    tl_path_name *paths = NULL;
    size_t count = 0;
    int result = tl_lookup_paths(store, run, arena, &paths, &count, error);
    if (result != 0)
        return result;
    int index = tl_path_choose(paths, count, text, task, error);
    if (index < 0) {
        tl_error_prefix(error, "run %lld", (long long)run);
        return index;
    }
    *path = paths[index];
    return 0;
}
