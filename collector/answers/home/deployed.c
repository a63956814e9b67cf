#include "collector/answers/home/deployed.h"

#define LIST(what, fields, sql)                                                                    \
    {                                                                                              \
        what, {fields, TL_COUNT(fields)}, sql                                                      \
    }

/* The wanted projects, as `p`, in their folders, as `f`. */
#define FROM_PROJECTS                                                                              \
    " FROM deployed_folders f JOIN deployed_projects p"                                            \
    " ON p.folder = f.id AND ?1 IN (0, f.id) AND ?2 IN (0, p.id)"

static const tl_field package_fields[] = {
    {"folder_name"},
    {"project_name"},
    {"package_name"},
    {"project_lsn", TL_INT},
    {"last_deployed_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"description"},
};
const tl_catalog_list tl_list_of_packages =
    LIST("packages", package_fields,
         "SELECT f.name, p.name, k.package, v.id, v.deployed_time, k.description" FROM_PROJECTS
         " JOIN current_versions v ON v.project = p.id JOIN project_files k ON k.version = v.id"
         " WHERE k.package IS NOT NULL ORDER BY 1, 2, 3");

static const tl_field version_fields[] = {
    {"folder_name"},         {"project_name"},
    {"project_lsn", TL_INT}, {"deployed_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"deployed_by_name"},    {"directory"},
};
const tl_catalog_list tl_list_of_versions =
    LIST("versions", version_fields,
         "SELECT f.name, p.name, v.id, v.deployed_time, v.deployed_by, v.directory" FROM_PROJECTS
         " JOIN project_versions v ON v.project = p.id ORDER BY 1, 2, 3 DESC");

static const tl_field parameter_fields[] = {
    {"folder_name"}, {"project_name"},      {"object_name"},        {"parameter_name"},
    {"data_type"},   {"required", TL_BOOL}, {"sensitive", TL_BOOL}, {"design_default_value"},
    {"description"},
};
const tl_catalog_list tl_list_of_parameters =
    LIST("parameters", parameter_fields,
         "SELECT f.name, p.name, object_name, parameter_name, data_type, required, sensitive,"
         " design_default_value, description" FROM_PROJECTS
         " JOIN object_parameters ON project_id = p.id ORDER BY 1, 2, 3, parameter_id");

static const tl_field variable_fields[] = {
    {"folder_name"}, {"environment_name"},           {"name"}, {"value"}, {"from_env"},
    {"from_file"},   {"projects", TL_TEXT, TL_LIST},
};
const tl_catalog_list tl_list_of_variables = LIST(
    "environments", variable_fields,
    "SELECT f.name, e.name, x.name, iif(origin = 0, text, NULL), iif(origin = 1, text, NULL),"
    " iif(origin = 2, text, NULL), (SELECT group_concat(g.name || '/' || p.name || char(0), '')"
    "  FROM project_references r JOIN deployed_projects p ON p.id = r.project"
    "  JOIN deployed_folders g ON g.id = p.folder WHERE r.environment = e.id)"
    " FROM deployed_folders f JOIN folder_environments e ON e.folder = f.id"
    " LEFT JOIN environment_values x ON x.environment = e.id WHERE ?1 IN (0, f.id) AND (?2 = 0"
    "  OR e.id IN (SELECT environment FROM project_references WHERE project = ?2))"
    " ORDER BY 1, 2, 3");

int tl_catalog_list_read(const tl_catalog_list *self, tl_store *store, int64_t folder,
                         int64_t project, tl_table *table, tl_error *error)
{
    tl_table_read(table, store,
                  tl_store_select(store, self->sql, tl_sql_int(folder), tl_sql_int(project)));
    return tl_table_check(table, store, error);
}
