/* folders.c - the call that makes a folder. */
#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/call.h"
#include "collector/ingest/projects.h"

int tl_catalog_create_folder(const char *name, int64_t *folder, tl_refusal *refusal)
{
    if (!name)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_FOLDER, "a folder's name cannot be NULL");
    if (tl_projects_check_name(name, "folder", &refusal->error) < 0)
        return tl_blame(refusal, TL_CAUSE_BAD_FOLDER_NAME, -EINVAL);

    tl_reading reading;
    int result = tl_catalog_open(&reading, TL_CAUSE_OTHER, refusal);
    if (result == 0 && tl_deployed_has_folder(reading.store, name))
        result =
            tl_refuse_call(refusal, TL_CAUSE_FOLDER_EXISTS, "there is already a folder '%s'", name);
    Tapline__CreateFolder order = tl_folder_order(name);
    if (result == 0 || result == -ENOENT)
        result = tl_reading_ask(&reading, &TL_REQUEST(CREATE_FOLDER, create_folder, &order), folder,
                                &refusal->error);
    tl_reading_close(&reading);
    return result;
}
