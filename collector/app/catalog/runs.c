/* runs.c - the calls that make, start and stop a run. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "agent/shipper/stop.h"
#include "agent/wrap/exec/job.h"
#include "collector/app/catalog/call.h"
#include "collector/app/created_run.h"
#include "collector/app/dumps.h"
#include "proto/base/clock.h"

/* ---- Creating ---- */

static int check_supplied(const tl_launch *launch, tl_refusal *refusal)
{
    for (size_t i = 0; i < launch->arguments.count; i++)
        if (tl_package_check_argument(launch->package, &launch->arguments.items[i],
                                      &refusal->error) < 0)
            return tl_blame(refusal, TL_CAUSE_VARIABLE_TYPE, -EINVAL);
    return 0;
}

static int create_run(tl_launch *launch, tl_store *store, tl_catalog_place place,
                      tl_refusal *refusal)
{
    tl_error *error = &refusal->error;
    int result = tl_deployed_find(launch, store, place, error);
    if (result < 0)
        return tl_blame(refusal, result == -ENOENT ? TL_CAUSE_NO_PACKAGE : TL_CAUSE_OTHER, result);
    if ((result = tl_deployed_supply(launch, store, error)) < 0)
        return tl_blame(refusal, result == -ENOENT ? TL_CAUSE_NO_REFERENCE : TL_CAUSE_OTHER,
                        result);
    if ((result = tl_launch_outline(launch, error)) < 0 ||
        (result = check_supplied(launch, refusal)) < 0)
        return result;
    return tl_created_run_save(launch, false, error);
}

int tl_catalog_create_run(const char *folder, const char *project, const char *package,
                          int64_t reference, int64_t *run, tl_refusal *refusal)
{
    if (!folder || !project || !package)
        return tl_refuse_call(refusal, TL_CAUSE_NULL_ARGUMENT,
                              "a folder, a project and a package are needed, and none can be NULL");
    tl_reader reading;
    tl_launch launch = {.uuid = tl_uuid_new(), .reference = reference};
    int result = tl_catalog_open(&reading, TL_CAUSE_NO_PACKAGE, refusal);
    if (result == 0)
        result = create_run(&launch, reading.store, (tl_catalog_place){folder, project, package},
                            refusal);
    *run = launch.id;
    tl_launch_free(&launch);
    tl_reader_close(&reading);
    return result;
}

/* ---- Starting ---- */

static int check_version(const tl_catalog_run *run, tl_refusal *refusal)
{
    if (tl_created_is_outdated(run->reading.store, run->id))
        return tl_refuse_call(refusal, TL_CAUSE_REDEPLOYED,
                              "the project has been deployed anew since run %" PRId64
                              " was created; `tapline create` makes a run of the new version",
                              run->id);
    return 0;
}

static bool lacks_a_value(const tl_launch *launch)
{
    tl_declarations parameters = launch->package->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        bool lacks = parameters.items[i].required;
        for (size_t j = 0; lacks && j < launch->arguments.count; j++)
            lacks = strcmp(launch->arguments.items[j].name, parameters.items[i].field.name) != 0;
        if (lacks)
            return true;
    }
    return false;
}

/* A run that is refused here stays as it was, and can be started once the cause is mended. */
static int claim(tl_launch *launch, tl_catalog_run *run, int *lock, tl_refusal *refusal)
{
    tl_error *error = &refusal->error;
    int result = check_version(run, refusal);
    if (result < 0 ||
        (result = tl_created_run_load(launch, run->reading.store, run->id, error)) < 0 ||
        (result = tl_launch_outline(launch, error)) < 0)
        return result;
    tl_cause cause = lacks_a_value(launch) ? TL_CAUSE_VALUE_REQUIRED : TL_CAUSE_OTHER;
    if ((result = tl_launch_prepare(launch, true, error)) < 0)
        return tl_blame(refusal, cause, result);
    result = tl_created_run_claim(launch, &run->reading, lock, error);
    return tl_blame(refusal, result == -EALREADY ? TL_CAUSE_STARTED_ALREADY : TL_CAUSE_OTHER,
                    result);
}

/* The child keeps none of the caller's descriptors, or `$(tapline start --detach)` would wait. */
static int run_in_child(tl_launch *launch, int begun)
{
    enum { BEGUN_FD = STDERR_FILENO + 1 };
    setsid();
    dup2(begun, BEGUN_FD);
    closefrom(BEGUN_FD + 1);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    tl_launch_begin(launch);
    close(BEGUN_FD);
    return tl_launch_finish(launch);
}

static int run_detached(tl_launch *launch, tl_error *error)
{
    int begun[2];
    pid_t child = pipe2(begun, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        return tl_fail_errno(error, "cannot start a process");
    if (child == 0)
        _exit(run_in_child(launch, begun[1]));
    close(begun[1]);
    (void)!read(begun[0], &(char){0}, 1);
    close(begun[0]);
    tl_say("%s is running as process %d; see: tapline report %" PRId64 " --follow",
           launch->package->name, child, launch->id);
    return 0;
}

static int run_attached(tl_launch *launch)
{
    tl_launch_begin(launch);
    int status = tl_launch_finish(launch);
    tl_dumps_await(launch->id);
    return status != TL_EXIT_DONE;
}

int tl_catalog_start(int64_t run, tl_waiting waiting, tl_refusal *refusal)
{
    if (run <= 0)
        return tl_refuse_call(refusal, TL_CAUSE_BAD_ARGUMENT, "an execution id is 1 or more");
    tl_catalog_run found;
    tl_launch launch = {0};
    int lock = -1, result = tl_catalog_open_to_start(&found, run, refusal);
    if (result == 0 && waiting == TL_WAIT_IF_SYNCHRONIZED)
        waiting = tl_created_is_synchronized(found.reading.store, run) ? TL_WAIT : TL_DETACH;
    if (result == 0)
        result = claim(&launch, &found, &lock, refusal);
    tl_reader_close(&found.reading);
    if (result == 0)
        result =
            waiting == TL_WAIT ? run_attached(&launch) : run_detached(&launch, &refusal->error);
    if (lock >= 0)
        close(lock);
    tl_launch_free(&launch);
    return result;
}

/* ---- Stopping ---- */

enum { STOP_SECONDS = 10, POLL_INTERVAL_MS = 100 };

/* Lists the job's processes, if they are on this machine. It must be done before they are
 * signalled, since a process that loses its parent can no longer be traced to the run. */
static void list_processes(const tl_catalog_run *run, tl_buffer *processes)
{
    tl_process owner;
    if (!tl_stop_find_owner(&run->reading.home, run->state.uuid.text, run->state.owner, &owner))
        return;
    tl_buffer_add(processes, &owner, sizeof owner);
    tl_process_tree_grow(processes);
}

/* Writes those that are still alive as " 12 (sh), 13 (psql)", and their pids as " 12 13". */
static void name_survivors(tl_buffer *processes, tl_buffer *names, tl_buffer *pids)
{
    tl_process_tree_grow(processes);
    tl_buffer_clear(names);
    tl_buffer_clear(pids);
    tl_process observer = tl_process_self();
    for (size_t i = 0; i < processes->size / sizeof observer; i++) {
        const tl_process *each = (const tl_process *)processes->data + i;
        tl_process_status status;
        if (tl_process_check(each, &observer) != TL_ALIVE || !tl_process_read(each->pid, &status) ||
            strcmp(status.name, TL_WITNESS_NAME) == 0)
            continue;
        tl_buffer_printf(names, "%s %" PRId64 " (%s)", names->size ? "," : "", each->pid,
                         status.name);
        tl_buffer_printf(pids, " %" PRId64, each->pid);
    }
}

static int explain_survivors(const tl_catalog_run *run, tl_buffer *names, tl_buffer *pids,
                             tl_error *error)
{
    if (names->size)
        return tl_fail(
            error, -ETIMEDOUT,
            "run %" PRId64
            " is still running %d s after SIGTERM, as process%s; to end it now: kill -KILL%s",
            run->id, STOP_SECONDS, tl_buffer_text(names), tl_buffer_text(pids));
    return tl_fail(error, -ETIMEDOUT,
                   "run %" PRId64 " is still running %d s after SIGTERM. It will be canceled when "
                   "it ends; to end it now, on its host: kill -KILL %" PRId64,
                   run->id, STOP_SECONDS, tl_run_state_of(run->reading.store, run->id).pid);
}

/* Waits until the record has ended and every one of `processes` has gone. */
static int await_end(const tl_catalog_run *run, tl_buffer *processes, tl_error *error)
{
    const tl_reader *reading = &run->reading;
    tl_buffer names = {0}, pids = {0};
    int result;
    for (int64_t deadline = tl_clock() + STOP_SECONDS * TL_SECOND;;) {
        name_survivors(processes, &names, &pids);
        result = tl_client_catch_up(reading->client, error);
        bool ended = tl_run_state_of(reading->store, run->id).status > TAPLINE__STATUS__RUNNING;
        if (result < 0 || (result = tl_store_check(reading->store, error)) < 0 ||
            (ended && !names.size))
            break;
        if (tl_clock() >= deadline) {
            result = explain_survivors(run, &names, &pids, error);
            break;
        }
        (void)tl_client_await_commit(reading->client, POLL_INTERVAL_MS, NULL);
    }
    tl_buffer_free(&names);
    tl_buffer_free(&pids);
    return result;
}

static int stop(tl_catalog_run *run, bool abandon, tl_buffer *processes, tl_refusal *refusal)
{
    if (run->state.status > TAPLINE__STATUS__RUNNING)
        return tl_refuse_call(refusal, TL_CAUSE_NOT_RUNNING, "run %" PRId64 " has already ended",
                              run->id);
    Tapline__StopRun order = TAPLINE__STOP_RUN__INIT;
    order.run = run->state.uuid.text;
    order.user = tl_user_name();
    order.abandon = abandon;
    int64_t abandoned = 0;
    int result = tl_reader_ask(&run->reading, &TL_REQUEST(STOP_RUN, stop_run, &order), &abandoned,
                               &refusal->error);
    if (result == -EINVAL)
        tl_error_append(&refusal->error,
                        "; if its job is gone for good: tapline stop --force %" PRId64, run->id);
    if (result < 0)
        return tl_blame(refusal, result == -EINVAL ? TL_CAUSE_NO_PROCESS : TL_CAUSE_OTHER, result);
    if (abandoned)
        tl_say("no process answers for run %" PRId64 ", so only its record was canceled; if its "
               "job is still alive, stop that where it runs",
               run->id);
    return await_end(run, processes, &refusal->error);
}

int tl_catalog_stop(int64_t run, bool force, tl_refusal *refusal)
{
    tl_catalog_run found;
    int result = tl_catalog_open_run(&found, run, TL_CAUSE_NOT_RUNNING, refusal);
    tl_buffer processes = {0}, none = {0};
    if (result == 0) {
        list_processes(&found, &processes);
        result = stop(&found, false, &processes, refusal);
    }
    if (force && result == -ETIMEDOUT)
        tl_say("%s", refusal->error.text);
    if (force && (result == -EINVAL || result == -ETIMEDOUT))
        result = stop(&found, true, &none, refusal);
    tl_buffer_free(&processes);
    tl_reader_close(&found.reading);
    return result;
}

/* ---- Pinning ---- */

int tl_catalog_pin(const char *run, bool pinned, tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, run, error);
    Tapline__Pin pin = TAPLINE__PIN__INIT;
    pin.run = reading.run;
    pin.pinned = pinned;
    if (result == 0)
        result = tl_reader_ask(&reading, &TL_REQUEST(PIN, pin, &pin), NULL, error);
    if (result == 0)
        tl_say("run %lld is %s", (long long)pin.run, pinned ? "pinned" : "no longer pinned");
    tl_reader_close(&reading);
    return result;
}
