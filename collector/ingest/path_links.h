/* path_links.h - stores what a Path says of its inputs and its pipes. */
#ifndef TL_INGEST_PATH_LINKS_H
#define TL_INGEST_PATH_LINKS_H

#include "collector/store/store.h"
#include "proto/wire/wire.h"

/* `id` is the path's row. */
void tl_path_links_store(tl_store *store, int64_t run, int64_t id, const Tapline__Path *path);

#endif
