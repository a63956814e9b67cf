/* expectations.h - the request that stores what is expected of a package. */
#ifndef TL_INGEST_EXPECTATIONS_H
#define TL_INGEST_EXPECTATIONS_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

/* It runs inside the writer's transaction, and can be repeated without harm. */
int tl_expectations_store(tl_store *store, const Tapline__Expect *expect, tl_error *error);

#endif
