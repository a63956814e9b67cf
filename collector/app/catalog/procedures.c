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
        return tl_fail(error, -EINVAL,
                       "error %d: an execution id is 1 or more, and @retry_count 0 or more",
                       TL_CAUSE_BAD_ARGUMENT);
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

const tl_tsql_procedure tl_catalog_procedures[] = {
    {"create_folder", create_folder,
     {{"@folder_name", TSQL_TEXT}, {"@folder_id", TSQL_BIGINT, "NULL", .output = true}}},
    {"delete_folder", delete_folder, {{"@folder_name", TSQL_TEXT}}},
    {"delete_project", delete_project, {{"@folder_name", TSQL_TEXT}, {"@project_name", TSQL_TEXT}}},
    {"delete_environment", delete_environment,
     {{"@folder_name", TSQL_TEXT}, {"@environment_name", TSQL_TEXT}}},
    {"delete_environment_variable", delete_variable,
     {{"@folder_name", TSQL_TEXT}, {"@environment_name", TSQL_TEXT}, {"@variable_name", TSQL_TEXT}}},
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
