#include "collector/ingest/verdicts.h"

#include "collector/store/event_types.h"
#include "collector/store/pending_steps.h"
#include "proto/wire/wire.h"

static tl_sql_value text_or_null(ProtobufCBinaryData bytes)
{
    return bytes.len ? tl_sql_span(tl_wire_span(bytes)) : tl_sql_null();
}

/* SQLite stores NaN as NULL. */
static void add_finding(tl_store *store, int64_t run, size_t position,
                        const Tapline__Finding *finding)
{
    tl_store_run(store,
                 "INSERT INTO findings (run, position, kind, task, path, column_name, message,"
                 " now, usual, figure, value, usual_low, usual_high)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 tl_sql_int(run), tl_sql_int(position), tl_sql_text(finding->kind),
                 text_or_null(finding->task), text_or_null(finding->path),
                 finding->of_column ? tl_sql_span(tl_wire_span(finding->column)) : tl_sql_null(),
                 tl_sql_span(tl_wire_span(finding->message)), text_or_null(finding->now),
                 text_or_null(finding->usual), text_or_null(finding->figure),
                 tl_sql_real(finding->value), tl_sql_real(finding->usual_low),
                 tl_sql_real(finding->usual_high));
}

void tl_verdicts_store(tl_store *store, int64_t run, const Tapline__Verdict *verdict)
{
    const char *word = verdict->n_findings     ? "unusual"
                       : verdict->too_few_runs ? "too few runs"
                                               : "usual";
    if (!tl_store_run(store, "UPDATE runs SET verdict = ?, baseline_runs = ? WHERE id = ?",
                      tl_sql_text(word), tl_sql_int(verdict->baseline_runs), tl_sql_int(run)))
        return; /* it was pruned meanwhile */
    tl_store_run(store, "DELETE FROM findings WHERE run = ?", tl_sql_int(run));
    for (size_t i = 0; i < verdict->n_findings; i++)
        add_finding(store, run, i + 1, verdict->findings[i]);
}

void tl_verdicts_store_log(tl_store *store, int64_t run, const Tapline__LogSummary *log)
{
    tl_buffer data = {0};
    tl_wire_pack(&log->base, &data);
    if (data.failed)
        tl_store_fail_memory(store);
    tl_store_run(store,
                 "INSERT OR REPLACE INTO log_summaries (run, cause, data) SELECT id,"
                 " iif(status = " TL_SQL_FAILED " AND NOT EXISTS (SELECT 1 FROM events"
                 "  INDEXED BY events_of_errors WHERE run = ?1 AND type = " TL_SQL_ERROR_EVENT
                 "), ?2, NULL), ?3 FROM runs WHERE id = ?1",
                 tl_sql_int(run), tl_sql_int_or_null(log->cause),
                 tl_sql_blob(tl_buffer_span(&data)));
    tl_buffer_free(&data);
}

int tl_verdicts_mark(tl_store *store, const Tapline__Mark *mark, tl_error *error)
{
    long long run = mark->run;
    int64_t status = tl_store_int(store, "SELECT status FROM runs WHERE id = ?", tl_sql_int(run));
    const char *word = mark->kind == TAPLINE__MARK__KIND__GOOD  ? "good"
                       : mark->kind == TAPLINE__MARK__KIND__BAD ? "bad"
                                                                : NULL;
    if (!status)
        return tl_fail(error, -ENOENT, "there is no run %lld", run);
    if (status <= TAPLINE__STATUS__RUNNING)
        return tl_fail(error, -EINVAL, "run %lld has not ended; mark it once it has", run);
    if (mark->kind == TAPLINE__MARK__KIND__GOOD && status != TAPLINE__STATUS__SUCCEEDED)
        return tl_fail(error, -EINVAL,
                       "run %lld did not succeed, so its numbers cannot show what is usual", run);
    tl_store_run(store, "UPDATE runs SET mark = ? WHERE id = ?", tl_sql_text(word),
                 tl_sql_int(run));
    return 0;
}

Tapline__Ack__Examples tl_verdicts_want_examples(tl_store *store, int64_t run)
{
    const tl_sql_value id = tl_sql_int(run);
    if (tl_store_int(store, "SELECT status <= " TL_SQL_RUNNING " FROM runs WHERE id = ?", id) ||
        tl_pending_steps_newest(store, TL_STEP_VERDICT, run))
        return TAPLINE__ACK__EXAMPLES__EXAMPLES_UNDECIDED;
    bool in_trouble = tl_store_int(
        store, "SELECT trouble NOT NULL FROM execution_verdicts WHERE execution_id = ?", id);
    return in_trouble ? TAPLINE__ACK__EXAMPLES__EXAMPLES_WANTED
                      : TAPLINE__ACK__EXAMPLES__EXAMPLES_UNWANTED;
}
