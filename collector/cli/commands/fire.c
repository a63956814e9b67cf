#include <signal.h>
#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec.h"
#include "collector/cli/options.h"
#include "proto/base/buffer.h"

typedef struct {
    tapline_event event;
    tl_buffer text;
} request;

static const struct argp_option options[] = {
    {"code", 0, "N", 0, "The event's code"},
    {"subcomponent", 0, "S", 0, "The part of the job that it comes from"},
    {"percent", 0, "N", 0, "For progress: how much is done, from 0 to 100"},
    {"count", 0, "N", 0, "For progress: how many things are done"},
    {0},
};

static const struct argp argp = {
    options, NULL, "info|warning|error|progress TEXT...",
    "Raise an event in the current run. Outside a run it says so, and still succeeds, so that a "
    "script works with and without `tapline exec`.\v"
    "Example:\n  tapline fire warning \"$bad rows have no key\" --code 1001"};

static void read_request(tl_params *params, request *self)
{
    static const char *const kinds[] = {"info", "warning", "error", "progress"};
    static const tapline_event_type types[] = {TAPLINE_INFORMATION, TAPLINE_WARNING, TAPLINE_ERROR,
                                               TAPLINE_PROGRESS};
    const char *missing = "give a kind of event and its text",
               *kind = tl_option_word(params, 0, missing) ?: "";
    self->event = (tapline_event){
        .type = types[tl_parse_choice(params, "the first argument", kind, kinds, TL_COUNT(kinds))],
        .code = (int32_t)tl_param_number(params, "code", 0, INT32_MIN, INT32_MAX),
        .subcomponent = tl_param_text(params, "subcomponent"),
        .percent = (int32_t)tl_param_number(params, "percent", 0, 0, 100),
        .count = (uint64_t)tl_param_count(params, "count", 0),
    };
    size_t count;
    char **words = tl_option_words(params, 1, &count);
    tl_refuse_if(params, !words, "%s", missing);
    for (size_t i = 0; i < count; i++)
        tl_buffer_printf(&self->text, "%s%s", i ? " " : "", words[i]);
}

static int command_main(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);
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
