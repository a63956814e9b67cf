#include <stdio.h>

#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/app/after/dump.h"
#include "collector/app/launch.h"
#include "collector/app/tap_target.h"
#include "collector/cli/options/taps.h"
#include "collector/render/file_type.h"
#include "collector/rows/lookup.h"
#include "proto/base/id.h"
#include "proto/wire/wire.h"

typedef struct {
    char *target;
    bool of_package;
    tl_tap_options options;
    Tapline__AddTap order;
    tl_reader reading;
    tl_arena *arena;
} request;

static const struct argp_option options[] = {
    {"file", 0, "NAME", 0, "When the run ends, write the rows to dumps/NAME in the home"},
    {"next", 0, NULL, 0, "Tap the next run of PACKAGE (a name or a file), whoever starts it"},
    {"always", 0, NULL, 0, "Tap every run of PACKAGE, until `tap remove`"},
    {"keep", 0, "N", 0,
     "With --always: keep the rows of the newest N runs (7), and of those in trouble"},
    {"alert", 0, NULL, 0, "Make it a check: the run is unusual if the tap keeps any row"},
    {0},
};

static const struct argp_child children[] = {{&tl_tap_options_argp, 0, "Which rows to keep:"}, {0}};

static const struct argp argp = {
    options, NULL, "RUN PATH\n--next PACKAGE PATH\n--always PACKAGE PATH",
    "Keep the rows of a path, in a run that is created or running, or in runs to come. Print the "
    "tap's id.\v"
    "Example:\n  tapline tap add 12 Capital --max-rows 1000 --file capital.csv\n"
    "  tapline tap add --always nightly clean --where 'amount < 0' --alert",
    children};

static int aim_at_run(request *self, tl_error *error)
{
    return tl_reader_open(&self->reading, self->target, error)
               ?: tl_tap_order_for_run(&self->options, &self->reading, &self->order, error);
}

static int aim_at_package_file(request *self, tl_error *error)
{
    tl_launch launch = {.file = self->target};
    tl_package_paths paths;
    int result = tl_launch_list_paths(&launch, self->arena, &paths, error);
    if (result == 0 &&
        !(self->order.package = tl_arena_text(self->arena, tl_launch_full_name(&launch))))
        result = tl_fail_memory(error);
    tl_launch_free(&launch);
    return result < 0 ? result : tl_tap_aim_at_next_run(&self->options, &paths, true, error);
}

static int aim_at_next_run(request *self, tl_error *error)
{
    self->order.target_case = TAPLINE__ADD_TAP__TARGET_PACKAGE;
    int result = tl_reader_open(&self->reading, NULL, error);
    if (result < 0 && result != -ENOENT)
        return result;
    /* A recorded package may have a name that looks like a file's. */
    const char *package;
    bool is_name =
        !tl_names_package_file(self->target) ||
        (result == 0 && access(self->target, F_OK) != 0 &&
         tl_lookup_package(self->reading.store, self->target, self->arena, &package, NULL) == 0);
    return is_name ? tl_tap_order_for_package(&self->options, self->reading.store, self->target,
                                              &self->order, error)
                   : aim_at_package_file(self, error);
}

static void read_request(tl_params *params, request *self)
{
    Tapline__Tap *tap = &self->options.tap;
    tl_error error;
    self->arena = &params->arena;
    self->options = tl_option_tap(params);
    self->of_package = tl_tap_purpose_read(params, tap);
    char *file = tl_param_text(params, "file");
    tl_refuse_if(params, file && tl_dump_check_name(file, &error) < 0, "--file: %s", error.text);
    self->target = tl_option_word(params, 0, TL_NAME_A_PATH);
    tap->path = tl_option_word(params, 1, TL_NAME_A_PATH) ?: "";
    tap->file = file ?: "";
    tl_refuse_if(params, tl_file_type_check(file, "last", tap->path, &error) < 0, "--file: %s",
                 error.text);
    tl_refuse_if(params, file && strcmp(tap->path, TL_EVERY_PATH) == 0,
                 "--file holds the rows of one path, so it cannot go with '*'");
}

static int command_main(tl_params *params)
{
    request self = {.order = TAPLINE__ADD_TAP__INIT};
    read_request(params, &self);
    tl_options_end(params);
    self.options.tap.key = tl_key_new();
    self.order.tap = &self.options.tap;

    tl_error error;
    int64_t id = 0;
    int result = self.of_package ? aim_at_next_run(&self, &error) : aim_at_run(&self, &error);
    if (result == 0)
        result =
            tl_reader_ask(&self.reading, &TL_REQUEST(ADD_TAP, add_tap, &self.order), &id, &error);
    if (result == 0)
        printf("%lld\n", (long long)id);
    tl_reader_close(&self.reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_add = {"tap add", "Keep the rows of a path, before or during a run",
                                       TL_GROUP_TAPPING, &argp, command_main};
