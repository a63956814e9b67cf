/* taps.c - the calls that add and remove the taps of a created run. */
#include <inttypes.h>

#include "collector/app/after/dump.h"
#include "collector/app/catalog/call.h"
#include "collector/app/known_paths.h"

/* SSIS takes any path, so a script must not fail on one. But its author should hear of it. */
static void warn_if_unknown(const tl_catalog_run *run, const tl_data_tap *tap)
{
    tl_arena arena = {0};
    tl_package_paths paths = {0};
    bool known =
        tl_created_run_paths(run->reading.store, run->id, &arena, &paths, &(tl_error){""}) < 0;
    for (size_t i = 0; i < paths.count; i++)
        known |= tl_path_matches(&paths.names[i], tap->path, tap->task);
    if (!known)
        tl_say(
            "warning: %s has no path %s, so the tap will keep nothing; see: tapline paths %" PRId64,
            tap->task, tap->path, run->id);
    tl_arena_free(&arena);
}

static int add_tap(tl_catalog_run *run, const tl_data_tap *wanted, int64_t *id, tl_refusal *refusal)
{
    if (tl_tap_is_named(run->reading.store, run->id, wanted->task, wanted->path))
        return tl_refuse_call(
            refusal, wanted->by_guid ? TL_CAUSE_GUID_TAPPED_ALREADY : TL_CAUSE_TAPPED_ALREADY,
            "run %" PRId64 " already has a tap on %s of %s", run->id, wanted->path, wanted->task);
    if (tl_dump_check_name(wanted->file, &refusal->error) < 0)
        return tl_blame(refusal, TL_CAUSE_BAD_ARGUMENT, -EINVAL);
    warn_if_unknown(run, wanted);

    Tapline__Tap tap = TAPLINE__TAP__INIT;
    tap.key = tl_key_new();
    tap.task = (char *)wanted->task;
    tap.path = (char *)wanted->path;
    tap.file = (char *)wanted->file;
    tap.limited_case =
        wanted->max_rows < 0 ? TAPLINE__TAP__LIMITED__NOT_SET : TAPLINE__TAP__LIMITED_MAX_ROWS;
    tap.max_rows = wanted->max_rows < 0 ? 0 : (uint64_t)wanted->max_rows;
    Tapline__AddTap order = TAPLINE__ADD_TAP__INIT;
    order.target_case = TAPLINE__ADD_TAP__TARGET_RUN;
    order.run = run->state.uuid.text;
    order.tap = &tap;
    return tl_reader_ask(&run->reading, &TL_REQUEST(ADD_TAP, add_tap, &order), id, &refusal->error);
}

int tl_catalog_add_tap(int64_t run, const tl_data_tap *tap, int64_t *id, tl_refusal *refusal)
{
    if (!tap->task || !tap->path || !tap->file)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_ARGUMENT,
                              "a tap needs a task, a path and a file, and none can be NULL");
    tl_catalog_run found;
    int result = tl_catalog_open_created(&found, run, TL_CAUSE_TAP_TOO_LATE, refusal);
    if (result == 0)
        result = add_tap(&found, tap, id, refusal);
    tl_reader_close(&found.reading);
    return result;
}

static int remove_tap(tl_reader *reading, int64_t id, tl_refusal *refusal)
{
    Tapline__Status status =
        tl_run_state_of(reading->store, tl_tap_run(reading->store, id, false)).status;
    int result = tl_store_check(reading->store, &refusal->error);
    if (result < 0)
        return result;
    if (!status)
        return tl_refuse_call(refusal, TL_CAUSE_NO_TAP, "no run has a tap %" PRId64, id);
    if (status != TAPLINE__STATUS__CREATED)
        return tl_refuse_call(refusal, TL_CAUSE_TAP_TOO_LATE,
                              "the run of tap %" PRId64 " has already been started; `tapline tap "
                              "remove` takes a tap off a live run",
                              id);
    return tl_reader_ask(reading, &TL_REQUEST(REMOVE_TAP, remove_tap, id), NULL, &refusal->error);
}

int tl_catalog_remove_tap(int64_t id, tl_refusal *refusal)
{
    tl_reader reading;
    int result = tl_catalog_open(&reading, TL_CAUSE_NO_TAP, refusal);
    if (result == 0)
        result = remove_tap(&reading, id, refusal);
    tl_reader_close(&reading);
    return result;
}
