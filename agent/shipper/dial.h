/* dial.h - the shipper's socket, to its own collector or over TCP with CURVE, and why that fails.
 */
#ifndef TL_SHIPPER_DIAL_H
#define TL_SHIPPER_DIAL_H

#include "agent/lib/spool/ledger.h"
#include "proto/wire/remote.h"
#include "proto/wire/socket.h"

typedef struct {
    void *context;
    const tl_destination *destination; /* NULL for the collector in this process */
    const tl_key_pair *keys;
    tl_ledger *ledger; /* where trouble is noted, for jobs that wait */

    void *socket;
    void *monitor;
    bool greeted; /* the handshake is done */
    tl_error last_trouble;
} tl_dial;

/* Drops any connection, and begins another. */
int tl_dial_connect(tl_dial *self);

/* Returns -ECONNRESET once the connection has broken, since what it held will not be sent again. */
int tl_dial_check(tl_dial *self);

/* `refusal` is NULL for a reply that was none. */
void tl_dial_note_reply(tl_dial *self, const char *refusal);

void tl_dial_close(tl_dial *self);

#endif
