#include "collector/cli/linking.h"

#include <inttypes.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/calls.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "proto/wire/wire.h"

enum { ENVIRONMENT, PROJECT, PLACES };

error_t tl_linking_parse(int key, char *text, struct argp_state *state)
{
    tl_catalog_place *places = state->input;
    bool is_place = key == ARGP_KEY_ARG && state->arg_num < PLACES;
    if (is_place ? tl_catalog_place_cut(text, &places[state->arg_num]) != 2
                 : key == ARGP_KEY_END && state->arg_num < PLACES)
        argp_error(state, "name an environment and then a project, each as FOLDER/NAME");
    return is_place ? 0 : ARGP_ERR_UNKNOWN;
}

static int add(tl_reading *reading, Tapline__AddReference *order, tl_error *error)
{
    int64_t id = 0;
    int result =
        tl_reading_ask(reading, &TL_REQUEST(ADD_REFERENCE, add_reference, order), &id, error);
    if (result == 0)
        printf("%" PRId64 "\n", id);
    return result;
}

static int take_away(tl_store *store, const Tapline__AddReference *link, tl_refusal *refusal)
{
    int64_t id = tl_deployed_reference(store, link->project, link->environment);
    int result = tl_store_check(store, &refusal->error);
    if (result == 0 && !id)
        return tl_fail(&refusal->error, -ENOENT,
                       "the project has no reference to that environment; `tapline deployed "
                       "--environments` shows which use each");
    return result ?: tl_catalog_delete_reference(id, refusal);
}

int tl_linking_main(const struct argp *argp, int argc, char **argv, bool linked)
{
    tl_catalog_place places[PLACES] = {0};
    tl_parse_arguments(argp, argc, argv, 0, places);
    Tapline__AddReference order = TAPLINE__ADD_REFERENCE__INIT;
    tl_reading reading;
    tl_refusal refusal;
    tl_error *error = &refusal.error;
    int result = tl_reading_open(&reading, NULL, error);
    if (result == 0)
        result =
            tl_deployed_environment(reading.store, places[ENVIRONMENT], &order.environment, error);
    if (result == 0)
        result = tl_deployed_project(reading.store, places[PROJECT], &order.project, error);
    if (result == 0)
        result = linked ? add(&reading, &order, error) : take_away(reading.store, &order, &refusal);
    tl_reading_close(&reading);
    return tl_exit_status(result, error);
}
