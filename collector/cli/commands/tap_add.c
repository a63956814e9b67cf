#include <stdio.h>

#include <unistd.h>

#include "collector/app/launch.h"
#include "collector/app/tap_target.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/taps.h"
#include "collector/ingest/dumper.h"
#include "collector/rows/lookup.h"
#include "proto/base/id.h"
#include "proto/wire/wire.h"

typedef struct {
    char *target;
    bool next;
    tl_tap_options options;
    Tapline__AddTap order;
    tl_reading reading;
    tl_arena arena;
} request;

enum { FILE_NAME = 256, NEXT };

static const struct argp_option options[] = {
    {"file", FILE_NAME, "NAME", 0, "When the run ends, write the rows to dumps/NAME in the home"},
    {"next", NEXT, NULL, 0, "Tap the next run of PACKAGE (a name or a file), whoever starts it"},
    {0},
};

static void check_request(struct argp_state *state, const Tapline__Tap *tap)
{
    if (!*tap->path)
        argp_error(state, "name a run and one of its paths; `tapline paths RUN` lists them");
    if (*tap->file && strcmp(tap->path, TL_EVERY_PATH) == 0)
        argp_error(state, "--file holds the rows of one path, so it cannot go with '*'");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    tl_error error;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->options;
        return 0;
    case FILE_NAME:
        if (tl_dumper_check_name(text, &error) < 0)
            argp_error(state, "--file: %s", error.text);
        self->options.tap.file = text;
        return 0;
    case NEXT:
        self->next = true;
        return 0;
    case ARGP_KEY_ARG:
        *(state->arg_num == 0 ? &self->target : &self->options.tap.path) = text;
        return state->arg_num < 2 ? 0 : ARGP_ERR_UNKNOWN;
    case ARGP_KEY_END:
        check_request(state, &self->options.tap);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_child children[] = {{&tl_tap_options_argp, 0, "Which rows to keep:"}, {0}};

static const struct argp argp = {
    options, parse_option, "RUN PATH\n--next PACKAGE PATH",
    "Keep the rows of a path, in a run that is created or running. Print the tap's id.\v"
    "Example:\n  tapline tap add 12 Capital --max-rows 1000 --file capital.csv",
    children};

static int aim_at_run(request *self, tl_error *error)
{
    return tl_reading_open(&self->reading, self->target, error)
               ?: tl_tap_order_for_run(&self->options, &self->reading, &self->order, error);
}

static int aim_at_package_file(request *self, tl_error *error)
{
    tl_launch launch = {.file = self->target};
    tl_package_paths paths;
    int result = tl_launch_list_paths(&launch, &self->arena, &paths, error);
    if (result == 0 && !(self->order.package = tl_arena_text(&self->arena, launch.package->name)))
        result = tl_fail_memory(error);
    tl_launch_free(&launch);
    return result < 0 ? result : tl_tap_aim_at_next_run(&self->options, &paths, true, error);
}

static int aim_at_next_run(request *self, tl_error *error)
{
    self->order.target_case = TAPLINE__ADD_TAP__TARGET_PACKAGE;
    int result = tl_reading_open(&self->reading, NULL, error);
    if (result < 0 && result != -ENOENT)
        return result;
    /* A recorded package may have a name that looks like a file's. */
    const char *package;
    bool is_name =
        !tl_names_package_file(self->target) ||
        (result == 0 && access(self->target, F_OK) != 0 &&
         tl_lookup_package(self->reading.store, self->target, &self->arena, &package, NULL) == 0);
    return is_name ? tl_tap_order_for_package(&self->options, self->reading.store, self->target,
                                              &self->order, error)
                   : aim_at_package_file(self, error);
}

static int command_main(int argc, char **argv)
{
    request self = {.order = TAPLINE__ADD_TAP__INIT};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    self.options.tap.key = tl_key_new();
    self.order.tap = &self.options.tap;

    tl_error error;
    int64_t id = 0;
    int result = self.next ? aim_at_next_run(&self, &error) : aim_at_run(&self, &error);
    if (result == 0)
        result =
            tl_reading_ask(&self.reading, &TL_REQUEST(ADD_TAP, add_tap, &self.order), &id, &error);
    if (result == 0)
        printf("%lld\n", (long long)id);
    tl_reading_close(&self.reading);
    tl_tap_options_free(&self.options);
    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_add = {"tap add", "Keep the rows of a path, before or during a run",
                                       TL_GROUP_TAPPING, &argp, command_main};
