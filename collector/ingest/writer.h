/* writer.h - stores each stream's records exactly once and in order, however its envelopes come.
 *
 * How far a stream has got is kept in the same transaction as its records. An envelope that is
 * early waits in memory, unacknowledged, for the ones before it. */
#ifndef TL_INGEST_WRITER_H
#define TL_INGEST_WRITER_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

typedef struct tl_writer tl_writer;

tl_writer *tl_writer_new(tl_store *store);
void tl_writer_free(tl_writer *self);

typedef struct {
    int64_t run;
    uint64_t sequence;  /* to acknowledge once the transaction is committed */
    tl_error complaint; /* empty, or why some records were counted as damaged */
} tl_written;

/* Call it inside a transaction. Returns 0, or -EINVAL if the envelope names no run. */
int tl_writer_take(tl_writer *self, const Tapline__Envelope *envelope, tl_written *written);

#endif
