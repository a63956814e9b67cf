#include "collector/app/after/judge.h"

#include "collector/answers/runs/state.h"
#include "collector/answers/verdict/files.h"
#include "collector/answers/verdict/verdict.h"
#include "collector/answers/why/lines.h"
#include "collector/app/messages.h"
#include "collector/store/pending_steps.h"
#include "proto/wire/wire.h"

static ProtobufCBinaryData bytes_of(const char *text)
{
    return tl_wire_bytes(tl_span_of(text));
}

static Tapline__Finding message_of(const tl_finding *finding)
{
    Tapline__Finding message = TAPLINE__FINDING__INIT;
    message.kind = (char *)finding->kind;
    message.task = bytes_of(finding->task);
    message.path = bytes_of(finding->path);
    message.of_column = finding->column != NULL;
    message.column = bytes_of(finding->column);
    message.message = bytes_of(finding->message);
    message.now = bytes_of(finding->now);
    message.usual = bytes_of(finding->usual);
    message.figure = bytes_of(finding->figure);
    message.value = finding->value;
    message.usual_low = finding->low;
    message.usual_high = finding->high;
    return message;
}

static int store_verdict(const tl_worker *worker, Tapline__StepDone *done,
                         const tl_verdict *verdict)
{
    Tapline__Finding findings[TL_VERDICT_FINDINGS_MAX], *pointers[TL_VERDICT_FINDINGS_MAX];
    Tapline__Verdict message = TAPLINE__VERDICT__INIT;
    message.baseline_runs = verdict->baseline_runs;
    message.too_few_runs = verdict->baseline_runs < TL_VERDICT_RUNS_NEEDED;
    message.findings = pointers;
    for (size_t i = 0; i < verdict->count && i < TL_COUNT(findings); i++) {
        findings[i] = message_of(&verdict->findings[i]);
        pointers[message.n_findings++] = &findings[i];
    }
    Tapline__StepDone judged = *done;
    judged.verdict = &message;
    return tl_worker_finish(worker, &judged);
}

/* A run that did not succeed was cut short, so its numbers would be unusual for no other reason.
 * Only its input files are judged. */
static int judge(const tl_worker *worker, Tapline__StepDone *done)
{
    tl_store *store = worker->store;
    bool succeeded = tl_run_state_of(store, done->run).status == TAPLINE__STATUS__SUCCEEDED;
    tl_error error;
    tl_verdict verdict = {0};
    tl_store_begin_snapshot(store);
    int result = succeeded ? tl_verdict_make(store, done->run, done->log, &verdict, &error) : 0;
    tl_files_judge(store, done->run, &verdict);
    result = result ?: tl_store_check(store, &error);
    tl_store_end_snapshot(store);
    if (result == 0) {
        result = succeeded || verdict.count ? store_verdict(worker, done, &verdict)
                                            : tl_worker_finish(worker, done);
    } else if (result != -EBUSY && result != -ENOMEM) {
        tl_say("run %lld was not judged: %s", (long long)done->run, error.text);
        result =
            verdict.count ? store_verdict(worker, done, &verdict) : tl_worker_finish(worker, done);
    }
    tl_verdict_free(&verdict);
    return result;
}

/* Without a stored summary the log is read when it is needed, so a failure here stops nothing. */
static int summarise_and_judge(const tl_worker *worker, Tapline__StepDone *done)
{
    tl_arena arena = {0};
    tl_store_begin_snapshot(worker->store);
    done->log = tl_lines_make(worker->store, done->run, &arena);
    tl_store_end_snapshot(worker->store);
    if (tl_store_check(worker->store, NULL) < 0)
        done->log = NULL;
    int result = judge(worker, done);
    done->log = NULL;
    tl_arena_free(&arena);
    return result;
}

const tl_step tl_step_verdict = {TL_STEP_VERDICT, summarise_and_judge};
