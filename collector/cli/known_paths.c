#include "collector/cli/known_paths.h"

#include "collector/cli/created_run.h"
#include "collector/query/lookup.h"
#include "collector/query/paths.h"

int tl_created_run_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                         tl_error *error)
{
    tl_launch launch = {0};
    int result = tl_created_run_load(&launch, store, run, error);
    tl_argument *items = tl_arena_array(arena, launch.given_count, sizeof *items);
    if (result == 0 && !items)
        result = tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < launch.given_count; i++) {
        const tl_given *given = &launch.given[i];
        items[i] = (tl_argument){given->name, given->origin == TL_FROM_TEXT ? given->text : NULL};
    }
    if (result == 0)
        result = tl_package_list_paths(launch.file,
                                       &(tl_arguments){items, launch.given_count, launch.folder},
                                       arena, paths, error);
    tl_launch_free(&launch);
    return result == -EALREADY ? 0 : result;
}

/* The names alone of a started package's paths, if its file is still there to be read. */
static bool read_declared(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths)
{
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT source FROM runs WHERE id = ? AND source <> ''", tl_sql_int(run));
    const char *file =
        tl_store_step(store, row) ? tl_arena_text(arena, tl_sql_column_text(row, 0)) : NULL;
    tl_store_finish(store, row);
    return file && tl_package_list_paths(file, NULL, arena, paths, NULL) == 0;
}

int tl_known_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                   bool *complete, tl_error *error)
{
    *paths = (tl_package_paths){0};
    int result = tl_created_run_paths(store, run, arena, paths, error);
    *complete = paths->count > 0;
    if (result < 0 || *complete)
        return result;

    *complete = read_declared(store, run, arena, paths);
    if (!*complete)
        result = tl_lookup_paths(store, run, arena, &paths->names, &paths->count, error);
    paths->columns = tl_arena_array(arena, paths->count, sizeof *paths->columns);
    if (result == 0 && !paths->columns)
        return tl_fail_memory(error);
    for (size_t i = 0; i < paths->count && result == 0; i++)
        result = tl_path_columns(store, run, &paths->names[i], arena, &paths->columns[i], error);
    return result;
}
