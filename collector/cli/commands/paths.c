#include "collector/answers/runs/paths.h"

#include "collector/app/known_paths.h"
#include "collector/app/launch.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/format.h"
#include "collector/cli/options/redirections.h"
#include "collector/render/layouts.h"

typedef struct {
    const char *subject;
    tl_buffer given; /* of tl_given */
    const char *environment;
    tl_listing_style style;
    tl_arena arena;
} request;

enum { ENVIRONMENT = 256 };

static const struct argp_option options[] = {
    {"param", 'p', "NAME=VALUE", 0, "A package's parameter, if its columns depend on one"},
    {"env", ENVIRONMENT, "NAME", 0, "The environment that supplies a deployed one's parameters"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == 'p') {
        tl_given given = {text, TL_FROM_TEXT, tl_option_pair(state, "--param", text)};
        tl_buffer_add(&self->given, &given, sizeof given);
    } else if (key == ENVIRONMENT) {
        self->environment = text;
    } else if (key == ARGP_KEY_END) {
        if (!self->subject)
            argp_error(state, "name a run, or a package's file");
        else if ((self->given.size > 0 || self->environment) &&
                 !tl_names_package_file(self->subject))
            argp_error(state,
                       "--param and --env are for a package; a run has its parameters already");
    } else {
        return tl_format_parse_rest(key, text, state, &self->style, &self->subject);
    }
    return 0;
}

static const struct argp argp = {
    options, parse_option, "RUN\nPACKAGE",
    "List the paths that can be tapped, with their columns and, for a run, their row counts.\v"
    "Example:\n  tapline paths customers.yaml --param input=customers.csv",
    (const struct argp_child[]){{&tl_format_argp}, {&tl_redirections_argp}, {0}}};

static int read_package(request *self, tl_table *table, tl_error *error)
{
    tl_launch launch = {
        .file = self->subject, .environment = self->environment, .given = self->given};
    tl_package_paths paths;
    int result = tl_launch_list_paths(&launch, &self->arena, &paths, error);
    if (result == 0)
        tl_package_paths_add(&paths, table);
    tl_launch_free(&launch);
    return result == 0 && table->cells.failed ? tl_fail_memory(error) : result;
}

static int read_run(request *self, tl_table *table, tl_error *error)
{
    tl_reading reading;
    int result = tl_reading_open(&reading, self->subject, error);
    if (result == 0)
        result = tl_created_run_read_paths(reading.store, reading.run, table, error);
    if (result == 0) {
        tl_paths_read(reading.store, reading.run, INT64_MAX, table);
        result = tl_table_check(table, reading.store, error);
    }
    if (result == 0 && table->rows == 0)
        tl_say("run %lld in %s has opened no path", (long long)reading.run, reading.home.path);
    tl_reading_close(&reading);
    return result;
}

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    tl_error error;
    tl_table table = {&tl_path_schema};
    int result =
        (tl_names_package_file(self.subject) ? read_package : read_run)(&self, &table, &error);
    if (result == 0)
        result = tl_format_table(&self.style, &table, tl_layout_paths(), &error);
    tl_table_free(&table);

    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_paths = {"paths", "List the paths of a run or a package",
                                     TL_GROUP_TAPPING, &argp, command_main};
