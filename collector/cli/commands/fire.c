#include <signal.h>
#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "proto/base/buffer.h"

typedef struct {
    tapline_event event;
    tl_buffer text;
} request;

enum { CODE = 0x100, SUBCOMPONENT, PERCENT, COUNT };

static const struct argp_option options[] = {
    {"code", CODE, "N", 0, "The event's code"},
    {"subcomponent", SUBCOMPONENT, "S", 0, "The part of the job that it comes from"},
    {"percent", PERCENT, "N", 0, "For progress: how much is done, from 0 to 100"},
    {"count", COUNT, "N", 0, "For progress: how many things are done"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const kinds[] = {"info", "warning", "error", "progress"};
    static const tapline_event_type types[] = {TAPLINE_INFORMATION, TAPLINE_WARNING, TAPLINE_ERROR,
                                               TAPLINE_PROGRESS};
    request *self = state->input;
    switch (key) {
    case CODE:
        self->event.code = (int32_t)tl_option_number(state, "--code", text, INT32_MIN, INT32_MAX);
        break;
    case SUBCOMPONENT:
        self->event.subcomponent = text;
        break;
    case PERCENT:
        self->event.percent = (int32_t)tl_option_number(state, "--percent", text, 0, 100);
        break;
    case COUNT:
        self->event.count = (uint64_t)tl_option_count(state, "--count", text);
        break;
    case ARGP_KEY_ARG:
        if (state->arg_num == 0)
            self->event.type =
                types[tl_option_choice(state, "the first argument", text, kinds, TL_COUNT(kinds))];
        else
            tl_buffer_printf(&self->text, "%s%s", state->arg_num > 1 ? " " : "", text);
        break;
    case ARGP_KEY_END:
        if (state->arg_num < 2)
            argp_error(state, "give a kind of event and its text");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    options, parse_option, "info|warning|error|progress TEXT...",
    "Raise an event in the current run. Outside a run it says so, and still succeeds, so that a "
    "script works with and without `tapline exec`.\v"
    "Example:\n  tapline fire warning \"$bad rows have no key\" --code 1001"};

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    self.event.description = tl_buffer_text(&self.text);

    /* Whoever began the run warns of what is lost later. */
    tapline_task *task = tapline_join();
    if (!task)
        tl_say("warning: the event was not recorded, since this is not inside a run; start the "
               "script with `tapline exec -- SCRIPT`");
    else if (!tapline_fire(task, &self.event) && tl_recorder_is_cut_off(task->recorder) &&
             !getenv(TL_WARNED_VARIABLE))
        tl_say("warning: %s", tapline_problem(task));
    tapline_end(task, TAPLINE_SUCCEEDED);
    tl_buffer_free(&self.text);
    return TL_EXIT_DONE;
}

const tl_command tl_command_fire = {
    "fire", "Raise an event from a script", TL_GROUP_RUNNING, &argp, command_main,
};
