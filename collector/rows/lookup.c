#include "collector/rows/lookup.h"

#include <stdlib.h>

#include "proto/base/id.h"
#include "proto/base/names.h"

/* The full name and the own name of each package that has run. It steps from each name to the next
 * along the index, so its cost is not that of the runs. */
#define PACKAGES_RUN                                                                               \
    "WITH RECURSIVE names (name) AS (SELECT min(package) FROM runs UNION ALL"                      \
    " SELECT (SELECT min(package) FROM runs WHERE package > name) FROM names"                      \
    " WHERE name IS NOT NULL) SELECT name, (SELECT own_name FROM runs WHERE package = name)"       \
    " FROM names WHERE name <> ''"
#define PACKAGES_DEPLOYED(versions)                                                                \
    "SELECT " TL_SQL_FULL_NAME(                                                                    \
        "f.name", "p.name",                                                                        \
        "k.package") ", k.package FROM " versions " v"                                             \
                     " JOIN project_files k ON k.version = v.id AND k.package NOT NULL"            \
                     " JOIN deployed_projects p ON p.id = v.project JOIN deployed_folders f ON "   \
                     "f.id = p.folder"
#define PACKAGES_KNOWN                                                                             \
    PACKAGES_RUN " UNION ALL SELECT package, NULL FROM expectations"                               \
                 " UNION ALL " PACKAGES_DEPLOYED("current_versions")

/* Finds the one of `packages` that has the text as its full name, or else as its own. */
static int choose_package(tl_store *store, const char *packages, tl_nearest *text, tl_arena *arena,
                          const char **package, tl_error *error)
{
    const char *found = NULL, *owner = NULL, *rival = NULL;
    if (tl_store_int(store, "SELECT 1 FROM runs WHERE package = ?", tl_sql_text(text->wanted)))
        found = text->wanted;

    /* SQLite ignores the case of ASCII letters only. */
    sqlite3_stmt *row = tl_store_select(store, packages);
    while (!found && tl_store_step(store, row)) {
        const char *name = tl_arena_text(arena, tl_sql_column_text(row, 0)) ?: "";
        const char *own_name = tl_sql_column_text(row, 1);
        if (tl_name_equal(name, text->wanted))
            found = name;
        else if (!own_name || !tl_name_equal(own_name, text->wanted))
            tl_nearest_offer(text, name);
        else if (!owner)
            owner = name;
        else if (!tl_name_equal(owner, name))
            rival = name;
    }
    tl_store_finish(store, row);

    int result = tl_store_check(store, error);
    if (result < 0 || !(found || owner))
        return result ?: -ENOENT;
    if (!found && rival)
        return tl_fail(error, -EINVAL,
                       "several projects have a package '%s'; give its full name, such as '%s' or "
                       "'%s'",
                       text->wanted, owner, rival);
    *package = found ?: owner;
    return 0;
}

int tl_lookup_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                      tl_error *error)
{
    tl_nearest nearest = {.wanted = text};
    int result = choose_package(store, PACKAGES_RUN, &nearest, arena, package, error);
    if (result != -ENOENT)
        return result;
    tl_error_set(error, "there is no run of '%s' in %s", text, tl_store_home(store)->path);
    if (nearest.best)
        tl_error_append(error, "; the nearest package is '%s'", nearest.best);
    return result;
}

int tl_lookup_any_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                          tl_error *error)
{
    *package = text;
    int result =
        choose_package(store, PACKAGES_KNOWN, &(tl_nearest){.wanted = text}, arena, package, error);
    return result == -ENOENT ? 0 : result;
}

const char *tl_lookup_deployed_name(tl_store *store, int64_t file, tl_arena *arena)
{
    sqlite3_stmt *row = tl_store_select(
        store, PACKAGES_DEPLOYED("project_versions") " WHERE k.id = ?", tl_sql_int(file));
    const char *name =
        tl_store_step(store, row) ? tl_arena_text(arena, tl_sql_column_text(row, 0)) : NULL;
    tl_store_finish(store, row);
    return name;
}

const char *tl_lookup_spelling(tl_store *store, const char *name, tl_arena *arena)
{
    /* Only a name that has letters beyond ASCII needs to be compared with every other. */
    sqlite3_stmt *row =
        tl_store_select(store,
                        "SELECT package FROM package_activity WHERE package = ?1 UNION ALL"
                        " SELECT package FROM package_activity WHERE ?1 GLOB '*[^ -~]*'",
                        tl_sql_text(name));
    const char *found = NULL;
    while (!found && tl_store_step(store, row))
        if (tl_name_equal(tl_sql_column_text(row, 0), name))
            found = tl_arena_text(arena, tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
    return found ?: name;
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
