#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"
#include "collector/rows/lookup.h"

enum { SCREENFUL = 50 };

typedef struct {
    const char *package, *fleet;
    tl_run_filter filter;
    bool limited;

    tl_listing_style style;
} request;

static const struct argp_option options[] = {
    {"status", 0, "STATUS", 0,
     "created, running, succeeded, failed, canceled or crashed. `failed` includes a run that "
     "succeeded with a failed task or stage, or an error event"},
    {"trouble", 0, NULL, 0,
     "Only runs that failed, crashed, had a failed task or stage or an error event, were unusual, "
     "or are marked bad"},
    {"param", 'p', "NAME=VALUE", 0, "Only runs that had this parameter; can be repeated"},
    {"since", 0, "TIME", 0, "Only runs that began since then: 2h, yesterday, 2026-03-31"},
    {"before", 0, "ID", 0, "Only runs older than this one, to page through them"},
    {"limit", 'n', "N", 0, "At most N runs. By default text has 50, and JSON and CSV have all"},
    {"all", 'a', NULL, 0, "However many there are"},
    TL_FLEET_OPTION,
    {0},
};

static const struct argp argp = {options, NULL, "[PACKAGE]",
                                 "List runs, newest first.\v"
                                 "Example:\n  tapline ls nightly --trouble --since 7d",
                                 tl_format_children};

static int list_runs(request *self, tl_reader *reading, tl_error *error)
{
    tl_arena arena = {0};
    tl_listing listing;
    tl_listing_open(&listing, &self->style, &tl_run_schema, tl_layout_runs());
    bool more = false;
    int result = tl_reader_open(reading, NULL, error);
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
    int result =
        self->filter.before || self->filter.parameter_count || self->filter.trouble
            ? tl_fail(&error, -EINVAL, "--param, --before and --trouble do not go with --fleet")
            : tl_fleet_runs(self->fleet, &self->filter, &answer, &error);
    return tl_fleet_show(&answer, &self->style, self->limited, result, &error);
}

static int command_main(tl_params *params)
{
    request self = {tl_option_word(params, 0, NULL), tl_param_text(params, "fleet"),
                    tl_run_filter_read(params), .style = tl_option_style(params, false)};
    self.filter.limit = tl_option_limit(
        params, self.style.format == TL_FORMAT_TEXT ? SCREENFUL : INT64_MAX, &self.limited);
    tl_options_end(params);

    if (self.fleet)
        return ask_fleet(&self);

    tl_error error;
    tl_reader reading;
    int result = list_runs(&self, &reading, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_ls = {"ls", "List runs, newest first", TL_GROUP_ASKING, &argp,
                                  command_main};
