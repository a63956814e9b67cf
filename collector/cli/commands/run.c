#include "collector/app/created_run.h"
#include "collector/cli/options/launch.h"
#include "collector/cli/options/shipping.h"
#include "collector/cli/options/taps.h"

typedef struct {
    tl_launch launch;
    tl_dump_options taps;
    tl_shipping_options shipping;
} request;

static const struct argp argp = {
    NULL,
    NULL,
    NULL,
    "Run a package, and record it. The status is 1 if the run fails or is canceled, and 2 if it "
    "is refused before it begins.\v"
    "Example:\n  tapline run customers.yaml --param input=may.csv --tap Capital=capital.csv",
    (const struct argp_child[]){{&tl_launch_argp},
                                {&tl_dump_options_argp},
                                {&tl_shipping_argp},
                                {&tl_redirections_argp},
                                {0}},
};

/* Makes the tap name its path exactly, and checks it against the columns where they are known. */
static int aim_tap(const request *self, tl_dump *dump, tl_error *error)
{
    const tl_package_paths *paths = &self->launch.paths;
    const char *wanted = dump->tap.path;
    if (strcmp(wanted, TL_EVERY_PATH) == 0)
        return 0;
    int index = tl_path_choose(paths->names, paths->count, wanted, dump->tap.task, error);
    if (index < 0)
        return index;
    dump->tap.path = (char *)paths->names[index].id_string;
    dump->tap.task = (char *)paths->names[index].package_path;
    const tl_schema *columns = &paths->columns[index];
    return columns->width ? tl_tap_options_check(&self->taps.shared, columns, error) : 0;
}

static int prepare(request *self, tl_error *error)
{
    const Tapline__Tap *shared = &self->taps.shared.tap;
    int result = tl_launch_prepare(&self->launch, true, error);
    if (result == 0)
        result = tl_launch_mask(&self->launch, shared->mask, shared->n_mask, error);
    for (size_t i = 0; result == 0 && i < self->taps.count; i++)
        result = aim_tap(self, &self->taps.dumps[i], error);
    if (result == 0)
        result = tl_dumps_open(self->taps.dumps, self->taps.count, error);
    /* A file needs no collector, but a deployed package's run is filed under its version. */
    if (result == 0 && self->launch.deployed_file)
        result = tl_created_run_save(&self->launch, true, error);
    return result;
}

static int execute(request *self)
{
    tl_launch *launch = &self->launch;
    tl_error error;
    tl_shipping_begin(&self->shipping);
    bool tapped = tl_dumps_place(self->taps.dumps, self->taps.count, &launch->uuid, &error) == 0;
    if (!tapped)
        tl_error_set(&launch->problem, "no rows were tapped: %s", error.text);
    tl_launch_begin(launch);
    int status = tl_launch_finish(launch);
    tl_shipping_finish(&self->shipping);
    if (tapped)
        tl_dumps_write(self->taps.dumps, self->taps.count, &launch->uuid);
    return status;
}

static int run(tl_params *params)
{
    tl_error error;
    request self = {tl_option_launch(params, TL_NAME_A_PACKAGE), tl_option_dumps(params)};
    tl_option_shipping(params, &self.shipping);
    tl_option_redirections(params);
    tl_options_end(params);
    int result = prepare(&self, &error);
    int status = result < 0 ? tl_exit_status(result, &error) : execute(&self);
    tl_dumps_close(self.taps.dumps, self.taps.count);
    tl_launch_free(&self.launch);
    return status;
}

const tl_command tl_command_run = {
    "run", "Run a package, with taps", TL_GROUP_RUNNING, &argp, run,
};
