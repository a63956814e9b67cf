/* outbox.h - who is told of trouble, what each was last told, and the notices that wait for them.
 *
 * It is a small database of its own, notify/outbox.db, because a webhook's URL is a secret and the
 * store may be shared, backed up and queried. Commands and the collector's threads all write to it.
 * As with the store, the first failure sticks until tl_store_check reports it. */
#ifndef TL_STORE_OUTBOX_H
#define TL_STORE_OUTBOX_H

#include "collector/store/store.h"
#include "proto/base/arena.h"

typedef struct {
    int64_t id;
    bool is_command;
    const char *target;  /* the URL, or the line for the shell */
    const char *shown;   /* what may be said of the target */
    const char *folder;  /* where a command runs */
    tl_span environment; /* NAME=VALUE, with a NUL after each */
    int64_t added_time;
    int64_t waiting;   /* notices */
    int64_t failures;  /* since the last delivery */
    const char *error; /* of the last failure, or NULL */
    int64_t next_try_time;
} tl_receiver;

typedef struct {
    tl_receiver *items;
    size_t count;
    const char *dashboard; /* the address that links begin with, or NULL */
    tl_arena arena;
} tl_receivers;

/* What a receiver was last told of a package in trouble. All zeros means that all is well. */
typedef struct {
    int64_t state;
    uint64_t trouble;
    int64_t run;     /* the last that was told as failed or unusual */
    int64_t changes; /* how often the trouble has changed within this state */
} tl_told;

/* Without `create`, it returns -ENOENT if no receiver was ever added. tl_store_close closes it. */
int tl_outbox_open(const tl_home *home, bool create, tl_store **outbox, tl_error *error);

/* What is done between these two is done whole or not at all, and by one writer at a time. */
void tl_outbox_begin(tl_store *outbox);
int tl_outbox_end(tl_store *outbox, int result, tl_error *error);

/* The caller frees `arena` even after a failure. */
int tl_outbox_receivers(tl_store *outbox, tl_receivers *receivers, tl_error *error);

/* Returns its id. One that has the same target takes the new folder and environment. */
int64_t tl_outbox_add_receiver(tl_store *outbox, const tl_receiver *receiver);

/* Its notices go with it. Returns false if there is none. */
bool tl_outbox_remove_receiver(tl_store *outbox, int64_t receiver);

void tl_outbox_set_dashboard(tl_store *outbox, const char *address);

tl_told tl_outbox_told(tl_store *outbox, int64_t receiver, const char *package);
void tl_outbox_set_told(tl_store *outbox, int64_t receiver, const char *package, tl_told told);

/* Returns the notice's id. */
int64_t tl_outbox_queue(tl_store *outbox, int64_t receiver, tl_span body);

/* Returns the id of a receiver's oldest notice, or 0, and puts its body in `body`. */
int64_t tl_outbox_oldest(tl_store *outbox, int64_t receiver, tl_buffer *body);
void tl_outbox_remove_notice(tl_store *outbox, int64_t notice);

/* Notes how a delivery went. A NULL `error` ends a series of failures. */
void tl_outbox_note_try(tl_store *outbox, int64_t receiver, const char *error,
                        int64_t next_try_time);

/* For the store. Whether the run ended before this time. */
bool tl_run_ended_before(tl_store *store, int64_t run, int64_t time);

#endif
