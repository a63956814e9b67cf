#include <inttypes.h>

#include "collector/app/catalog/script_writer.h"
#include "collector/app/created_run.h"
#include "collector/cli/options/launch.h"

typedef struct {
    tl_launch launch;
    char **mask;
    size_t mask_count;
    bool script;
} request;

static const struct argp_option options[] = {
    {"mask", 0, "A,B", 0, "Hide these columns' values on every path"},
    {"script", 0, NULL, 0,
     "Create nothing, and print a T-SQL script that creates, taps and starts the run"},
    {0},
};

static const struct argp argp = {
    options,
    NULL,
    NULL,
    "Check a package and make a run of it that has yet to start, so that taps can be added. "
    "Print the run's id. Paths, connections and commands that are given here serve only the "
    "check, so give them to `start` too.\v"
    "Example:\n"
    "  id=$(tapline create customers.yaml --param input=may.csv)\n"
    "  tapline tap add $id Capital --file capital.csv\n"
    "  tapline start $id",
    (const struct argp_child[]){{&tl_launch_argp}, {&tl_redirections_argp}, {0}},
};

static int save(request *self, tl_error *error)
{
    int result = tl_launch_prepare(&self->launch, false, error);
    if (result == 0 && self->launch.package->is_ssis)
        result = tl_package_check_anywhere(self->launch.package, &self->launch.arguments, error);
    if (result == 0)
        result = tl_launch_mask(&self->launch, self->mask, self->mask_count, error);
    if (result == 0 && (result = tl_created_run_save(&self->launch, false, error)) == 0)
        printf("%" PRId64 "\n", self->launch.id);
    return result;
}

static int create(tl_params *params)
{
    request self = {tl_option_launch(params, TL_NAME_A_PACKAGE),
                    .script = tl_param_flag(params, "script")};
    self.mask = tl_param_columns(params, "mask", &self.mask_count);
    tl_option_redirections(params);
    tl_options_end(params);
    tl_error error;
    int result;
    if (self.script && (self.mask_count || self.launch.options.last_rows))
        result = tl_fail(&error, -EINVAL, "a script has no way to say --mask or --last-rows");
    else
        result = self.script ? tl_script_write(&self.launch, &error) : save(&self, &error);
    tl_launch_free(&self.launch);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_create = {
    "create", "Make a run of a package, to tap and then start", TL_GROUP_RUNNING, &argp, create,
};
