/* parameters.c - the calls that set a parameter, of a created run or for all later runs. */
#include <inttypes.h>

#include "collector/app/catalog/call.h"
#include "collector/app/created_run.h"
#include "proto/base/names.h"
#include "proto/value/value_text.h"

/* Only the first two have an effect. The others are kept for the scripts that set them. */
static const tl_field system_parameters[] = {
    {"LOGGING_LEVEL", TL_INT},  {"SYNCHRONIZED", TL_BOOL},    {"DUMP_ON_ERROR", TL_BOOL},
    {"DUMP_ON_EVENT", TL_BOOL}, {"DUMP_EVENT_CODE", TL_TEXT}, {"CALLER_INFO", TL_TEXT},
};

static int name_system_parameter(Tapline__SetParameter *order, const char *name, const char *text,
                                 tl_refusal *refusal)
{
    const tl_field *field = NULL;
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(system_parameters); i++) {
        tl_nearest_offer(&nearest, system_parameters[i].name);
        if (tl_name_equal(system_parameters[i].name, name))
            field = &system_parameters[i];
    }
    if (!field)
        return tl_blame(refusal, TL_CAUSE_NO_PARAMETER,
                        tl_nearest_fail(&nearest, "system parameter", &refusal->error));
    tl_value value = {0};
    if (field->type != TL_TEXT && tl_value_parse(field->type, 0, tl_span_of(text), &value) < 0)
        return tl_refuse_call(refusal, TL_CAUSE_WRONG_TYPE, "%s takes %s, not '%s'", field->name,
                              field->type == TL_INT ? "a number" : "0 or 1", text);
    if (field->type == TL_INT) {
        if (value.integer < 0 || value.integer > TL_SSIS_LOGGING_MAX)
            return tl_refuse_call(refusal, TL_CAUSE_NO_LOGGING_LEVEL,
                                  "there is no logging level %s; they go from 0 to %d", text,
                                  TL_SSIS_LOGGING_MAX);
        order->level_case = TAPLINE__SET_PARAMETER__LEVEL_LOGGING;
        order->logging = tl_logging_on_wire(tl_logging_of_ssis(value.integer));
    }
    if (field->type == TL_BOOL)
        order->value->text = tl_wire_bytes(tl_span_of(value.boolean ? "1" : "0"));
    order->value->kind = TAPLINE__VALUE__KIND__DETAIL;
    order->value->name = (char *)field->name;
    return 0;
}

/* Checks the argument, whose value may be NULL, and gives its name as the package spells it. */
static int name_package_parameter(char **name, tl_launch *launch, int64_t object_type,
                                  tl_argument argument, tl_refusal *refusal)
{
    tl_error *error = &refusal->error;
    tl_argument spaced = argument;
    spaced.name = tl_arena_printf(&launch->arena, TL_PROJECT_SPACE "::%s", argument.name);
    if (object_type == TL_OF_PROJECT && spaced.name &&
        tl_package_identify(launch->package, &spaced, NULL) == 0)
        argument = spaced;
    else if (tl_package_identify(launch->package, &argument, error) < 0)
        return tl_blame(refusal, TL_CAUSE_NO_PARAMETER, -ENOENT);
    if (argument.of_project != (object_type == TL_OF_PROJECT))
        return tl_refuse_call(
            refusal, TL_CAUSE_NO_PARAMETER, "'%s' is the %s", argument.name,
            argument.of_project ? "project's parameter, not the package's; its object type is 20"
                                : "package's parameter, not the project's; its object type is 30");
    if (tl_package_check_argument(launch->package, &argument, error) < 0)
        return tl_blame(refusal, TL_CAUSE_WRONG_TYPE, -EINVAL);
    if (argument.value && tl_argument_is_secret(&argument))
        return tl_refuse_call(
            refusal, TL_CAUSE_OTHER,
            "the parameter '%s' is sensitive, so its value cannot be stored; supply "
            "it with `tapline env set --from-env` and a reference",
            argument.name);
    *name = (char *)argument.name;
    return 0;
}

static int set_parameter(tl_catalog_run *run, int64_t object_type, tl_argument argument,
                         tl_refusal *refusal)
{
    Tapline__Value value = TAPLINE__VALUE__INIT;
    value.text = tl_wire_bytes(tl_span_of(argument.value));
    Tapline__SetParameter order = TAPLINE__SET_PARAMETER__INIT;
    order.run = run->state.uuid.text;
    order.value = &value;

    tl_launch launch = {0};
    int result;
    if (object_type == TL_OF_SYSTEM)
        result = name_system_parameter(&order, argument.name, argument.value, refusal);
    else if ((result = tl_created_run_recall(&launch, run->reading.store, run->id,
                                             &refusal->error)) == 0 &&
             (result = tl_launch_load(&launch, &refusal->error)) == 0)
        result = name_package_parameter(&value.name, &launch, object_type, argument, refusal);
    if (result == 0) {
        result = tl_reader_ask(&run->reading, &TL_REQUEST(SET_PARAMETER, set_parameter, &order),
                               NULL, &refusal->error);
        refusal->cause = result == -EINVAL ? TL_CAUSE_VALUE_TOO_LATE : TL_CAUSE_OTHER;
    }
    tl_launch_free(&launch);
    return result;
}

int tl_catalog_set_parameter(int64_t run, int64_t object_type, const char *name, const char *value,
                             tl_refusal *refusal)
{
    if (!name || !value)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_ARGUMENT,
                              "neither a parameter's name nor its value can be NULL");
    if (object_type != TL_OF_PROJECT && object_type != TL_OF_PACKAGE && object_type != TL_OF_SYSTEM)
        return tl_refuse_call(
            refusal, TL_CAUSE_BAD_ARGUMENT,
            "the object type is 20 (project), 30 (package) or 50 (system), not %" PRId64,
            object_type);
    if (run <= 0)
        return tl_refuse_call(refusal, TL_CAUSE_BAD_ARGUMENT, "an execution id is 1 or more");
    tl_catalog_run found;
    int result = tl_catalog_open_created(&found, run, TL_CAUSE_VALUE_TOO_LATE, refusal);
    if (result == 0)
        result = set_parameter(&found, object_type, (tl_argument){name, value}, refusal);
    tl_reader_close(&found.reading);
    return result;
}

/* Any SSIS package of a project knows the project's parameters. */
static int load_owner(tl_launch *launch, tl_store *store, tl_catalog_place place, int64_t *project,
                      tl_error *error)
{
    int result = tl_deployed_project(store, place, project, error);
    if (result < 0)
        return result;
    if (place.package)
        result = tl_deployed_package(store, *project, place.package, &launch->deployed_file, error);
    else if (!(launch->deployed_file = tl_deployed_ssis_package(store, *project)))
        result = tl_fail(error, -ENOENT,
                         "the project has no parameters of its own; a package's have the object "
                         "type 30");
    return result ?: tl_deployed_read(launch, store, error) ?: tl_launch_load(launch, error);
}

int tl_catalog_set_default(tl_catalog_place place, const char *name, const char *value,
                           bool referenced, tl_refusal *refusal)
{
    Tapline__SetDefault order = TAPLINE__SET_DEFAULT__INIT;
    order.value_case = !value       ? TAPLINE__SET_DEFAULT__VALUE__NOT_SET
                       : referenced ? TAPLINE__SET_DEFAULT__VALUE_VARIABLE
                                    : TAPLINE__SET_DEFAULT__VALUE_TEXT;
    order.text = (char *)value;
    tl_reader reading;
    tl_launch launch = {0};
    int result = tl_catalog_open(&reading, TL_CAUSE_OTHER, refusal)
                     ?: load_owner(&launch, reading.store, place, &order.project, &refusal->error);
    if (result == 0)
        result = name_package_parameter(&order.name, &launch,
                                        place.package ? TL_OF_PACKAGE : TL_OF_PROJECT,
                                        (tl_argument){name, referenced ? NULL : value}, refusal);
    if (result == 0) {
        const char *colons = strstr(order.name, "::");
        order.name = colons ? (char *)colons + 2 : order.name;
        order.package = place.package ? (char *)launch.package->name : "";
        result = tl_reader_ask(&reading, &TL_REQUEST(SET_DEFAULT, set_default, &order), NULL,
                               &refusal->error);
    }
    tl_launch_free(&launch);
    tl_reader_close(&reading);
    return result;
}
