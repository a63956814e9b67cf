/* objects.c - the names of views and procedures, and which of SSISDB's there are. */
#include "collector/tsql/translator.h"
#include "proto/base/names.h"

static const char views[] =
    "folders projects packages object_parameters environments environment_variables "
    "environment_references catalog_properties executions operations extended_operation_info "
    "execution_parameter_values event_messages operation_messages event_message_context "
    "executables executable_statistics execution_data_statistics execution_component_phases "
    "execution_data_taps";

/* These of SSIS's own tables have the same rows as the views of their names. */
static const char internal_tables[] =
    "folders projects environments environment_variables environment_references executions "
    "operations execution_parameter_values event_messages operation_messages "
    "event_message_context executable_statistics execution_data_statistics "
    "execution_component_phases";

static const struct {
    const char *names, *advice;
} missing[] = {
    {"deploy_project deploy_packages", "`tapline deploy` takes the .ispac file"},
    {"dm_execution_performance_counters", "catalog.execution_data_statistics has the row counts"},
    {"grant_permission deny_permission revoke_permission effective_object_permissions "
     "explicit_object_permissions",
     "`tapline share` says who may read a home"},
    {"validate_package validate_project validations", "`tapline create` checks a package"},
    {"object_versions restore_project", "`tapline deployed` lists the versions"},
};

tsql_object tsql_read_object(tsql_translator *self)
{
    const tsql_token *place = self->at;
    tsql_texts parts = {0};
    do
        tsql_push(self, &parts, tsql_is(self->at, ".") ? "" : tsql_name(self));
    while (tsql_take(self, "."));
    const char **last = &parts.items[parts.count - 1];
    tsql_object object = {parts.count > 1 && *last[-1] ? last[-1] : "dbo", *last,
                          tsql_join(self, &parts, ".")};
    if (parts.count > 3 ||
        (parts.count == 3 && tsql_is_of_catalog(object) && !tl_name_equal(last[-2], "SSISDB")))
        tsql_refuse(self, place, "%s is not supported: the only catalog is this home's, SSISDB",
                    object.text);
    return object;
}

bool tsql_is_of_catalog(tsql_object object)
{
    return tsql_is_among(object.schema, "catalog internal");
}

bool tsql_is_view(tsql_object object)
{
    return tsql_is_of_catalog(object) &&
           tsql_is_among(object.name,
                         tl_name_equal(object.schema, "catalog") ? views : internal_tables);
}

const tl_tsql_procedure *tsql_catalog_procedure(tsql_translator *self, const char *name)
{
    for (const tl_tsql_procedure *each = self->script->host->procedures; each->name; each++)
        if (tl_name_equal(each->name, name))
            return each;
    return NULL;
}

void tsql_check_objects(tsql_translator *self)
{
    for (const tsql_token *at = self->at; at->kind != TSQL_END; at++) {
        if (!tsql_is_name(at) || !tsql_is(at + 1, ".") || !tl_name_equal(at->text, "catalog"))
            continue;
        for (size_t i = 0; i < TL_COUNT(missing); i++)
            if (tsql_is_among(at[2].text, missing[i].names))
                tsql_refuse(self, at, "catalog.%s is not supported; %s", at[2].text,
                            missing[i].advice);
    }
}

void tsql_refuse_view(tsql_translator *self, tsql_object object)
{
    tsql_refuse(self, self->at - 1, "%s is not supported; the views of SSISDB.catalog are: %s",
                object.text, views);
}
