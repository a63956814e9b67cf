#include "collector/cli/command.h"
#include "collector/cli/dumps.h"
#include "collector/cli/launch.h"
#include "collector/cli/tap_options.h"

typedef struct {
    tl_launch launch;
    tl_tap_options tap_options;
    tl_dump *dumps;
    size_t dump_count;
} request;

static const struct argp_option options[] = {
    {"tap", 't', "PATH[=FILE]", 0, "Keep this path's rows, and write them to FILE as CSV"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->launch;
        state->child_inputs[1] = &self->tap_options;
        self->dumps = tl_arena_array(&self->launch.arena, (size_t)state->argc, sizeof(tl_dump));
        return self->dumps ? 0 : ENOMEM;
    case 't': {
        const char *sign = strchrnul(text, '=');
        if (sign == text || (*sign && !sign[1]))
            argp_error(state, "--tap takes PATH or PATH=FILE, not '%s'", text);
        tl_dump *dump = &self->dumps[self->dump_count++];
        dump->tap.path = tl_arena_copy(&self->launch.arena, text, (size_t)(sign - text));
        dump->file = *sign ? sign + 1 : NULL;
        return dump->tap.path ? 0 : ENOMEM;
    }
    case ARGP_KEY_END:
        if (self->tap_options.given && self->dump_count == 0)
            argp_error(state, "--%s is for a tap; add --tap PATH", self->tap_options.given);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    options,
    parse_option,
    NULL,
    "Runs a package, and records it. The status is 1 if the run fails or is canceled, and 2 if it "
    "is refused before it begins.\v"
    "Example:\n  tapline run customers.yaml --param input=may.csv --tap Capital=capital.csv",
    (const struct argp_child[]){
        {&tl_launch_argp},
        {&tl_tap_options_argp, 0, "For each tap (--mask covers every path):"},
        {0}},
};

/* Makes the tap name its path exactly, and checks it against the columns where they are known. */
static int aim_tap(const request *self, tl_dump *dump, tl_error *error)
{
    const tl_package_paths *paths = &self->launch.paths;
    char *wanted = dump->tap.path;
    dump->tap = self->tap_options.tap;
    dump->tap.path = wanted;
    if (strcmp(wanted, TL_EVERY_PATH) == 0 && dump->file)
        return tl_fail(error, -EINVAL, "a file takes the rows of one path, and * is every path");
    if (strcmp(wanted, TL_EVERY_PATH) == 0)
        return 0;
    int index = tl_path_choose(paths->names, paths->count, wanted, dump->tap.task, error);
    if (index < 0)
        return index;
    dump->tap.path = (char *)paths->names[index].id_string;
    dump->tap.task = (char *)paths->names[index].package_path;
    const tl_schema *columns = &paths->columns[index];
    return columns->width ? tl_tap_options_check(&self->tap_options, columns, error) : 0;
}

static int prepare(request *self, tl_error *error)
{
    Tapline__Tap *shared = &self->tap_options.tap;
    int result = tl_launch_prepare(&self->launch, true, error);
    if (result == 0)
        result = tl_launch_mask(&self->launch, shared->mask, shared->n_mask, error);
    shared->n_mask = 0;
    for (size_t i = 0; result == 0 && i < self->dump_count; i++)
        result = aim_tap(self, &self->dumps[i], error);
    return result < 0 ? result : tl_dumps_open(self->dumps, self->dump_count, error);
}

static int execute(request *self)
{
    tl_launch *launch = &self->launch;
    tl_error error;
    bool tapped = tl_dumps_place(self->dumps, self->dump_count, &launch->uuid, &error) == 0;
    if (!tapped)
        tl_error_set(&launch->problem, "no rows were tapped: %s", error.text);
    tl_launch_begin(launch);
    int status = tl_launch_finish(launch);
    if (tapped)
        tl_dumps_write(self->dumps, self->dump_count, &launch->uuid);
    return status;
}

static int run(int argc, char **argv)
{
    request self = {.launch.uuid = tl_uuid_new()};
    tl_error error;
    int result = argp_parse(&argp, argc, argv, 0, NULL, &self) ? tl_fail_memory(&error)
                                                               : prepare(&self, &error);
    int status = result < 0 ? tl_exit_status(result, &error) : execute(&self);
    tl_dumps_close(self.dumps, self.dump_count);
    tl_tap_options_free(&self.tap_options);
    tl_launch_free(&self.launch);
    return status;
}

const tl_command tl_command_run = {
    "run", "Run a package, with taps", TL_GROUP_RUNNING, &argp, run,
};
