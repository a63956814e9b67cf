#include "collector/app/catalog/script_writer.h"

#include <unistd.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/calls.h"
#include "collector/app/created_run.h"
#include "proto/base/file.h"

#define EXEC "EXEC [SSISDB].[catalog]."

/* Users' text goes in by %Q alone, which quotes it as T-SQL does, and never into a comment. */

static void add_creation(sqlite3_str *script, const tl_launch *launch, tl_catalog_place place)
{
    sqlite3_str_appendf(script,
                        "-- 1. Create the execution.\n"
                        "DECLARE @execution_id bigint\n" EXEC "[create_execution]\n"
                        "    @folder_name=N%Q, @project_name=N%Q, @package_name=N'%q.dtsx',\n",
                        place.folder, place.member, launch->package->name);
    sqlite3_str_appendf(script,
                        launch->reference ? "    @reference_id=%lld" : "    @reference_id=NULL",
                        (long long)launch->reference);
    sqlite3_str_appendall(script, ", @use32bitruntime=False, @execution_id=@execution_id OUTPUT\n"
                                  "SELECT @execution_id AS execution_id\n");
}

static void begin_parameter(sqlite3_str *script, int object_type, const char *name)
{
    sqlite3_str_appendf(script,
                        EXEC "[set_execution_parameter_value] @execution_id,\n"
                             "    @object_type=%d, @parameter_name=N%Q, @parameter_value=",
                        object_type, name);
}

static int add_parameters(sqlite3_str *script, tl_launch *launch, size_t count, tl_error *error)
{
    for (const tl_argument *argument = launch->arguments.items; count--; argument++) {
        if (!argument->value || tl_argument_is_secret(argument))
            return tl_fail(error, -EINVAL,
                           "the parameter '%s' is sensitive, so a script cannot hold it; supply it "
                           "with `tapline env set --from-env` and --env",
                           argument->name);
        /* The type says whose it is, so the name goes without its namespace. */
        const char *colons = strstr(argument->name, "::");
        begin_parameter(script, argument->of_project ? TL_OF_PROJECT : TL_OF_PACKAGE,
                        argument->of_project && colons ? colons + strlen("::") : argument->name);
        sqlite3_str_appendf(script, "N%Q\n", argument->value);
    }
    int level = 0;
    while (level < TL_SSIS_LOGGING_MAX && tl_logging_of_ssis(level) != launch->options.logging)
        level++;
    begin_parameter(script, TL_OF_SYSTEM, "LOGGING_LEVEL");
    sqlite3_str_appendf(script, "%d\n", level);
    begin_parameter(script, TL_OF_SYSTEM, "SYNCHRONIZED");
    sqlite3_str_appendall(script, "1\n");
    return 0;
}

static void add_taps(sqlite3_str *script, const tl_package_paths *paths)
{
    sqlite3_str_appendall(script, "\n-- 2. Tap its paths. Delete the taps that you do not need.\n");
    for (size_t i = 0; i < paths->count; i++)
        sqlite3_str_appendf(script,
                            EXEC "[add_data_tap] @execution_id,\n"
                                 "    @task_package_path=N%Q,\n"
                                 "    @dataflow_path_id_string=N%Q,\n"
                                 "    @data_filename=N'tap%d.csv', @max_rows=NULL\n",
                            paths->names[i].package_path, paths->names[i].id_string, (int)i + 1);
}

/* A backslash joins two lines of a string, which keeps `$(` from naming a SQLCMD variable. */
static int write_script(const char *text)
{
    tl_buffer script = {0};
    for (const char *at = text; *at; at++) {
        tl_buffer_add(&script, at, 1);
        if (at[0] == '$' && at[1] == '(')
            tl_buffer_add_text(&script, "\\\n");
    }
    int result = script.failed ? -ENOMEM : tl_write_all(STDOUT_FILENO, script.data, script.size);
    tl_buffer_free(&script);
    return result;
}

int tl_script_write(tl_launch *launch, tl_error *error)
{
    tl_catalog_place place;
    char *name = tl_arena_text(&launch->arena, launch->file);
    if (!name)
        return tl_fail_memory(error);
    if (!tl_deployed_is_meant(name) || !tl_catalog_place_cut(name, &place))
        return tl_fail(error, -EINVAL,
                       "a script names a package as FOLDER/PROJECT/PACKAGE; `tapline deploy` puts "
                       "%s in the catalog",
                       launch->file);
    size_t typed = tl_launch_given_count(launch); /* an environment adds its own after these */
    int result = tl_launch_prepare(launch, false, error);
    if (result < 0)
        return result;

    sqlite3_str *script = sqlite3_str_new(NULL);
    add_creation(script, launch, place);
    result = add_parameters(script, launch, typed, error);
    add_taps(script, &launch->paths);
    sqlite3_str_appendall(script,
                          "\n-- 3. Start it.\n" EXEC "[start_execution] @execution_id\nGO\n");
    char *text = sqlite3_str_finish(script);
    if (result == 0 && !text)
        result = tl_fail_memory(error);
    else if (result == 0 && (result = write_script(text)) < 0)
        tl_error_set_system(error, result, "cannot write the script");
    sqlite3_free(text);
    return result;
}
