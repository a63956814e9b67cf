/* listener.h - the collector's TCP socket, and the list of keys that it lets in.
 *
 * The list is the home's `allowed` file: a public key and a host's name on each line. CURVE alone
 * would admit anyone who knew the collector's key, so the listener also answers ZeroMQ's ZAP
 * requests.
 */
#ifndef TL_INGEST_LISTENER_H
#define TL_INGEST_LISTENER_H

#include "proto/base/hash_table.h"
#include "proto/wire/remote.h"

#define TL_HOST_NAME_MAX 64

/* A listener that is all zeros is closed. */
typedef struct {
    const tl_home *home;
    void *router;
    void *zap_handler;
    tl_address address;    /* with the port that it got */
    tl_hash_table allowed; /* the name of each key */
    uint64_t version;      /* of the file that was read */
    int64_t complaint_clock;
} tl_listener;

int tl_listener_open(tl_listener *self, const tl_home *home, void *context,
                     const tl_address *address, const tl_key_pair *keys, tl_error *error);

/* Admits or refuses the hosts that are connecting. */
void tl_listener_admit(tl_listener *self);

/* Reads the list again if its file has changed, and returns whether it has. */
bool tl_listener_refresh(tl_listener *self);

/* The name that a key is listed under, valid until the next call on the listener; or NULL. */
const char *tl_listener_name_of(const tl_listener *self, const tl_curve_key *key);

void tl_listener_close(tl_listener *self);

/* Adds a line to a home's list. */
int tl_listener_allow(const tl_home *home, const tl_curve_key *key, const char *name,
                      tl_error *error);

#endif
