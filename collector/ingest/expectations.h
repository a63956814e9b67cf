/* expectations.h - the request that stores what is expected of a package. */
#ifndef TL_INGEST_EXPECTATIONS_H
#define TL_INGEST_EXPECTATIONS_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

/* It runs inside the writer's transaction, and can be repeated without harm. */
int tl_expectations_store(tl_store *store, const Tapline__Expect *expect, tl_error *error);

/* What was expected of a plain name that has never run goes to the deployed package of this run. */
void tl_expectations_follow(tl_store *store, int64_t run);

#endif
