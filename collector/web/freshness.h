/* freshness.h - has the collector catch up before the server answers, but waits a second at most.
 *
 * One thread asks the collector on behalf of all the requests that are waiting. */
#ifndef TL_WEB_FRESHNESS_H
#define TL_WEB_FRESHNESS_H

#include <stdint.h>

#include "proto/wire/home.h"

typedef struct tl_freshness tl_freshness;

typedef struct {
    uint64_t version; /* rises when the store has changed */
    bool answering;
} tl_freshness_state;

/* Starts a collector unless one runs, so that there is a store. */
int tl_freshness_open(const tl_home *home, tl_freshness **freshness, tl_error *error);

/* Accepts NULL. */
void tl_freshness_close(tl_freshness *self);

/* Returns once all that was spooled is stored, or else after a second; at once if the collector
 * has already taken that long. */
tl_freshness_state tl_freshness_await(tl_freshness *self);

#endif
