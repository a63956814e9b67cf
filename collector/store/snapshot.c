#include "collector/store/snapshot.h"

int tl_snapshot_end(tl_store *store, int result, tl_error *error)
{
    int failure = tl_store_check(store, result < 0 ? NULL : error);
    tl_store_end_snapshot(store);
    return result < 0 ? result : failure;
}

int tl_snapshot_save(tl_store *store, const char *file, tl_error *error)
{
    tl_store_run(store, "VACUUM INTO ?", tl_sql_text(file));
    return tl_store_check(store, error);
}
