#include "collector/ingest/writer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "collector/ingest/catalog.h"
#include "collector/ingest/intake.h"
#include "collector/store/sweep.h"
#include "proto/base/clock.h"

/* Past either, the oldest early envelope is forgotten: its sender still has it. */
enum { EARLY_BYTES_MAX = 16 << 20, EARLY_COUNT_MAX = 4096 };

struct early {
    TAILQ_ENTRY(early) others;
    int64_t run;
    uint64_t stream;
    uint64_t first_sequence;
    tl_buffer packed;
};

struct tl_writer {
    tl_store *store;
    tl_event_batch *events;
    tl_block_codec *codec;
    TAILQ_HEAD(, early) early;
    size_t early_bytes;
    size_t early_count;
};

tl_writer *tl_writer_new(tl_store *store)
{
    tl_writer *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    *self = (tl_writer){store, tl_event_batch_new(store), tl_block_codec_new()};
    TAILQ_INIT(&self->early);
    if (self->events && self->codec)
        return self;
    tl_writer_free(self);
    return NULL;
}

static struct early *forget_early(tl_writer *self, struct early *early)
{
    struct early *next = TAILQ_NEXT(early, others);
    TAILQ_REMOVE(&self->early, early, others);
    self->early_bytes -= early->packed.size;
    self->early_count--;
    tl_buffer_free(&early->packed);
    free(early);
    return next;
}

void tl_writer_free(tl_writer *self)
{
    if (!self)
        return;
    for (struct early *early = TAILQ_FIRST(&self->early); early;)
        early = forget_early(self, early);
    tl_block_codec_free(self->codec);
    free(self);
}

static void hold_early(tl_writer *self, int64_t run, const Tapline__Envelope *envelope)
{
    struct early *early = calloc(1, sizeof *early);
    if (!early)
        return;
    early->run = run;
    early->stream = envelope->stream;
    early->first_sequence = envelope->first_sequence;
    tl_wire_pack(&envelope->base, &early->packed);
    TAILQ_INSERT_TAIL(&self->early, early, others);
    self->early_bytes += early->packed.size;
    self->early_count++;
    for (early = TAILQ_FIRST(&self->early);
         early && (self->early_bytes > EARLY_BYTES_MAX || self->early_count > EARLY_COUNT_MAX);)
        early = forget_early(self, early);
}

/* A stream's order is its sequence, so its clock is never let go back. But merged rows are sent
 * after records that followed their first, and a task may be learnt of after it began or ended. */
static bool may_be_late(const Tapline__Record *record, bool merged)
{
    return (merged && record->kind_case == TAPLINE__RECORD__KIND_ROWS) ||
           record->kind_case == TAPLINE__RECORD__KIND_TASK_BEGIN ||
           (record->kind_case == TAPLINE__RECORD__KIND_END && record->task);
}

static void apply_records(tl_intake *intake, const Tapline__Envelope *envelope, size_t first)
{
    int64_t arrival_clock = tl_clock(), arrival_time = tl_wall_time(), latest = intake->clock;
    for (size_t i = first; i < envelope->n_records; i++) {
        const Tapline__Record *record = envelope->records[i];
        bool merged = envelope->last_sequence;
        int64_t clock = (int64_t)record->clock > 0 ? (int64_t)record->clock
                        : merged                   ? latest
                                                   : arrival_clock;
        latest = MAX(latest, clock);
        intake->clock = may_be_late(record, merged) ? clock : latest;
        intake->time = record->time ? (int64_t)record->time : arrival_time;
        tl_intake_record(intake, record);
    }
    intake->clock = latest;
    tl_event_batch_flush(intake->events);
}

/* Applies what is new in an envelope that is not early, and returns how far the stream then is. */
static uint64_t apply_due(tl_intake *intake, const Tapline__Envelope *envelope, uint64_t stored)
{
    uint64_t repeated = stored + 1 - envelope->first_sequence;
    /* Merged records cannot be told apart. Their sender starts again from the ack. */
    if (envelope->last_sequence ? repeated > 0 : repeated >= envelope->n_records)
        return stored;
    apply_records(intake, envelope, repeated);
    return MAX(envelope->last_sequence ?: envelope->first_sequence + envelope->n_records - 1,
               stored);
}

static uint64_t apply_early(tl_writer *self, tl_intake *intake, uint64_t stored)
{
    /* Each one that is applied can make another due. */
    for (uint64_t before = stored - 1; before != stored;) {
        before = stored;
        for (struct early *early = TAILQ_FIRST(&self->early); early;) {
            if (early->run != intake->run || early->stream != intake->stream ||
                early->first_sequence > stored + 1) {
                early = TAILQ_NEXT(early, others);
                continue;
            }
            tl_arena arena = {0};
            const Tapline__Envelope *envelope = tl_wire_unpack(
                &tapline__envelope__descriptor, tl_buffer_span(&early->packed), &arena);
            if (envelope && envelope->first_sequence)
                stored = apply_due(intake, envelope, stored);
            tl_arena_free(&arena);
            early = forget_early(self, early);
        }
    }
    return stored;
}

static uint64_t take_numbered(tl_writer *self, tl_intake *intake, const Tapline__Envelope *envelope)
{
    const tl_sql_value run = tl_sql_int(intake->run), stream = tl_sql_int(intake->stream);
    sqlite3_stmt *row = tl_store_select(
        self->store, "SELECT sequence, clock FROM streams WHERE run = ? AND key = ?", run, stream);
    bool known = tl_store_step(self->store, row);
    uint64_t stored = known ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    intake->clock = known ? sqlite3_column_int64(row, 1) : 0;
    tl_store_finish(self->store, row);

    if (envelope->oldest_sequence > stored + 1) {
        tl_intake_refuse(intake, "records went missing between the job and the store");
        intake->damaged += (int64_t)(envelope->oldest_sequence - stored - 2);
        stored = envelope->oldest_sequence - 1;
    }
    if (envelope->first_sequence > stored + 1)
        hold_early(self, intake->run, envelope);
    else
        stored = apply_early(self, intake, apply_due(intake, envelope, stored));

    tl_store_run(self->store,
                 "INSERT OR REPLACE INTO streams (run, key, sequence, clock) VALUES (?, ?, ?, ?)",
                 run, stream, tl_sql_int(stored), tl_sql_int(intake->clock));
    return stored;
}

/* Late records of a pruned run are acknowledged and dropped. It comes back only from its start. */
static bool is_for_pruned_run(tl_store *store, const tl_uuid *uuid,
                              const Tapline__Envelope *envelope)
{
    if (!tl_sweep_was_pruned(store, uuid->text))
        return false;
    for (size_t i = 0; i < envelope->n_records; i++)
        if (envelope->records[i]->kind_case == TAPLINE__RECORD__KIND_RUN_BEGIN)
            return false;
    return true;
}

int tl_writer_take(tl_writer *self, const Tapline__Envelope *envelope, tl_written *written)
{
    tl_uuid uuid;
    *written = (tl_written){0};
    if (!tl_uuid_parse(envelope->run, &uuid))
        return tl_fail(&written->complaint, -EINVAL, "the envelope's run is no UUID");
    if (is_for_pruned_run(self->store, &uuid, envelope)) {
        if (envelope->first_sequence)
            written->sequence =
                envelope->last_sequence ?: envelope->first_sequence + envelope->n_records - 1;
        return 0;
    }
    int64_t time = envelope->n_records ? (int64_t)envelope->records[0]->time : 0;
    tl_intake intake = {self->store, self->events, self->codec,
                        tl_catalog_run(self->store, &uuid, time ?: tl_wall_time()),
                        envelope->stream};
    if (envelope->first_sequence) {
        written->sequence = take_numbered(self, &intake, envelope);
        tl_store_run(
            self->store,
            "UPDATE runs SET seen_clock = ?1 WHERE id = ?2 AND coalesce(seen_clock, 0) < ?1",
            tl_sql_int(intake.clock), tl_sql_int(intake.run));
    } else {
        apply_records(&intake, envelope, 0);
    }
    if (intake.damaged)
        tl_store_run(self->store,
                     "UPDATE runs SET damaged_records = damaged_records + ?,"
                     " loss_reason = coalesce(loss_reason, ?) WHERE id = ?",
                     tl_sql_int(intake.damaged), tl_sql_text(intake.complaint.text),
                     tl_sql_int(intake.run));
    written->run = intake.run;
    written->complaint = intake.complaint;
    return 0;
}
