#include "collector/answers/home/catalog.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/names.h"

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

/* A script that was made for SSIS names every package as a .dtsx, so that ending may be left off.
 */
int tl_deployed_package(tl_store *store, int64_t project, const char *name, int64_t *file,
                        tl_error *error)
{
    static const char sql[] =
        "SELECT id, name FROM project_files WHERE package IS NOT NULL AND version ="
        " (SELECT id FROM current_versions WHERE project = ?1)"
        " UNION ALL SELECT package_id, name FROM packages WHERE project_id = ?1";
    int result = find(store, sql, project, "package", name, file, error);
    const char *ending = strrchr(name, '.');
    if (result != -ENOENT || !ending || !tl_name_equal(ending, ".dtsx"))
        return result;
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)(ending - name), name);
    return find(store, sql, project, "package", stem, file, error);
}

int64_t tl_deployed_ssis_package(tl_store *store, int64_t project)
{
    return tl_store_int(store,
                        "SELECT f.id FROM current_versions v JOIN project_files f"
                        " ON f.version = v.id WHERE v.project = ? AND f.name LIKE '%.dtsx'",
                        tl_sql_int(project));
}

bool tl_deployed_has_folder(tl_store *store, const char *name)
{
    return tl_store_int(store, "SELECT 1 FROM deployed_folders WHERE name = ?", tl_sql_text(name));
}

bool tl_deployed_is_sensitive(tl_store *store, const char *variable)
{
    return tl_store_int(store,
                        "SELECT 1 FROM object_parameters WHERE sensitive"
                        " AND ? COLLATE NOCASE IN (parameter_name, referenced_variable_name)",
                        tl_sql_text(variable));
}

bool tl_deployed_variable_is_sensitive(tl_store *store, int64_t variable)
{
    return tl_store_int(store, "SELECT sensitive FROM environment_variables WHERE variable_id = ?",
                        tl_sql_int(variable));
}

int64_t tl_deployed_reference(tl_store *store, int64_t project, int64_t environment)
{
    return tl_store_int(store,
                        "SELECT id FROM project_references WHERE project = ? AND environment = ?",
                        tl_sql_int(project), tl_sql_int(environment));
}

int64_t tl_deployed_referenced(tl_store *store, int64_t reference, int64_t file)
{
    return tl_store_int(store,
                        "SELECT environment FROM project_references WHERE id = ?1"
                        " AND (?2 = 0 OR project = (SELECT v.project FROM project_files f"
                        " JOIN project_versions v ON v.id = f.version WHERE f.id = ?2))",
                        tl_sql_int(reference), tl_sql_int(file));
}

int tl_deployed_visit(tl_store *store, int64_t file, bool whole_version, tl_deployed_visitor *visit,
                      void *context, tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT v.directory, f.name, f.data FROM project_files one"
        " JOIN project_versions v ON v.id = one.version JOIN project_files f ON f.version = v.id"
        " WHERE one.id = ? AND (? OR f.id = one.id)",
        tl_sql_int(file), tl_sql_int(whole_version));
    int result = 0;
    while (result == 0 && tl_store_step(store, row))
        result = visit(context, tl_sql_column_text(row, 0), tl_sql_column_text(row, 1),
                       tl_sql_column_span(row, 2), error);
    tl_store_finish(store, row);
    return result < 0 ? result : tl_store_check(store, error);
}

/* ---- Parameters ---- */

const char *const tl_origin_prefixes[TL_ORIGIN_COUNT] = {
    [TL_FROM_VARIABLE] = "variable for ", [TL_FROM_FILE] = "file for "};

static const char *copy_column(tl_store *store, sqlite3_stmt *row, int column, tl_arena *arena)
{
    const char *text = tl_sql_column_text(row, column), *copy = tl_arena_text(arena, text);
    if (text && !copy)
        tl_store_fail_memory(store);
    return copy;
}

/* The statement gives a name, a text and an origin. */
static int read_given(tl_store *store, sqlite3_stmt *row, tl_arena *arena, tl_buffer *list,
                      tl_error *error)
{
    while (tl_store_step(store, row)) {
        tl_given given = {.name = copy_column(store, row, 0, arena),
                          .text = copy_column(store, row, 1, arena),
                          .origin =
                              (tl_origin)((unsigned)sqlite3_column_int(row, 2) % TL_ORIGIN_COUNT)};
        tl_buffer_add(list, &given, sizeof given);
    }
    tl_store_finish(store, row);
    return list->failed ? tl_fail_memory(error) : tl_store_check(store, error);
}

int tl_deployed_values(tl_store *store, int64_t file, int64_t environment, tl_arena *arena,
                       tl_buffer *list, tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        /* A project's parameter needs its namespace if the package has one of the same name. */
        "SELECT iif(d.file IS NULL AND EXISTS (SELECT 1 FROM project_parameters WHERE version ="
        "  f.version AND file = f.id AND name = d.name COLLATE NOCASE), '$Project::', '') || "
        "d.name,"
        "  coalesce(s.text, e.text), e.origin FROM project_files f"
        " JOIN project_versions v ON v.id = f.version"
        " JOIN project_parameters d ON d.version = f.version AND coalesce(d.file = f.id, 1)"
        " LEFT JOIN parameter_defaults s ON s.project = v.project AND s.name = d.name"
        "  AND s.package = iif(d.file IS NULL, '', f.package)"
        " LEFT JOIN environment_values e ON e.environment = ?2 AND s.text IS NULL"
        "  AND e.name = coalesce(s.variable, d.name)"
        " WHERE f.id = ?1 AND coalesce(s.text, e.text) NOT NULL",
        tl_sql_int(file), tl_sql_int(environment));
    return read_given(store, row, arena, list, error);
}

int tl_created_values(tl_store *store, int64_t run, tl_arena *arena, tl_buffer *list,
                      tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT given.name, coalesce(variable.value, file.value, given.value, ''),"
        "  iif(variable.id, ?2, iif(file.id, ?4, 0))"
        " FROM task_values AS given"
        " LEFT JOIN task_values AS variable ON variable.run = ?1 AND variable.kind = ?6"
        "  AND variable.name = ?3 || given.name AND given.sensitive"
        " LEFT JOIN task_values AS file ON file.run = ?1 AND file.kind = ?6"
        "  AND file.name = ?5 || given.name AND given.sensitive"
        " WHERE given.run = ?1 AND given.kind = ?7 ORDER BY given.id",
        tl_sql_int(run), tl_sql_int(TL_FROM_VARIABLE),
        tl_sql_text(tl_origin_prefixes[TL_FROM_VARIABLE]), tl_sql_int(TL_FROM_FILE),
        tl_sql_text(tl_origin_prefixes[TL_FROM_FILE]), tl_sql_int(TAPLINE__VALUE__KIND__DETAIL),
        tl_sql_int(TAPLINE__VALUE__KIND__PARAMETER));
    return read_given(store, row, arena, list, error);
}

/* ---- Runs that were created ---- */

int tl_created_settings_read(tl_store *store, int64_t run, tl_arena *arena,
                             tl_created_settings *settings, tl_error *error)
{
    *settings = (tl_created_settings){0};
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT uuid, source, nullif(folder, ''), mask, last_rows, logging, project_file FROM runs"
        " WHERE id = ? AND source IS NOT NULL",
        tl_sql_int(run));
    if (tl_store_step(store, row) && tl_uuid_parse(tl_sql_column_text(row, 0), &settings->uuid)) {
        settings->source = copy_column(store, row, 1, arena);
        settings->folder = copy_column(store, row, 2, arena);
        settings->mask = copy_column(store, row, 3, arena);
        settings->last_rows = sqlite3_column_int(row, 4);
        settings->logging = (Tapline__Logging)sqlite3_column_int(row, 5);
        settings->deployed_file = sqlite3_column_int64(row, 6);
    }
    tl_store_finish(store, row);
    int result = tl_store_check(store, error);
    if (result < 0 || settings->source)
        return result;
    return tl_fail(error, -ENOENT, "run %" PRId64 " has no package to load", run);
}

bool tl_created_is_outdated(tl_store *store, int64_t run)
{
    return tl_store_int(store,
                        "SELECT 1 FROM runs r JOIN project_versions v ON v.project = r.project"
                        " WHERE r.id = ? AND v.id > r.project_version",
                        tl_sql_int(run));
}

bool tl_created_is_synchronized(tl_store *store, int64_t run)
{
    return tl_store_int(
        store,
        "SELECT parameter_value FROM execution_parameter_values WHERE"
        " execution_id = ? AND object_type = 50 AND parameter_name = 'SYNCHRONIZED'",
        tl_sql_int(run));
}
