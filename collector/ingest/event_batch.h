/* event_batch.h - inserts events many to a statement, which is most of ingest's speed. */
#ifndef TL_INGEST_EVENT_BATCH_H
#define TL_INGEST_EVENT_BATCH_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

typedef struct tl_event_batch tl_event_batch;

/* It belongs to the store, and is freed when that is closed. */
tl_event_batch *tl_event_batch_new(tl_store *store);

/* The event is not copied, and must last until the next flush. So must the run stay the same. */
void tl_event_batch_add(tl_event_batch *self, int64_t run, int64_t task, int64_t clock,
                        int64_t time, const Tapline__Event *event);
void tl_event_batch_flush(tl_event_batch *self);

#endif
