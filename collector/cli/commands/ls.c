#include "collector/answers/runs/runs.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/fleet.h"
#include "collector/render/layouts.h"
#include "collector/rows/lookup.h"

enum { SCREENFUL = 50, MOST_PARAMETERS = 32 };

typedef struct {
    const char *package, *fleet;
    tl_run_filter filter;
    bool limited;
    tl_run_parameter parameters[MOST_PARAMETERS];
    tl_listing_style style;
} request;

enum { STATUS = 256, SINCE, BEFORE };

static const struct argp_option options[] = {
    {"status", STATUS, "STATUS", 0, "created, running, succeeded, failed, canceled or crashed"},
    {"param", 'p', "NAME=VALUE", 0, "Only runs that had this parameter; can be repeated"},
    {"since", SINCE, "TIME", 0, "Only runs that began since then: 2h, yesterday, 2026-03-31"},
    {"before", BEFORE, "ID", 0, "Only runs older than this one, to page through them"},
    {"limit", 'n', "N", 0, "At most N runs. By default text has 50, and JSON and CSV have all"},
    {"all", 'a', NULL, 0, "However many there are"},
    TL_FLEET_OPTION,
    {0},
};

static void add_parameter(request *self, char *text, struct argp_state *state)
{
    const char *value = tl_option_pair(state, "--param", text);
    if (self->filter.parameter_count < MOST_PARAMETERS)
        self->parameters[self->filter.parameter_count++] = (tl_run_parameter){text, value};
    else
        argp_error(state, "--param can be given %d times at most", MOST_PARAMETERS);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    switch (key) {
    case STATUS:
        self->filter.status =
            tl_option_choice(state, "--status", text, tl_status_words, TL_COUNT(tl_status_words));
        return 0;
    case 'p':
        add_parameter(self, text, state);
        return 0;
    case SINCE:
        self->filter.since = tl_option_time(state, "--since", text);
        return 0;
    case BEFORE:
        self->filter.before = tl_option_id(state, "--before", text);
        return 0;
    case 'n':
    case 'a':
        self->filter.limit = tl_option_limit(state, text);
        self->limited = true;
        return 0;
    default:
        return tl_fleet_parse_rest(key, text, state, &self->style, &self->package, &self->fleet);
    }
}

static const struct argp argp = {options, parse_option, "[PACKAGE]",
                                 "List runs, newest first.\v"
                                 "Example:\n  tapline ls nightly --status failed --since 7d",
                                 tl_format_children};

static int list_runs(request *self, tl_reading *reading, tl_error *error)
{
    tl_arena arena = {0};
    tl_listing listing;
    tl_listing_open(&listing, &self->style, &tl_run_schema, tl_layout_runs());
    bool more = false;
    int result = tl_reading_open(reading, NULL, error);
    if (result == 0 && self->package)
        result =
            tl_lookup_package(reading->store, self->package, &arena, &self->filter.package, error);
    if (result == 0)
        result = tl_runs_list(reading->store, &self->filter, &listing.sink, &more, error);

    /* Finding nothing is an answer, and no failure. */
    if (result == -ENOENT)
        tl_say("%s", error->text);
    else if (result == 0 && listing.rows == 0 && !more)
        tl_say("there are no such runs in %s", reading->home.path);
    result = tl_format_finish(&listing, result == -ENOENT ? 0 : result, error);
    if (result == 0 && more && !self->limited)
        tl_say("these are the newest %d runs; --all or --limit shows more", SCREENFUL);
    tl_arena_free(&arena);
    return result;
}

static int ask_fleet(request *self)
{
    tl_error error;
    tl_fleet_answer answer = {0};
    self->filter.package = self->package;
    int result = self->filter.before || self->filter.parameter_count
                     ? tl_fail(&error, -EINVAL, "--param and --before do not go with --fleet")
                     : tl_fleet_runs(self->fleet, &self->filter, &answer, &error);
    return tl_fleet_show(&answer, &self->style, self->limited, result, &error);
}

static int command_main(int argc, char **argv)
{
    request self = {.filter.parameters = self.parameters};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    if (!self.limited)
        self.filter.limit = self.style.format == TL_FORMAT_TEXT ? SCREENFUL : INT64_MAX;
    if (self.fleet)
        return ask_fleet(&self);

    tl_error error;
    tl_reading reading;
    int result = list_runs(&self, &reading, &error);
    tl_reading_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_ls = {"ls", "List runs, newest first", TL_GROUP_ASKING, &argp,
                                  command_main};
