#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "collector/cli/command.h"
#include "collector/cli/created_run.h"
#include "collector/cli/dumps.h"
#include "collector/cli/reading.h"

typedef struct {
    const char *run;
    bool detach;
} request;

static const struct argp_option options[] = {
    {"detach", 'd', NULL, 0, "Return once the run has begun, and leave it running"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == 'd')
        self->detach = true;
    else if (key == ARGP_KEY_ARG && !self->run)
        self->run = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the run: the id that `tapline create` printed");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options,
    parse_option,
    "RUN",
    "Starts a run that `tapline create` made, and waits for its end and its dump files. The status "
    "is 1 if the run fails or is canceled.\v"
    "Example:\n  tapline start 12",
};

/* A run that is refused here stays as it was, and can be started once the cause is mended. */
static int claim(tl_launch *launch, const char *run, tl_error *error)
{
    tl_reading reading;
    int result = tl_reading_open(&reading, run, error);
    if (result == 0 && !reading.caught_up)
        result = tl_fail(error, -ETIMEDOUT,
                         "only the collector can let a created run start; try again, or use "
                         "`tapline run`, which needs none");
    if (result == 0 &&
        (result = tl_created_run_load(launch, reading.store, reading.run, error)) == 0 &&
        (result = tl_launch_prepare(launch, true, error)) == 0)
        result = tl_created_run_claim(launch, reading.client, error);
    tl_reading_close(&reading);
    return result;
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

static int run_detached(tl_launch *launch)
{
    tl_error error;
    int begun[2];
    pid_t child = pipe2(begun, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        return tl_exit_status(tl_fail_errno(&error, "cannot start a process"), &error);
    if (child == 0)
        return run_in_child(launch, begun[1]);
    close(begun[1]);
    (void)!read(begun[0], &(char){0}, 1);
    close(begun[0]);
    tl_say("%s is running as process %d; see: tapline report %" PRId64 " --follow",
           tl_package_name(launch->package), child, launch->id);
    return TL_EXIT_DONE;
}

static int run_attached(tl_launch *launch)
{
    tl_launch_begin(launch);
    int status = tl_launch_finish(launch);
    tl_dumps_await(launch->id);
    return status;
}

static int start(int argc, char **argv)
{
    request self = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &self);
    tl_launch launch = {0};
    tl_error error;
    int result = claim(&launch, self.run, &error);
    int status = tl_exit_status(result, &error);
    if (result == 0)
        status = self.detach ? run_detached(&launch) : run_attached(&launch);
    tl_launch_free(&launch);
    return status;
}

const tl_command tl_command_start = {
    "start", "Start a run that was created", TL_GROUP_RUNNING, &argp, start,
};
