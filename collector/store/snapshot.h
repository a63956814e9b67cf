/* snapshot.h - reading the store as it was at one moment. */
#ifndef TL_STORE_SNAPSHOT_H
#define TL_STORE_SNAPSHOT_H

#include "collector/store/store.h"

/* Ends what tl_store_begin_snapshot began, even if a statement has failed since. Returns `result`
 * if that is a failure, and otherwise what tl_store_check does. */
int tl_snapshot_end(tl_store *store, int result, tl_error *error);

/* Copies the whole store into a file, which must be empty. */
int tl_snapshot_save(tl_store *store, const char *file, tl_error *error);

#endif
