#include "collector/app/catalog/procedures.h"

#include <strings.h>

#include "collector/app/catalog/calls.h"
#include "collector/app/reader.h"
#include "collector/store/properties.h"

static int explain(int result, const tl_refusal *refusal, tl_error *error)
{
    if (result >= 0)
        return result;
    *error = refusal->error;
    if (refusal->cause)
        tl_error_prefix(error, "error %d", refusal->cause);
    return result;
}

static int refuse_null(tl_error *error)
{
    return tl_fail(error, -EINVAL, "error %d: an argument that needs a value is NULL",
                   TL_CAUSE_NULL_ARGUMENT);
}

static int create_folder(tl_tsql_call *call, tl_error *error)
{
    tl_refusal refusal;
    return explain(tl_catalog_create_folder(call->arguments[0].text, &call->output, &refusal),
                   &refusal, error);
}

/* The procedure takes the first `count` of a folder, a member of it and a variable, or a reference.
 */
static int delete_object(tl_tsql_call *call, Tapline__Delete__Kind kind, size_t count,
                         tl_error *error)
{
    const char *names[3] = {0};
    for (size_t i = 0; i < count; i++)
        if (!(names[i] = call->arguments[i].text))
            return refuse_null(error);
    tl_catalog_object object = {kind, {names[0], names[1]}, names[2], call->arguments[0].number};
    tl_refusal refusal;
    return explain(tl_catalog_delete(object, &refusal), &refusal, error);
}

static int delete_folder(tl_tsql_call *call, tl_error *error)
{
    return delete_object(call, TAPLINE__DELETE__KIND__FOLDER, 1, error);
}

static int delete_project(tl_tsql_call *call, tl_error *error)
{
    return delete_object(call, TAPLINE__DELETE__KIND__PROJECT, 2, error);
}

static int delete_environment(tl_tsql_call *call, tl_error *error)
{
    return delete_object(call, TAPLINE__DELETE__KIND__ENVIRONMENT, 2, error);
}

static int delete_variable(tl_tsql_call *call, tl_error *error)
{
    return delete_object(call, TAPLINE__DELETE__KIND__VARIABLE, 3, error);
}

static int delete_reference(tl_tsql_call *call, tl_error *error)
{
    return delete_object(call, TAPLINE__DELETE__KIND__REFERENCE, 1, error);
}

static bool lacks_one_of(const tl_tsql_call *call, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!call->arguments[i].text)
            return true;
    return false;
}

static int refuse_argument(const char *rule, tl_error *error)
{
    return tl_fail(error, -EINVAL, "error %d: %s", TL_CAUSE_BAD_ARGUMENT, rule);
}

static int create_environment(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 2))
        return refuse_null(error);
    return tl_catalog_create_environment((tl_catalog_place){given[0].text, given[1].text},
                                         given[2].text, error);
}

static int create_variable(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 6))
        return refuse_null(error);
    tl_catalog_variable variable = {given[2].text, given[5].text, given[3].text, given[6].text,
                                    given[4].number};
    return tl_catalog_set_variable((tl_catalog_place){given[0].text, given[1].text}, &variable,
                                   error);
}

static int set_variable(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 4))
        return refuse_null(error);
    return tl_catalog_set_variable((tl_catalog_place){given[0].text, given[1].text},
                                   &(tl_catalog_variable){given[2].text, given[3].text}, error);
}

static int create_reference(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 4))
        return refuse_null(error);
    const char *folder = given[4].text;
    if (!tsql_is_among(given[3].text, folder ? "A" : "R"))
        return refuse_argument(
            "@reference_type is A with an @environment_folder_name, and R without one", error);
    tl_refusal refusal;
    return explain(tl_catalog_link((tl_catalog_place){folder ?: given[0].text, given[2].text},
                                   (tl_catalog_place){given[0].text, given[1].text}, folder,
                                   &call->output, &refusal),
                   &refusal, error);
}

/* `place` has the object's name, which counts only if that is a package. */
static int change_default(int64_t object_type, tl_catalog_place place, const char *name,
                          const char *value, bool referenced, tl_error *error)
{
    if (object_type != TL_OF_PROJECT && object_type != TL_OF_PACKAGE)
        return refuse_argument("the object type is 20 (project) or 30 (package)", error);
    if (!name || (object_type == TL_OF_PACKAGE && !place.package))
        return refuse_null(error);
    if (object_type == TL_OF_PROJECT)
        place.package = NULL;
    tl_refusal refusal;
    return explain(tl_catalog_set_default(place, name, value, referenced, &refusal), &refusal,
                   error);
}

static int set_default(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 5) || !given[6].text)
        return refuse_null(error);
    if (!tsql_is_among(given[6].text, "V R"))
        return refuse_argument("@value_type is V for a value, or R for a variable's name", error);
    return change_default(given[0].number,
                          (tl_catalog_place){given[1].text, given[2].text, given[5].text},
                          given[3].text, given[4].text, tsql_is_among(given[6].text, "R"), error);
}

static int clear_default(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (lacks_one_of(call, 3))
        return refuse_null(error);
    return change_default(given[2].number,
                          (tl_catalog_place){given[0].text, given[1].text, given[3].text},
                          given[4].text, NULL, false, error);
}

static int create_execution(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (!given[4].text)
        return refuse_null(error);
    /* The call takes 0 for no reference, and a script's 0 is one that does not exist. */
    int64_t reference = given[3].text && !given[3].number ? -1 : given[3].number;
    tl_refusal refusal;
    return explain(tl_catalog_create_run(given[0].text, given[1].text, given[2].text, reference,
                                         &call->output, &refusal),
                   &refusal, error);
}

static int set_parameter(tl_tsql_call *call, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    if (!given[0].text || !given[1].text)
        return refuse_null(error);
    tl_refusal refusal;
    return explain(tl_catalog_set_parameter(given[0].number, given[1].number, given[2].text,
                                            given[3].text, &refusal),
                   &refusal, error);
}

static int add_tap(tl_tsql_call *call, bool by_guid, tl_error *error)
{
    const tl_tsql_argument *given = call->arguments;
    tl_data_tap tap = {given[1].text, by_guid, given[2].text, given[3].text,
                       given[4].text ? given[4].number : -1};
    tl_refusal refusal;
    return explain(tl_catalog_add_tap(given[0].number, &tap, &call->output, &refusal), &refusal,
                   error);
}

static int add_data_tap(tl_tsql_call *call, tl_error *error)
{
    return add_tap(call, false, error);
}

static int add_data_tap_by_guid(tl_tsql_call *call, tl_error *error)
{
    return add_tap(call, true, error);
}

static int remove_data_tap(tl_tsql_call *call, tl_error *error)
{
    tl_refusal refusal;
    return explain(tl_catalog_remove_tap(call->arguments[0].number, &refusal), &refusal, error);
}

static int start_execution(tl_tsql_call *call, tl_error *error)
{
    if (!call->arguments[0].text)
        return refuse_null(error);
    if (call->arguments[0].number <= 0 || call->arguments[1].number < 0)
        return refuse_argument("an execution id is 1 or more, and @retry_count 0 or more", error);
    tl_refusal refusal;
    return explain(tl_catalog_start(call->arguments[0].number, TL_WAIT_IF_SYNCHRONIZED, &refusal),
                   &refusal, error);
}

static int stop_operation(tl_tsql_call *call, tl_error *error)
{
    tl_refusal refusal;
    return explain(tl_catalog_stop(call->arguments[0].number, false, &refusal), &refusal, error);
}

static int configure_catalog(tl_tsql_call *call, tl_error *error)
{
    const char *name = call->arguments[0].text, *value = call->arguments[1].text;
    if (!name || !value)
        return refuse_null(error);
    tl_property property;
    int result = tl_property_parse(name, value, &property, error);
    if (result < 0) {
        bool is_level = result == -EINVAL && strcasecmp(name, "SERVER_LOGGING_LEVEL") == 0;
        tl_error_prefix(error, "error %d",
                        is_level ? TL_CAUSE_NO_LOGGING_LEVEL : TL_CAUSE_BAD_ARGUMENT);
        return result;
    }
    tl_reader reading = {0};
    result = tl_home_find(&reading.home, error) ?: tl_client_open(&reading.home, &reading.client, error) ?: tl_client_set_property(reading.client, name, value, error);
    tl_reader_close(&reading);
    return result;
}

/* clang-format off */
#define WHAT_TO_EXECUTE                                                                            \
    {"@folder_name", TSQL_TEXT}, {"@project_name", TSQL_TEXT}, {"@package_name", TSQL_TEXT},       \
    {"@reference_id", TSQL_BIGINT, "NULL"}, {"@use32bitruntime", TSQL_BIT, "0"}

#define WHAT_TO_TAP                                                                                \
    {"@dataflow_path_id_string", TSQL_TEXT}, {"@data_filename", TSQL_TEXT},                        \
    {"@max_rows", TSQL_INT, "NULL"}, {"@data_tap_id", TSQL_BIGINT, "NULL", .output = true}

#define PROJECT {"@folder_name", TSQL_TEXT}, {"@project_name", TSQL_TEXT}
#define ENVIRONMENT {"@folder_name", TSQL_TEXT}, {"@environment_name", TSQL_TEXT}

const tl_tsql_procedure tl_catalog_procedures[] = {
    {"create_folder", create_folder,
     {{"@folder_name", TSQL_TEXT}, {"@folder_id", TSQL_BIGINT, "NULL", .output = true}}},
    {"delete_folder", delete_folder, {{"@folder_name", TSQL_TEXT}}},
    {"delete_project", delete_project, {PROJECT}},
    {"create_environment", create_environment,
     {ENVIRONMENT, {"@environment_description", TSQL_TEXT, "NULL"}}},
    {"create_environment_variable", create_variable,
     {ENVIRONMENT, {"@variable_name", TSQL_TEXT}, {"@data_type", TSQL_TEXT},
      {"@sensitive", TSQL_BIT}, {"@value", TSQL_VARIANT}, {"@description", TSQL_TEXT, "NULL"}}},
    {"set_environment_variable_value", set_variable,
     {ENVIRONMENT, {"@variable_name", TSQL_TEXT}, {"@value", TSQL_VARIANT}}},
    {"create_environment_reference", create_reference,
     {PROJECT, {"@environment_name", TSQL_TEXT}, {"@reference_type", TSQL_TEXT},
      {"@environment_folder_name", TSQL_TEXT, "NULL"},
      {"@reference_id", TSQL_BIGINT, .output = true}}},
    {"set_object_parameter_value", set_default,
     {{"@object_type", TSQL_SMALLINT}, PROJECT, {"@parameter_name", TSQL_TEXT},
      {"@parameter_value", TSQL_VARIANT}, {"@object_name", TSQL_TEXT, "NULL"},
      {"@value_type", TSQL_TEXT, "'V'"}}},
    {"clear_object_parameter_value", clear_default,
     {PROJECT, {"@object_type", TSQL_SMALLINT}, {"@object_name", TSQL_TEXT, "NULL"},
      {"@parameter_name", TSQL_TEXT}}},
    {"delete_environment", delete_environment, {ENVIRONMENT}},
    {"delete_environment_variable", delete_variable, {ENVIRONMENT, {"@variable_name", TSQL_TEXT}}},
    {"delete_environment_reference", delete_reference, {{"@reference_id", TSQL_BIGINT}}},
    {"create_execution", create_execution,
     {WHAT_TO_EXECUTE, {"@runinscaleout", TSQL_BIT, "0"}, {"@useanyworker", TSQL_BIT, "1"},
      {"@execution_id", TSQL_BIGINT, .output = true}}},
    /* Before SQL Server 2017. */
    {"create_execution", create_execution,
     {WHAT_TO_EXECUTE, {"@execution_id", TSQL_BIGINT, .output = true}}},
    {"set_execution_parameter_value", set_parameter,
     {{"@execution_id", TSQL_BIGINT}, {"@object_type", TSQL_SMALLINT},
      {"@parameter_name", TSQL_TEXT}, {"@parameter_value", TSQL_VARIANT}}},
    {"add_data_tap", add_data_tap,
     {{"@execution_id", TSQL_BIGINT}, {"@task_package_path", TSQL_TEXT}, WHAT_TO_TAP}},
    {"add_data_tap_by_guid", add_data_tap_by_guid,
     {{"@execution_id", TSQL_BIGINT}, {"@dataflow_task_guid", TSQL_GUID}, WHAT_TO_TAP}},
    {"remove_data_tap", remove_data_tap, {{"@data_tap_id", TSQL_BIGINT}}},
    {"start_execution", start_execution,
     {{"@execution_id", TSQL_BIGINT}, {"@retry_count", TSQL_INT, "0"}}},
    {"stop_operation", stop_operation, {{"@operation_id", TSQL_BIGINT}}},
    {"configure_catalog", configure_catalog,
     {{"@property_name", TSQL_TEXT}, {"@property_value", TSQL_TEXT}}},
    {0},
};
/* clang-format on */
