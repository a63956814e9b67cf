/* reader.h - opens the home for a command that asks about the past, or asks for a change.
 *
 * A reader first asks the collector to catch up, which is done when a round of the shipper that
 * began after the request has ended. So a command sees all that was recorded before it began.
 * It then waits for the verdicts on the runs that have ended. */
#ifndef TL_APP_READER_H
#define TL_APP_READER_H

#include "collector/client/client.h"
#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

typedef struct {
    tl_home home;
    tl_client *client;
    tl_store *store;
    bool caught_up; /* false if the collector did not answer, which was said on stderr */
    int64_t run;
} tl_reader;

/* Has the collector catch up, opens the store read-only, and finds RUN unless that is NULL.
 * With no RUN, -ENOENT means that nothing was ever recorded. */
int tl_reader_open(tl_reader *self, const char *run, tl_error *error);

/* Opens a reading for a caller that cannot make do with what is stored so far, or that needs a
 * store in an empty home. It fails if the collector does not answer, and waits for no verdict. */
int tl_reader_open_caught_up(tl_reader *self, tl_error *error);

/* Finds a run's id, and fails unless the collector answers. */
int tl_find_run(const char *text, int64_t *run, tl_error *error);

/* Fails if the collector did not answer, since only it can make a change. */
int tl_reader_need_collector(const tl_reader *self, tl_error *error);

/* Has the collector catch up again, and sets `caught_up`. */
void tl_reader_catch_up(tl_reader *self);

/* Sends a request to the collector of the reading's home. It works in an empty home too. */
int tl_reader_ask(tl_reader *self, Tapline__Request *request, int64_t *number, tl_error *error);

/* Sends a request without reading anything first. */
int tl_ask(Tapline__Request *request, int64_t *number, tl_error *error);

/* Accepts all zeros, and one that failed to open. */
void tl_reader_close(tl_reader *self);

/* Returns the name of the user, which is valid until the next call. */
char *tl_user_name(void);

Tapline__CreateFolder tl_folder_order(const char *name);

#endif
