/* reading.h - how every command that asks about the past begins. */
#ifndef TL_READING_H
#define TL_READING_H

#include "collector/client/client.h"
#include "collector/store/store.h"

typedef struct {
    tl_home home;
    tl_client *client;
    tl_store *store;
    bool caught_up; /* false if the collector did not answer, which was said on stderr */
    int64_t run;
} tl_reading;

/* Has the collector catch up, opens the store read-only, and finds RUN unless that is NULL. */
int tl_reading_open(tl_reading *self, const char *run, tl_error *error);

/* Accepts all zeros, and one that failed to open. */
void tl_reading_close(tl_reading *self);

#endif
