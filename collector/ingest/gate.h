/* gate.h - the collector's TCP socket, and the list of keys that it lets in.
 *
 * The list is the home's `allowed` file: a public key and a host's name on each line. CURVE alone
 * would admit anyone who knew the collector's key, so the gate also answers ZeroMQ's ZAP requests.
 */
#ifndef TL_INGEST_GATE_H
#define TL_INGEST_GATE_H

#include "proto/base/buffer.h"
#include "proto/wire/remote.h"

#define TL_HOST_NAME_MAX 64

/* All zeros is closed. */
typedef struct {
    const tl_home *home;
    void *router;
    void *doorman;      /* the ZAP handler */
    tl_address address; /* with the port that it got */
    tl_buffer allowed;
    uint64_t version; /* of the file that was read */
    int64_t complaint_clock;
} tl_gate;

int tl_gate_open(tl_gate *self, const tl_home *home, void *context, const tl_address *address,
                 const tl_key_pair *keys, tl_error *error);

/* Decides on those that are connecting. */
void tl_gate_admit(tl_gate *self);

/* Reads the list again if its file has changed, and returns whether it has. */
bool tl_gate_refresh(tl_gate *self);

/* The name that a key is listed under, valid until the next call on the gate; or NULL. */
const char *tl_gate_name_of(const tl_gate *self, const tl_curve_key *key);

void tl_gate_close(tl_gate *self);

/* Adds a line to a home's list. */
int tl_gate_allow(const tl_home *home, const tl_curve_key *key, const char *name, tl_error *error);

#endif
