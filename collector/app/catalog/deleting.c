/* deleting.c - the calls that take things out of the catalog. */
#include <inttypes.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/call.h"

typedef struct {
    tl_catalog_place place;
    const char *variable;
    int64_t reference;
} target;

static int find_inner(tl_store *store, Tapline__Delete__Kind kind, target wanted, int64_t *id,
                      tl_error *error)
{
    if (kind == TAPLINE__DELETE__KIND__VARIABLE)
        return tl_deployed_environment(store, wanted.place, id, error)
                   ?: tl_deployed_variable(store, *id, wanted.variable, id, error);
    *id = tl_deployed_referenced(store, wanted.reference, 0) ? wanted.reference : 0;
    int result = tl_store_check(store, error);
    if (result == 0 && !*id)
        return tl_fail(error, -ENOENT,
                       "there is no reference %" PRId64 "; catalog.environment_references has them",
                       wanted.reference);
    return result;
}

static int find(tl_store *store, Tapline__Delete__Kind kind, target wanted, int64_t *id,
                tl_error *error)
{
    switch (kind) {
    case TAPLINE__DELETE__KIND__FOLDER:
        return tl_deployed_folder(store, wanted.place, id, error);
    case TAPLINE__DELETE__KIND__PROJECT:
        return tl_deployed_project(store, wanted.place, id, error);
    case TAPLINE__DELETE__KIND__ENVIRONMENT:
        return tl_deployed_environment(store, wanted.place, id, error);
    default:
        return find_inner(store, kind, wanted, id, error);
    }
}

static int delete_one(Tapline__Delete__Kind kind, target wanted, bool is_named, tl_refusal *refusal)
{
    if (!is_named)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_ARGUMENT, "a name cannot be NULL");
    Tapline__Delete order = TAPLINE__DELETE__INIT;
    order.kind = kind;
    tl_reading reading;
    int result = tl_catalog_open(&reading, TL_CAUSE_OTHER, refusal)
                     ?: find(reading.store, kind, wanted, &order.id, &refusal->error);
    if (result == 0)
        result = tl_reading_ask(&reading, &TL_REQUEST(DELETION, deletion, &order), NULL,
                                &refusal->error);
    tl_reading_close(&reading);
    return result;
}

int tl_catalog_delete_folder(const char *folder, tl_refusal *refusal)
{
    return delete_one(TAPLINE__DELETE__KIND__FOLDER, (target){{folder}}, folder, refusal);
}

int tl_catalog_delete_project(const char *folder, const char *project, tl_refusal *refusal)
{
    return delete_one(TAPLINE__DELETE__KIND__PROJECT, (target){{folder, project}},
                      folder && project, refusal);
}

int tl_catalog_delete_environment(const char *folder, const char *environment, tl_refusal *refusal)
{
    return delete_one(TAPLINE__DELETE__KIND__ENVIRONMENT, (target){{folder, environment}},
                      folder && environment, refusal);
}

int tl_catalog_delete_variable(const char *folder, const char *environment, const char *variable,
                               tl_refusal *refusal)
{
    return delete_one(TAPLINE__DELETE__KIND__VARIABLE, (target){{folder, environment}, variable},
                      folder && environment && variable, refusal);
}

int tl_catalog_delete_reference(int64_t reference, tl_refusal *refusal)
{
    return delete_one(TAPLINE__DELETE__KIND__REFERENCE, (target){.reference = reference}, true,
                      refusal);
}
