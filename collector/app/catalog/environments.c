/* environments.c - the calls that make and change environments. */
#include "collector/app/catalog/call.h"
#include "collector/app/created_run.h"

static int refuse_secret(const char *name, tl_error *error)
{
    return tl_fail(
        error, -EINVAL,
        "'%s' is sensitive, so its value cannot be stored; use `tapline env set` with "
        "--from-env %s=VARIABLE or --from-file %s=FILE, which are read when a run starts",
        name, name, name);
}

/* `store` is NULL in an empty home. */
static int check_secrets(const Tapline__SetEnvironment *order, tl_store *store, tl_error *error)
{
    for (size_t i = 0; i < order->n_variables; i++) {
        const Tapline__SetEnvironment__Variable *variable = order->variables[i];
        if (variable->origin != TAPLINE__SET_ENVIRONMENT__VARIABLE__ORIGIN__TEXT)
            continue;
        tl_argument argument = {variable->name, variable->text};
        argument.sensitive = store && tl_deployed_is_sensitive(store, argument.name);
        if (tl_argument_is_secret(&argument))
            return refuse_secret(argument.name, error);
    }
    return store ? tl_store_check(store, error) : 0;
}

int tl_catalog_set_environment(tl_catalog_place place, Tapline__SetEnvironment order,
                               tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, NULL, error);
    if (result == 0 || result == -ENOENT)
        result = check_secrets(&order, reading.store, error);
    Tapline__CreateFolder folder = tl_folder_order(place.folder);
    order.folder = &folder;
    order.name = (char *)place.member;
    if (result == 0)
        result = tl_reader_ask(&reading, &TL_REQUEST(SET_ENVIRONMENT, set_environment, &order),
                               NULL, error);
    tl_reader_close(&reading);
    return result;
}

int tl_catalog_create_environment(tl_catalog_place place, const char *description, tl_error *error)
{
    tl_reader reading;
    int64_t id;
    int result = tl_reader_open(&reading, NULL, error)
                     ?: tl_deployed_folder(reading.store, place, &id, error);
    if (result == 0 && tl_deployed_environment(reading.store, place, &id, error) == 0)
        result = tl_fail(error, -EEXIST, "there is already an environment '%s'", place.member);
    tl_reader_close(&reading);
    Tapline__SetEnvironment order = TAPLINE__SET_ENVIRONMENT__INIT;
    order.description = (char *)(description ?: "");
    return result ?: tl_catalog_set_environment(place, order, error);
}

static int check_variable(tl_store *store, tl_catalog_place place,
                          const tl_catalog_variable *variable, tl_error *error)
{
    int64_t environment, id;
    int result = tl_deployed_environment(store, place, &environment, error);
    if (result < 0)
        return result;
    result = tl_deployed_variable(store, environment, variable->name, &id, error);
    if (variable->type && result == 0)
        return tl_fail(error, -EEXIST, "there is already a variable '%s'", variable->name);
    if (variable->sensitive || (result == 0 && tl_deployed_variable_is_sensitive(store, id)))
        return refuse_secret(variable->name, error);
    return variable->type && result == -ENOENT ? 0 : result;
}

int tl_catalog_set_variable(tl_catalog_place place, const tl_catalog_variable *variable,
                            tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, NULL, error)
                     ?: check_variable(reading.store, place, variable, error);
    tl_reader_close(&reading);
    Tapline__SetEnvironment__Variable item = TAPLINE__SET_ENVIRONMENT__VARIABLE__INIT;
    item.name = (char *)variable->name;
    item.text = (char *)variable->value;
    item.type = (char *)(variable->type ?: "");
    item.description = (char *)(variable->description ?: "");
    Tapline__SetEnvironment order = TAPLINE__SET_ENVIRONMENT__INIT;
    order.n_variables = 1;
    order.variables = &(Tapline__SetEnvironment__Variable *){&item};
    return result ?: tl_catalog_set_environment(place, order, error);
}
