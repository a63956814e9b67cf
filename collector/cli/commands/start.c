#include "collector/app/catalog/calls.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options/redirections.h"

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
    "Start a run that `tapline create` made, and wait for its end and its dump files. The status "
    "is 1 if the run fails or is canceled.\v"
    "Example:\n  tapline start 12",
    (const struct argp_child[]){{&tl_redirections_argp}, {0}},
};

static int start(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    tl_refusal refusal;
    tl_reading reading;
    int result = tl_reading_open(&reading, self.run, &refusal.error);
    tl_reading_close(&reading);
    if (result == 0)
        result = tl_catalog_start(reading.run, self.detach ? TL_DETACH : TL_WAIT, &refusal);
    return result > 0 ? TL_EXIT_FAILED : tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_start = {
    "start", "Start a run that was created", TL_GROUP_RUNNING, &argp, start,
};
