/* intake.h - applying one envelope's records to the store, inside the writer's transaction.
 *
 * Failures of the store stick in the store. A record that makes no sense is counted as damaged,
 * and costs no other. */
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

    bool ended_run;
    int64_t damaged;
    tl_error complaint; /* about the first damaged record */
} tl_intake;

void tl_intake_record(tl_intake *self, const Tapline__Record *record);
void tl_intake_refuse(tl_intake *self, const char *reason);

/* The row of the task with this key, made if this is the first mention of it. */
int64_t tl_intake_task(tl_intake *self, uint64_t key);

/* tasks.c */
void tl_intake_run_begin(tl_intake *self, const Tapline__RunBegin *begin);
void tl_intake_task_begin(tl_intake *self, uint64_t key, const Tapline__TaskBegin *begin);
void tl_intake_end(tl_intake *self, uint64_t key, const Tapline__End *end);
void tl_intake_vanished(tl_intake *self, const Tapline__Record *record);
void tl_intake_value(tl_intake *self, uint64_t task_key, const Tapline__Value *value);

/* paths.c */
void tl_intake_path(tl_intake *self, uint64_t task_key, const Tapline__Path *path);
void tl_intake_schema(tl_intake *self, const Tapline__Schema *schema);
void tl_intake_count(tl_intake *self, const Tapline__Count *count, bool timed);
void tl_intake_hold(tl_intake *self, const Tapline__Hold *hold);
void tl_intake_rows(tl_intake *self, const Tapline__Rows *rows);

#endif
