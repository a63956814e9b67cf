#include "collector/sql/table_name.h"

#include <stdlib.h>

#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

int64_t tl_table_name_tap(const char *name)
{
    if (sqlite3_strnicmp(name, "tap_", 4) != 0 || name[4 + strspn(name + 4, "0123456789")])
        return 0;
    return strtoll(name + 4, NULL, 10);
}

bool tl_table_name_is_tapped(const char *name)
{
    return tl_table_name_tap(name) || strchr(name, '/');
}

static int find_tap(tl_store *store, int64_t tap, tl_arena *arena, tl_buffer *sources,
                    tl_error *error)
{
    if (!tl_store_int(store, "SELECT run FROM taps WHERE id = ?", tl_sql_int(tap)))
        return tl_fail(error, -ENOENT,
                       "no run in %s has a tap %lld; `tapline sql --tables` lists the tables",
                       tl_store_home(store)->path, (long long)tap);
    tl_row_source source;
    int result = tl_row_source_of_tap(&source, store, tap, arena, error);
    if (result == -EINVAL)
        tl_error_set(error,
                     "tap %lld is on several paths, and a table holds the rows of one; name "
                     "it as \"PACKAGE/PATH\", and choose the run with _run",
                     (long long)tap);
    if (result == 0)
        tl_buffer_add(sources, &source, sizeof source);
    return result;
}

/* A package's name may hold slashes too, so the longest that fits is taken. Leaves the rest of the
 * name in `*path`. */
static int find_package(tl_store *store, const char *name, tl_arena *arena, const char **package,
                        const char **path, tl_error *error)
{
    int result = -ENOENT;
    for (const char *slash = strrchr(name, '/'); slash && result == -ENOENT;
         slash = memrchr(name, '/', (size_t)(slash - name))) {
        const char *front = tl_arena_copy(arena, name, (size_t)(slash - name));
        result =
            front ? tl_lookup_package(store, front, arena, package, error) : tl_fail_memory(error);
        *path = slash + 1;
    }
    return result;
}

/* `wanted` is PATH or TASK/PATH. */
static int choose_path(const tl_path_name *paths, size_t count, const char *wanted, tl_arena *arena,
                       tl_error *error)
{
    int index = tl_path_choose(paths, count, wanted, NULL, error);
    const char *slash = strchr(wanted, '/');
    const char *task = slash ? tl_arena_copy(arena, wanted, (size_t)(slash - wanted)) : NULL;
    if (index < 0 && task)
        index = tl_path_choose(paths, count, slash + 1, task, error);
    if (index < 0 && error && strstr(error->text, "--task"))
        tl_error_append(error, "\nIn SQL the task is part of the name: \"PACKAGE/TASK/PATH\"");
    return index;
}

static void add_taps(tl_store *store, const char *package, tl_path_name path, tl_buffer *sources)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT r.id, a.id FROM runs r CROSS JOIN taps a ON a.run = r.id"
        " CROSS JOIN captures c ON c.tap = a.id CROSS JOIN paths p ON p.id = c.path"
        " CROSS JOIN tasks t ON t.id = p.task"
        " WHERE r.package = ? AND t.package_path = ? AND p.id_string = ? GROUP BY a.id"
        " ORDER BY r.id, json_array_length(a.columns) DESC NULLS FIRST,"
        " json_array_length(a.mask), sum(c.kept) DESC, a.id",
        tl_sql_text(package), tl_sql_text(path.package_path), tl_sql_text(path.id_string));
    while (tl_store_step(store, row)) {
        tl_row_source source = {sqlite3_column_int64(row, 0), path, sqlite3_column_int64(row, 1)};
        tl_buffer_add(sources, &source, sizeof source);
    }
    tl_store_finish(store, row);
}

static int find_path(tl_store *store, const char *name, tl_arena *arena, tl_buffer *sources,
                     tl_error *error)
{
    const char *package = NULL, *wanted = NULL;
    tl_path_name *paths = NULL;
    size_t count = 0;
    int result = find_package(store, name, arena, &package, &wanted, error);
    if (result == 0)
        result = tl_lookup_package_paths(store, package, arena, &paths, &count, error);
    if (result != 0)
        return result;
    int index = choose_path(paths, count, wanted, arena, error);
    if (index < 0) {
        tl_error_prefix(error, "package %s", package);
        return index;
    }
    add_taps(store, package, paths[index], sources);
    if (sources->size > 0)
        return 0;
    return tl_fail(error, -ENOENT,
                   "no run of %s has a tap on %s, so its rows were not kept; tap the next with "
                   "`tapline tap add --next '%s' '%s'`",
                   package, paths[index].id_string, package, paths[index].id_string);
}

int tl_table_name_find(tl_store *store, const char *name, tl_arena *arena, tl_buffer *sources,
                       tl_error *error)
{
    if (!tl_table_name_is_tapped(name))
        return tl_fail(error, -ENOENT, "'%s' is neither tap_ID nor PACKAGE/PATH", name);
    int64_t tap = tl_table_name_tap(name);
    int result = tap ? find_tap(store, tap, arena, sources, error)
                     : find_path(store, name, arena, sources, error);
    int failure = tl_store_check(store, error);
    if (failure < 0)
        return failure;
    return sources->failed ? tl_fail_memory(error) : result;
}
