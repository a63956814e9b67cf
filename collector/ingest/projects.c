#include "collector/ingest/projects.h"

#include "collector/store/properties.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/base/id.h"

enum { NAME_CHARACTERS_MAX = 128 };

/* SSIS's rules, and no `/`, which separates the names in FOLDER/PROJECT/PACKAGE. */
int tl_projects_check_name(const char *name, const char *what, tl_error *error)
{
    size_t size = strlen(name), characters = 0;
    bool legal = size && !strpbrk(name, "\"<>|/") && !strchr(" @", *name) && name[size - 1] != ' ';
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
        characters += !tl_utf8_continues(*byte);
        legal &= *byte >= ' ' && *byte != 0x7f;
    }
    if (legal && characters <= NAME_CHARACTERS_MAX)
        return 0;
    return tl_fail(error, -EINVAL,
                   "'%.200s' cannot be the %s's name: that has 1 to %d characters, none of "
                   "\" < > | / or a control character, no space at either end and no @ first",
                   name, what, NAME_CHARACTERS_MAX);
}

int tl_projects_add_folder(tl_store *store, const Tapline__CreateFolder *order, int64_t *id,
                           tl_error *error)
{
    if (!order)
        return tl_fail(error, -EINVAL, "the request names no folder");
    if (tl_projects_check_name(order->name, "folder", error) < 0)
        return -EINVAL;
    *id = tl_store_int(store,
                       "INSERT INTO deployed_folders (name, created_by, created_time)"
                       " VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET name = name RETURNING id",
                       tl_sql_text(order->name), tl_sql_text_or_null(order->user),
                       tl_sql_int(tl_wall_time()));
    return 0;
}

static void add_file(tl_store *store, int64_t version, const Tapline__Deploy__File *file)
{
    int64_t id = tl_store_int(
        store,
        "INSERT INTO project_files (version, name, package, description, data)"
        " VALUES (?, ?, ?, ?, ?) RETURNING id",
        tl_sql_int(version), tl_sql_text(file->name), tl_sql_text_or_null(file->package),
        tl_sql_text_or_null(file->description), tl_sql_blob(tl_wire_span(file->data)));
    for (size_t i = 0; i < file->n_parameters; i++) {
        const Tapline__Deploy__Parameter *parameter = file->parameters[i];
        tl_store_run(store,
                     "INSERT INTO project_parameters"
                     " (version, file, name, type, description, required, sensitive, initial)"
                     " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, CASE"
                     " WHEN ?4 = 'Boolean' THEN trim(lower(?8)) IN ('true', '1', 'yes')"
                     " WHEN ?4 NOT IN ('String', 'Decimal', 'DateTime', 'UInt64')"
                     " THEN ?8 + 0 ELSE ?8 END)",
                     tl_sql_int(version), tl_sql_int_or_null(*file->package ? id : 0),
                     tl_sql_text(parameter->name), tl_sql_text(parameter->type),
                     tl_sql_text_or_null(parameter->description), tl_sql_int(parameter->required),
                     tl_sql_int(parameter->sensitive),
                     tl_sql_text(parameter->optional_case ? parameter->initial : NULL));
    }
}

static void remove_versions(tl_store *store, int64_t project, int64_t newest)
{
    const tl_sql_value *values = TL_SQL_VALUES(tl_sql_int(project), tl_sql_int(newest));
    tl_store_run_with(store,
                      "DELETE FROM project_files WHERE version IN"
                      " (SELECT id FROM project_versions WHERE project = ? AND id <= ?)",
                      values);
    tl_store_run_with(store, "DELETE FROM project_versions WHERE project = ? AND id <= ?", values);
}

static void remove_old_versions(tl_store *store, int64_t project)
{
    int64_t newest_surplus = tl_store_int(
        store,
        "SELECT id FROM project_versions WHERE project = ? ORDER BY id DESC LIMIT 1 OFFSET"
        " (SELECT value + 0 FROM properties WHERE name = 'MAX_PROJECT_VERSIONS')",
        tl_sql_int(project));
    remove_versions(store, project, newest_surplus);
}

static int check_deployment(const Tapline__Deploy *order, tl_error *error)
{
    if (order->n_files > TL_PROJECT_FILES_MAX)
        return tl_fail(error, -E2BIG, "a project has at most %d files", TL_PROJECT_FILES_MAX);
    for (size_t i = 0; i < order->n_files; i++)
        for (size_t j = 0; *order->files[i]->package && j < i; j++)
            if (sqlite3_stricmp(order->files[i]->package, order->files[j]->package) == 0)
                return tl_fail(error, -EINVAL, "%s and %s are both the package '%s'; rename one",
                               order->files[j]->name, order->files[i]->name,
                               order->files[i]->package);
    return tl_projects_check_name(order->project, "project", error);
}

int tl_projects_deploy(tl_store *store, const Tapline__Deploy *order, int64_t *id, tl_error *error)
{
    tl_uuid uuid;
    int64_t folder;
    if (!tl_uuid_parse(order->version, &uuid))
        return tl_fail(error, -EINVAL, "'%s' is no UUID", order->version);
    if ((*id = tl_store_int(store, "SELECT id FROM project_versions WHERE uuid = ?",
                            tl_sql_text(uuid.text))))
        return 0;
    int result = check_deployment(order, error);
    if (result < 0 || (result = tl_projects_add_folder(store, order->folder, &folder, error)) < 0)
        return result;

    const tl_sql_value now = tl_sql_int(tl_wall_time());
    int64_t project =
        tl_store_int(store,
                     "INSERT INTO deployed_projects (folder, name, created_time) VALUES (?, ?, ?)"
                     " ON CONFLICT DO UPDATE SET name = name RETURNING id",
                     tl_sql_int(folder), tl_sql_text(order->project), now);
    *id = tl_store_int(store,
                       "INSERT INTO project_versions (project, uuid, directory, deployed_by,"
                       " deployed_time) VALUES (?, ?, ?, ?, ?) RETURNING id",
                       tl_sql_int(project), tl_sql_text(uuid.text), tl_sql_text(order->directory),
                       tl_sql_text_or_null(order->folder->user), now);
    for (size_t i = 0; i < order->n_files; i++)
        add_file(store, *id, order->files[i]);
    if (tl_property_number(store, "VERSION_CLEANUP_ENABLED"))
        remove_old_versions(store, project);
    return 0;
}

int tl_projects_set_environment(tl_store *store, const Tapline__SetEnvironment *order, int64_t *id,
                                tl_error *error)
{
    int64_t folder;
    int result = tl_projects_check_name(order->name, "environment", error);
    if (result < 0 || (result = tl_projects_add_folder(store, order->folder, &folder, error)) < 0)
        return result;
    *id = tl_store_int(store,
                       "INSERT INTO folder_environments (folder, name, created_by, created_time,"
                       " description) VALUES (?, ?, ?, ?, ?)"
                       " ON CONFLICT DO UPDATE SET name = name RETURNING id",
                       tl_sql_int(folder), tl_sql_text(order->name),
                       tl_sql_text_or_null(order->folder->user), tl_sql_int(tl_wall_time()),
                       tl_sql_text_or_null(order->description));
    for (size_t i = 0; i < order->n_removed; i++)
        tl_store_run(store, "DELETE FROM environment_values WHERE environment = ? AND name = ?",
                     tl_sql_int(*id), tl_sql_text(order->removed[i]));
    for (size_t i = 0; i < order->n_variables; i++) {
        const Tapline__SetEnvironment__Variable *variable = order->variables[i];
        tl_store_run(store,
                     "INSERT INTO environment_values (environment, name, origin, text, type,"
                     " description) VALUES (?, ?, ?, ?, coalesce(?, 'String'), ?)"
                     " ON CONFLICT DO UPDATE SET origin = ?3, text = ?4, type = coalesce(?5, type),"
                     " description = coalesce(?6, description)",
                     tl_sql_int(*id), tl_sql_text(variable->name), tl_sql_int(variable->origin),
                     tl_sql_text(variable->text), tl_sql_text_or_null(variable->type),
                     tl_sql_text_or_null(variable->description));
    }
    return 0;
}

int tl_projects_add_reference(tl_store *store, const Tapline__AddReference *order, int64_t *id,
                              tl_error *error)
{
    *id = tl_store_int(store,
                       "INSERT INTO project_references (project, environment, absolute)"
                       " SELECT p.id, e.id, ?3 FROM deployed_projects p, folder_environments e"
                       " WHERE p.id = ?1 AND e.id = ?2"
                       " ON CONFLICT DO UPDATE SET project = project RETURNING id",
                       tl_sql_int(order->project), tl_sql_int(order->environment),
                       tl_sql_int(order->absolute));
    return *id ? 0 : tl_fail(error, -ENOENT, "there is no such project, or no such environment");
}

int tl_projects_set_default(tl_store *store, const Tapline__SetDefault *order, tl_error *error)
{
    if (!tl_store_int(store,
                      "SELECT 1 FROM object_parameters WHERE project_id = ? AND parameter_name = ?",
                      tl_sql_int(order->project), tl_sql_text(order->name)))
        return tl_fail(error, -ENOENT,
                       "the catalog has no parameter '%s'; deploy the project again", order->name);
    bool referenced = order->value_case == TAPLINE__SET_DEFAULT__VALUE_VARIABLE;
    tl_store_run(store, "REPLACE INTO parameter_defaults VALUES (?, ?, ?, ?, ?)",
                 tl_sql_int(order->project), tl_sql_text(order->package), tl_sql_text(order->name),
                 tl_sql_text(order->value_case && !referenced ? order->text : NULL),
                 tl_sql_text(referenced ? order->variable : NULL));
    return 0;
}

static int delete_folder(tl_store *store, tl_sql_value id, tl_error *error)
{
    if (tl_store_int(store,
                     "SELECT 1 FROM deployed_projects WHERE folder = ?1"
                     " UNION ALL SELECT 1 FROM folder_environments WHERE folder = ?1",
                     id))
        return tl_fail(error, -ENOTEMPTY,
                       "the folder is not empty; `tapline undeploy FOLDER/PROJECT` removes a "
                       "project, and `tapline env remove FOLDER/NAME` an environment");
    tl_store_run(store, "DELETE FROM deployed_folders WHERE id = ?", id);
    return 0;
}

int tl_projects_delete(tl_store *store, const Tapline__Delete *order, tl_error *error)
{
    const tl_sql_value id = tl_sql_int(order->id);
    switch (order->kind) {
    case TAPLINE__DELETE__KIND__FOLDER:
        return delete_folder(store, id, error);
    case TAPLINE__DELETE__KIND__PROJECT:
        remove_versions(store, order->id, INT64_MAX);
        tl_store_run(store, "DELETE FROM project_references WHERE project = ?", id);
        tl_store_run(store, "DELETE FROM parameter_defaults WHERE project = ?", id);
        tl_store_run(store, "DELETE FROM deployed_projects WHERE id = ?", id);
        return 0;
    case TAPLINE__DELETE__KIND__ENVIRONMENT:
        tl_store_run(store, "DELETE FROM project_references WHERE environment = ?", id);
        tl_store_run(store, "DELETE FROM environment_values WHERE environment = ?", id);
        tl_store_run(store, "DELETE FROM folder_environments WHERE id = ?", id);
        return 0;
    case TAPLINE__DELETE__KIND__VARIABLE:
        tl_store_run(store, "DELETE FROM environment_values WHERE id = ?", id);
        return 0;
    case TAPLINE__DELETE__KIND__REFERENCE:
        tl_store_run(store, "DELETE FROM project_references WHERE id = ?", id);
        return 0;
    default:
        return tl_fail(error, -EINVAL, "the request names no kind of thing to delete");
    }
}
