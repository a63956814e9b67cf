/* objects.c - the calls that make and delete folders, references and the catalog's other objects.
 */
#include <inttypes.h>

#include "collector/app/catalog/call.h"
#include "collector/ingest/projects.h"

int tl_catalog_create_folder(const char *name, int64_t *folder, tl_refusal *refusal)
{
    if (!name)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_FOLDER, "a folder's name cannot be NULL");
    if (tl_projects_check_name(name, "folder", &refusal->error) < 0)
        return tl_blame(refusal, TL_CAUSE_BAD_FOLDER_NAME, -EINVAL);

    tl_reader reading;
    int result = tl_catalog_open(&reading, TL_CAUSE_OTHER, refusal);
    if (result == 0 && tl_deployed_has_folder(reading.store, name))
        result =
            tl_refuse_call(refusal, TL_CAUSE_FOLDER_EXISTS, "there is already a folder '%s'", name);
    Tapline__CreateFolder order = tl_folder_order(name);
    if (result == 0 || result == -ENOENT)
        result = tl_reader_ask(&reading, &TL_REQUEST(CREATE_FOLDER, create_folder, &order), folder,
                               &refusal->error);
    tl_reader_close(&reading);
    return result;
}

/* ---- Deleting ---- */

static int find(tl_store *store, const tl_catalog_object *object, int64_t *id, tl_error *error)
{
    tl_catalog_place place = object->place;
    switch (object->kind) {
    case TAPLINE__DELETE__KIND__FOLDER:
        return tl_deployed_folder(store, place, id, error);
    case TAPLINE__DELETE__KIND__PROJECT:
        return tl_deployed_project(store, place, id, error);
    case TAPLINE__DELETE__KIND__ENVIRONMENT:
        return tl_deployed_environment(store, place, id, error);
    case TAPLINE__DELETE__KIND__VARIABLE:
        return tl_deployed_environment(store, place, id, error)
                   ?: tl_deployed_variable(store, *id, object->variable, id, error);
    default:
        *id = object->reference;
        if (tl_deployed_referenced(store, *id, 0))
            return 0;
        return tl_store_check(store, error)
                   ?: tl_fail(error, -ENOENT,
                              "there is no reference %" PRId64
                              "; catalog.environment_references has them",
                              *id);
    }
}

int tl_catalog_delete(tl_catalog_object object, tl_refusal *refusal)
{
    Tapline__Delete order = TAPLINE__DELETE__INIT;
    order.kind = object.kind;
    tl_reader reading;
    int result = tl_catalog_open(&reading, TL_CAUSE_OTHER, refusal)
                     ?: find(reading.store, &object, &order.id, &refusal->error);
    if (result == 0)
        result =
            tl_reader_ask(&reading, &TL_REQUEST(DELETION, deletion, &order), NULL, &refusal->error);
    tl_reader_close(&reading);
    return result;
}

/* ---- References ---- */

static int open_link(tl_reader *reading, tl_catalog_place environment, tl_catalog_place project,
                     Tapline__AddReference *link, tl_refusal *refusal)
{
    tl_error *error = &refusal->error;
    refusal->cause = TL_CAUSE_OTHER;
    return tl_reader_open(reading, NULL, error) ?: tl_deployed_environment(reading->store, environment, &link->environment, error) ?: tl_deployed_project(reading->store, project, &link->project, error);
}

int tl_catalog_link(tl_catalog_place environment, tl_catalog_place project, bool absolute,
                    int64_t *reference, tl_refusal *refusal)
{
    Tapline__AddReference link = TAPLINE__ADD_REFERENCE__INIT;
    link.absolute = absolute;
    tl_reader reading;
    int result = open_link(&reading, environment, project, &link, refusal);
    if (result == 0)
        result = tl_reader_ask(&reading, &TL_REQUEST(ADD_REFERENCE, add_reference, &link),
                               reference, &refusal->error);
    tl_reader_close(&reading);
    return result;
}

int tl_catalog_unlink(tl_catalog_place environment, tl_catalog_place project, tl_refusal *refusal)
{
    Tapline__AddReference link = TAPLINE__ADD_REFERENCE__INIT;
    tl_catalog_object object = {TAPLINE__DELETE__KIND__REFERENCE};
    tl_reader reading;
    int result = open_link(&reading, environment, project, &link, refusal);
    if (result == 0) {
        object.reference = tl_deployed_reference(reading.store, link.project, link.environment);
        result = tl_store_check(reading.store, &refusal->error);
    }
    tl_reader_close(&reading);
    if (result == 0 && !object.reference)
        return tl_fail(&refusal->error, -ENOENT,
                       "the project has no reference to that environment; `tapline deployed "
                       "--environments` shows which use each");
    return result ?: tl_catalog_delete(object, refusal);
}
