#include "collector/app/after/dump.h"

#include "collector/answers/runs/state.h"
#include "collector/render/export.h"
#include "collector/store/pending_steps.h"
#include "proto/wire/wire.h"

int tl_dump_check_name(const char *name, tl_error *error)
{
    enum { LONGEST = NAME_MAX - 16 }; /* leaves room for a number in brackets */
    if (strchr(name, '/') || strlen(name) > LONGEST || !name[strspn(name, ".")])
        return tl_fail(error, -EINVAL,
                       "a file in the dumps folder takes a plain name of up to %d bytes, not '%s'; "
                       "`tapline export -o` writes elsewhere",
                       LONGEST, name);
    return 0;
}

static int write_dump(tl_store *store, int64_t tap, const char *name, tl_output *output,
                      tl_error *error)
{
    if (tl_dump_check_name(name, error) < 0)
        return -EINVAL;
    tl_buffer notes = {0};
    int result = tl_output_open(output, tl_home_file(tl_store_home(store), "dumps/%s", name).text,
                                0600, error);
    if (result == 0)
        result = tl_export_dump(store, tap, output, &notes, error);
    tl_buffer_free(&notes);
    output->durable = true; /* the store is about to say that it was written */
    return result < 0 ? result : tl_output_keep_beside(output, error);
}

static int dump_one(const tl_worker *worker, int64_t tap, const char *name)
{
    tl_error error;
    tl_output output = {0};
    Tapline__Dumped dumped = TAPLINE__DUMPED__INIT;
    dumped.tap = tap;
    if (write_dump(worker->store, tap, name, &output, &error) == 0)
        dumped.file = output.path;
    else
        dumped.error = error.text;
    int result = tl_worker_ask(worker, &TL_REQUEST(DUMPED, dumped, &dumped));
    tl_output_close(&output);
    return result;
}

/* Each file is noted in the store as it is written, so a new try writes only the rest. */
static int dump_all(const tl_worker *worker, Tapline__StepDone *done)
{
    tl_buffer name = {0};
    int result = 0;
    for (int64_t tap; result == 0 && (tap = tl_tap_owing_a_dump(worker->store, done->run, &name));)
        result = *worker->stopping ? -ECANCELED
                 : name.failed     ? -ENOMEM
                                   : dump_one(worker, tap, tl_buffer_text(&name));
    tl_buffer_free(&name);
    return result ?: tl_store_check(worker->store, NULL) ?: tl_worker_finish(worker, done);
}

const tl_step tl_step_dumps = {TL_STEP_DUMPS, dump_all};
