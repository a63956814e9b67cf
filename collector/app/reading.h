/* reading.h - how every command that asks about the past begins. */
#ifndef TL_APP_READING_H
#define TL_APP_READING_H

#include "collector/client/client.h"
#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

typedef struct {
    tl_home home;
    tl_client *client;
    tl_store *store;
    bool caught_up; /* false if the collector did not answer, which was said on stderr */
    int64_t run;
} tl_reading;

/* Has the collector catch up, opens the store read-only, and finds RUN unless that is NULL.
 * With no RUN, -ENOENT means that nothing was ever recorded. */
int tl_reading_open(tl_reading *self, const char *run, tl_error *error);

/* For one that cannot make do with what is stored so far, or that needs a store in an empty home.
 * It fails if the collector does not answer. */
int tl_reading_open_caught_up(tl_reading *self, tl_error *error);

/* For a command that needs only RUN's id, and a collector that answers. */
int tl_find_run(const char *text, int64_t *run, tl_error *error);

/* Fails if the collector did not answer, since only it can make a change. */
int tl_reading_need_collector(const tl_reading *self, tl_error *error);

/* Has the collector catch up again, and sets `caught_up`. */
void tl_reading_catch_up(tl_reading *self);

/* tl_client_ask, for a change that follows from what was read. It works in an empty home too. */
int tl_reading_ask(tl_reading *self, Tapline__Request *request, int64_t *number, tl_error *error);

/* The same for a change that needs no reading. */
int tl_ask(Tapline__Request *request, int64_t *number, tl_error *error);

/* Accepts all zeros, and one that failed to open. */
void tl_reading_close(tl_reading *self);

/* Who is asking. It is valid until the next call. */
char *tl_user_name(void);

Tapline__CreateFolder tl_folder_order(const char *name);

#endif
