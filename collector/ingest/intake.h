/* intake.h - applies one envelope's records to the store, inside the writer's transaction.
 *
 * Failures of the store stick in the store. A record that makes no sense is counted as damaged,
 * and the others are still stored. */
#ifndef TL_INGEST_INTAKE_H
#define TL_INGEST_INTAKE_H

#include "collector/ingest/event_batch.h"
#include "proto/rows/block.h"
#include "proto/wire/wire.h"

typedef struct {
    /* These last from one envelope to the next. */
    tl_store *store;
    tl_event_batch *events;
    tl_block_codec *codec;

    int64_t run;
    uint64_t stream;
    int64_t clock; /* of the record at hand: never less than the one before */
    int64_t time;

    uint64_t task_key; /* the last one looked up */
    int64_t task;
    int64_t last_rows_path; /* whose last rows this envelope has begun to replace */

    int64_t damaged;
    tl_error complaint; /* about the first damaged record */
} tl_intake;

void tl_intake_record(tl_intake *self, const Tapline__Record *record);

/* Counts a damaged record. */
void tl_intake_refuse(tl_intake *self, const char *reason);

#endif
