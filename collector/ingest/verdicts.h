/* verdicts.h - the requests that store what is thought of a run: its verdict, and a user's mark.
 *
 * Each runs inside the writer's transaction, and can be repeated without harm. */
#ifndef TL_INGEST_VERDICTS_H
#define TL_INGEST_VERDICTS_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

/* Replaces any verdict that the run had. */
void tl_verdicts_store(tl_store *store, int64_t run, const Tapline__Verdict *verdict);

/* Replaces any summary of its log that the run had. */
void tl_verdicts_store_log(tl_store *store, int64_t run, const Tapline__LogSummary *log);

int tl_verdicts_mark(tl_store *store, const Tapline__Mark *mark, tl_error *error);

/* Whether the store wants the example rows that a run has left in its spool. */
Tapline__Ack__Examples tl_verdicts_want_examples(tl_store *store, int64_t run);

#endif
