#include <inttypes.h>

#include "collector/app/catalog/calls.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"

enum { FORCE = 256 };

struct stopping {
    char *run;
    bool force;
};

static const struct argp_option options[] = {
    {"force", FORCE, NULL, 0,
     "Record the run as canceled even if its host or its process cannot be reached"},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct stopping *self = state->input;
    if (key == FORCE)
        self->force = true;
    else if (key == ARGP_KEY_ARG && !self->run)
        self->run = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, TL_NAME_A_RUN);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options, parse_option, "RUN",
    "Cancel a run, and wait for its end. Each of its processes gets SIGTERM; a run that was "
    "only created will never start; one that no process answers for is canceled as it stands.\v"
    "Example:\n  tapline stop 12"};

static int stop(int argc, char **argv)
{
    struct stopping self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    tl_refusal refusal;
    int64_t run;
    int result = tl_find_run(self.run, &run, &refusal.error);
    if (result == 0 && (result = tl_catalog_stop(run, self.force, &refusal)) == 0)
        tl_say("run %" PRId64 " has ended; see: tapline report %" PRId64, run, run);
    return tl_exit_status(result, &refusal.error);
}

const tl_command tl_command_stop = {"stop", "Cancel a run", TL_GROUP_RUNNING, &argp, stop};
