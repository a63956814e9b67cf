#include "collector/app/known_paths.h"

#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/state.h"
#include "collector/app/created_run.h"
#include "collector/rows/lookup.h"

int tl_created_run_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                         tl_error *error)
{
    if (tl_run_state_of(store, run).status != TAPLINE__STATUS__CREATED)
        return tl_store_check(store, error);
    tl_launch launch = {0};
    int result = tl_created_run_load(&launch, store, run, error);
    if (result == 0)
        result = tl_launch_list_paths(&launch, arena, paths, error);
    tl_launch_free(&launch);
    return result;
}

void tl_package_paths_add(const tl_package_paths *paths, tl_table *table)
{
    for (size_t i = 0; i < paths->count; i++)
        tl_paths_add(table, &paths->names[i], &paths->columns[i]);
}

int tl_created_run_read_paths(tl_store *store, int64_t run, tl_table *table, tl_error *error)
{
    tl_arena arena = {0};
    tl_package_paths declared = {0};
    int result = tl_created_run_paths(store, run, &arena, &declared, error);
    if (result == 0)
        tl_package_paths_add(&declared, table);
    tl_arena_free(&arena);
    return result;
}

/* The names alone of a started package's paths, if its file is still there to be read. */
static bool read_declared(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths)
{
    tl_launch launch = {0};
    bool read = tl_created_run_recall(&launch, store, run, NULL) == 0 &&
                tl_launch_list_paths(&launch, arena, paths, NULL) == 0;
    tl_launch_free(&launch);
    return read;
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
