/* notice.h - what is said to a receiver, and when.
 *
 * There is one rule: when a package's health differs from what a receiver was last told, a notice
 * is queued, in the transaction that notes what was told. So anyone may look, at any time and as
 * often as they like, and what a collector that died did not look at, the next one does. */
#ifndef TL_APP_NOTIFY_NOTICE_H
#define TL_APP_NOTIFY_NOTICE_H

#include "collector/store/outbox.h"

/* Returns 1 if there is something to tell, and 0 if not. It changes nothing. */
int tl_notices_are_due(tl_store *outbox, tl_store *store, tl_error *error);

/* Queues them. The collector must have caught up, or a run in the spool would count as missed. */
int tl_notices_queue(tl_store *outbox, tl_store *store, tl_error *error);

/* Writes the JSON of a test into an empty buffer. */
void tl_notice_of_test(const char *dashboard, tl_buffer *out);

#endif
