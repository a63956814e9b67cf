#include "collector/answers/runs/paths.h"

#include "collector/app/known_paths.h"
#include "collector/cli/options/format.h"
#include "collector/cli/options/launch.h"
#include "collector/render/layouts.h"

static const struct argp_option options[] = {
    {"param", 'p', "NAME=VALUE", 0, "A package's parameter, if its columns depend on one"},
    {"env", 0, "NAME", 0, "The environment that supplies a deployed one's parameters"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN\nPACKAGE",
    "List the paths that can be tapped, with their columns and, for a run, their row counts.\v"
    "Example:\n  tapline paths customers.yaml --param input=customers.csv",
    (const struct argp_child[]){{&tl_format_argp}, {&tl_redirections_argp}, {0}}};

static int read_package(tl_launch *launch, tl_table *table, tl_error *error)
{
    tl_package_paths paths;
    int result = tl_launch_list_paths(launch, &launch->arena, &paths, error);
    if (result < 0)
        return result;
    tl_package_paths_add(&paths, table);
    return table->cells.failed ? tl_fail_memory(error) : 0;
}

static int read_run(const char *run, tl_table *table, tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, run, error);
    if (result == 0)
        result = tl_created_run_read_paths(reading.store, reading.run, table, error);
    if (result == 0) {
        tl_paths_read(reading.store, reading.run, INT64_MAX, table);
        result = tl_table_check(table, reading.store, error);
    }
    if (result == 0 && table->rows == 0)
        tl_say("run %lld in %s has opened no path", (long long)reading.run, reading.home.path);
    tl_reader_close(&reading);
    return result;
}

static int command_main(tl_params *params)
{
    tl_launch launch = tl_option_launch(params, "name a run, or a package's file");
    tl_listing_style style = tl_option_style(params, false);
    tl_option_redirections(params);
    bool is_package = launch.file && tl_names_package_file(launch.file);
    tl_refuse_if(params, (launch.given.size > 0 || launch.environment) && !is_package,
                 "--param and --env are for a package; a run has its parameters already");
    tl_options_end(params);
    tl_error error;
    tl_table table = {&tl_path_schema};
    int result =
        is_package ? read_package(&launch, &table, &error) : read_run(launch.file, &table, &error);
    if (result == 0)
        result = tl_format_table(&style, &table, tl_layout_paths(), &error);
    tl_table_free(&table);

    tl_launch_free(&launch);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_paths = {"paths", "List the paths of a run or a package",
                                     TL_GROUP_TAPPING, &argp, command_main};
