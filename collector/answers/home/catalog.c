#include "collector/answers/home/catalog.h"

#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "proto/base/names.h"

/* ---- Names ---- */

int tl_catalog_place_cut(char *text, tl_catalog_place *place)
{
    *place = (tl_catalog_place){0};
    const char **parts[] = {&place->folder, &place->member, &place->package};
    int count = 0;
    for (const char *part; (part = strsep(&text, "/")); count++) {
        if (!*part || count == TL_COUNT(parts))
            return 0;
        *parts[count] = part;
    }
    return count;
}

/* `sql` lists the ids and names of what is in `parent`. */
static int find(tl_store *store, const char *sql, int64_t parent, const char *what,
                const char *name, int64_t *id, tl_error *error)
{
    tl_arena names = {0};
    tl_nearest nearest = {.wanted = name};
    sqlite3_stmt *row = tl_store_select(store, sql, tl_sql_int(parent));
    *id = 0;
    while (tl_store_step(store, row)) {
        const char *candidate = tl_arena_text(&names, tl_sql_column_text(row, 1)) ?: "";
        /* The store tells É from é, so where it has both, the spelling decides. */
        if (sqlite3_stricmp(candidate, name) == 0 || (!*id && tl_name_equal(candidate, name)))
            *id = sqlite3_column_int64(row, 0);
        tl_nearest_offer(&nearest, candidate);
    }
    tl_store_finish(store, row);
    int result = tl_store_check(store, error);
    if (result == 0 && !*id)
        result = tl_nearest_fail(&nearest, what, error);
    tl_arena_free(&names);
    return result;
}

int tl_deployed_folder(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error)
{
    int result = find(store, "SELECT id, name FROM deployed_folders WHERE id > ?", 0, "folder",
                      place.folder, id, error);
    if (result == -ENOENT)
        tl_error_prefix(error, "the catalog of %s", tl_store_home(store)->path);
    return result;
}

int tl_deployed_project(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error)
{
    int result = tl_deployed_folder(store, place, id, error);
    return result < 0 ? result
                      : find(store, "SELECT id, name FROM deployed_projects WHERE folder = ?", *id,
                             "project", place.member, id, error);
}

int tl_deployed_environment(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error)
{
    int result = tl_deployed_folder(store, place, id, error);
    return result < 0 ? result
                      : find(store, "SELECT id, name FROM folder_environments WHERE folder = ?",
                             *id, "environment", place.member, id, error);
}

int tl_deployed_variable(tl_store *store, int64_t environment, const char *name, int64_t *id,
                         tl_error *error)
{
    return find(store, "SELECT id, name FROM environment_values WHERE environment = ?", environment,
                "variable", name, id, error);
}

/* ---- Launching ---- */

bool tl_deployed_is_meant(const char *word)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", word);
    return tl_catalog_place_cut(copy, &(tl_catalog_place){0}) == 3 && access(word, F_OK) < 0;
}

/* An SSIS package may use any file of its version. */
static int read_project(tl_launch *launch, tl_store *store, tl_error *error)
{
    tl_project *project = &launch->project;
    project->folder = tl_arena_copy(&project->arena, launch->file,
                                    (size_t)(strrchr(launch->file, '/') - launch->file));
    sqlite3_stmt *row = tl_store_select(store,
                                        "SELECT name, data FROM project_files WHERE version ="
                                        " (SELECT version FROM project_files WHERE id = ?)",
                                        tl_sql_int(launch->deployed_file));
    int result = project->folder ? 0 : tl_fail_memory(error);
    while (result == 0 && tl_store_step(store, row)) {
        tl_span data = tl_sql_column_span(row, 1);
        result = tl_project_add(project, project->folder, tl_sql_column_text(row, 0),
                                data.size ? data : tl_span_of(""), error);
    }
    tl_store_finish(store, row);
    return result < 0 ? result : tl_store_check(store, error);
}

int tl_deployed_read(tl_launch *launch, tl_store *store, tl_error *error)
{
    sqlite3_stmt *row =
        tl_store_select(store,
                        "SELECT v.directory || '/' || f.name, f.data FROM project_files f"
                        " JOIN project_versions v ON v.id = f.version WHERE f.id = ?",
                        tl_sql_int(launch->deployed_file));
    bool found = tl_store_step(store, row);
    if (found) {
        launch->file = tl_arena_text(&launch->arena, tl_sql_column_text(row, 0));
        tl_span data = tl_sql_column_span(row, 1);
        tl_buffer_add(&launch->text, data.data, data.size);
    }
    tl_store_finish(store, row);
    int result = tl_store_check(store, error);
    if (result == 0 && !found)
        return tl_fail(error, -ESTALE,
                       "the run's version of the project has been cleared away or deleted; "
                       "`tapline create` makes a run of the newest");
    if (result == 0 && (!launch->file || launch->text.failed))
        return tl_fail_memory(error);
    return result == 0 && tl_file_has_ending(launch->file, ".dtsx")
               ? read_project(launch, store, error)
               : result;
}

/* By its name or its file's; or by either with another ending, as in a script made for SSIS. */
static int find_package(tl_launch *launch, tl_store *store, int64_t project, const char *name,
                        tl_error *error)
{
    static const char sql[] =
        "SELECT id, name FROM project_files WHERE package IS NOT NULL AND version ="
        " (SELECT id FROM current_versions WHERE project = ?1)"
        " UNION ALL SELECT package_id, name FROM packages WHERE project_id = ?1";
    int result = find(store, sql, project, "package", name, &launch->deployed_file, error);
    const char *ending = strrchr(name, '.');
    if (result != -ENOENT || !ending || !tl_name_equal(ending, ".dtsx"))
        return result;
    name = tl_arena_copy(&launch->arena, name, (size_t)(ending - name));
    return name ? find(store, sql, project, "package", name, &launch->deployed_file, error)
                : tl_fail_memory(error);
}

tapline_logging tl_logging_of_ssis(int64_t level)
{
    static const tapline_logging levels[] = {TAPLINE_LOG_NONE, TAPLINE_LOG_BASIC,
                                             TAPLINE_LOG_PERFORMANCE, TAPLINE_LOG_VERBOSE};
    return (uint64_t)level < TL_COUNT(levels) ? levels[level] : TAPLINE_LOG_BASIC;
}

int tl_deployed_find(tl_launch *launch, tl_store *store, tl_catalog_place place, tl_error *error)
{
    int64_t project;
    int result = tl_deployed_project(store, place, &project, error);
    if (result < 0 || (result = find_package(launch, store, project, place.package, error)) < 0)
        return result;
    if (launch->options.logging == TAPLINE_LOG_DEFAULT)
        launch->options.logging = tl_logging_of_ssis(tl_store_int(
            store, "SELECT value FROM properties WHERE name = 'SERVER_LOGGING_LEVEL'"));
    return tl_deployed_read(launch, store, error);
}

/* The project of the deployed file that is `?1`. */
#define PROJECT_OF_FILE                                                                            \
    "(SELECT project FROM project_versions WHERE id = (SELECT version FROM project_files WHERE "   \
    "id = ?1))"

static bool is_given(const tl_launch *launch, const char *name)
{
    for (size_t i = 0; i < launch->given_count; i++)
        if (tl_name_equal(launch->given[i].name, name))
            return true;
    return false;
}

static int add_given(tl_launch *launch, tl_store *store, int64_t environment, tl_error *error)
{
    tl_buffer all = {0};
    tl_buffer_add(&all, launch->given, launch->given_count * sizeof(tl_given));
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT e.name, e.origin, e.text FROM project_files f"
        " JOIN project_parameters d ON d.version = f.version AND coalesce(d.file = f.id, 1)"
        " JOIN environment_values e ON e.name = d.name WHERE f.id = ? AND e.environment = ?",
        tl_sql_int(launch->deployed_file), tl_sql_int(environment));
    while (tl_store_step(store, row)) {
        tl_given given = {tl_arena_text(&launch->arena, tl_sql_column_text(row, 0)),
                          (tl_origin)((unsigned)sqlite3_column_int(row, 1) % TL_ORIGIN_COUNT),
                          tl_arena_text(&launch->arena, tl_sql_column_text(row, 2))};
        if (!given.name || !given.text)
            all.failed = true;
        else if (!is_given(launch, given.name))
            tl_buffer_add(&all, &given, sizeof given);
    }
    tl_store_finish(store, row);
    launch->given = (tl_given *)tl_arena_copy(&launch->arena, tl_buffer_span(&all).data, all.size);
    launch->given_count = all.size / sizeof(tl_given);
    int result =
        all.failed || !launch->given ? tl_fail_memory(error) : tl_store_check(store, error);
    tl_buffer_free(&all);
    return result;
}

int tl_deployed_supply(tl_launch *launch, tl_store *store, tl_error *error)
{
    if (!launch->reference)
        return 0;
    int64_t environment =
        tl_store_int(store,
                     "SELECT environment FROM project_references WHERE project = " PROJECT_OF_FILE
                     " AND id = ?2",
                     tl_sql_int(launch->deployed_file), tl_sql_int(launch->reference));
    int result = tl_store_check(store, error);
    if (result == 0 && !environment)
        return tl_fail(error, -ENOENT,
                       "the project has no reference %" PRId64 "; `tapline env link` makes one",
                       launch->reference);
    return result < 0 ? result : add_given(launch, store, environment, error);
}

/* --env is NAME, in the project's own folder, or FOLDER/NAME. */
static int find_reference(tl_launch *launch, tl_store *store, tl_catalog_place project,
                          tl_error *error)
{
    const char *name = launch->environment;
    tl_arena *arena = &launch->arena;
    char *text = strchr(name, '/') ? tl_arena_text(arena, name)
                                   : tl_arena_printf(arena, "%s/%s", project.folder, name);
    tl_catalog_place place;
    if (tl_catalog_place_cut(text, &place) != 2)
        return tl_fail(error, -EINVAL, "--env takes NAME or FOLDER/NAME, not '%s'", name);
    int64_t environment;
    int result = tl_deployed_environment(store, place, &environment, error);
    if (result < 0)
        return result;
    launch->reference =
        tl_store_int(store,
                     "SELECT id FROM project_references WHERE project = " PROJECT_OF_FILE
                     " AND environment = ?2",
                     tl_sql_int(launch->deployed_file), tl_sql_int(environment));
    if (!launch->reference)
        return tl_fail(error, -ENOENT,
                       "the project has no reference to that environment; to add one: tapline env "
                       "link %s/%s %s/%s",
                       tl_quoted(place.folder, arena), tl_quoted(place.member, arena),
                       tl_quoted(project.folder, arena), tl_quoted(project.member, arena));
    return tl_deployed_supply(launch, store, error);
}

int tl_deployed_resolve(tl_launch *launch, tl_error *error)
{
    const char *typed = launch->file;
    tl_catalog_place place;
    if (!tl_catalog_place_cut(tl_arena_text(&launch->arena, typed), &place) || !place.package)
        return tl_fail_memory(error);
    tl_reading reading;
    int result = tl_reading_open(&reading, NULL, error);
    if (result == 0)
        result = tl_deployed_find(launch, reading.store, place, error);
    if (result == -ENOENT)
        tl_error_prefix(error, "%s is neither a file nor a deployed package", typed);
    if (result == 0 && launch->environment)
        result = find_reference(launch, reading.store, place, error);
    tl_reading_close(&reading);
    return result;
}

/* ---- Who asks ---- */

char *tl_user_name(void)
{
    static char number[16];
    const struct passwd *user = getpwuid(geteuid());
    snprintf(number, sizeof number, "%u", geteuid());
    return user ? user->pw_name : number;
}

Tapline__CreateFolder tl_folder_order(const char *name)
{
    Tapline__CreateFolder order = TAPLINE__CREATE_FOLDER__INIT;
    order.name = (char *)name;
    order.user = tl_user_name();
    return order;
}
