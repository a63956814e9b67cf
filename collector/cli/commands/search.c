#include "collector/answers/log/search.h"

#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"
#include "collector/rows/lookup.h"

enum { SCREENFUL = 50 };

typedef struct {
    const char *text, *package, *run, *fleet;
    tl_search_filter filter;
    bool limited;
    tl_listing_style style;
} request;

static const struct argp_option options[] = {
    {"package", 0, "PACKAGE", 0, "Only in this package's runs"},
    {"run", 0, "RUN", 0, "Only in this run"},
    {"level", 0, "LEVEL", 0,
     "This and worse: all (the default), info, warning or error. A line of output counts as what "
     "it calls itself"},
    {"stream", 0, "STREAM", 0, "Only the lines that the job printed on stdout, or on stderr"},
    {"since", 0, "TIME", 0, "Only since then: 2h, yesterday, 2026-03-31"},
    {"until", 0, "TIME", 0, "Only before then"},
    {"limit", 'n', "N", 0, "At most N matches. By default a terminal gets 50, and a pipe all"},
    {"all", 'a', NULL, 0, "However many there are"},
    TL_FLEET_OPTION,
    {0},
};

static const struct argp argp = {
    options, NULL, "TEXT",
    "Find a text, in any case, in the messages and parameters of all runs, newest first.\v"
    "Example:\n  tapline search 'connection reset' --package nightly --since 30d",
    tl_format_children};

static int show_matches(request *self, tl_reader *reading, tl_error *error)
{
    tl_listing listing;
    tl_listing_open(&listing, &self->style, &tl_hit_schema,
                    tl_layout_hits(self->style.screen.terminal));
    bool more = false;
    int result =
        reading->store ? tl_search(reading->store, &self->filter, &listing.sink, &more, error) : 0;
    bool none = listing.rows == 0 && !more;
    result = tl_format_finish(&listing, result, error);
    if (result == 0 && none)
        tl_say("no message or parameter in %s matches", reading->home.path);
    if (result == 0 && more && !self->limited)
        tl_say("these are the newest %d matches; --all or --limit shows more", SCREENFUL);
    return result;
}

static int ask_fleet(request *self)
{
    tl_error error;
    tl_fleet_answer answer = {0};

    int result = tl_fleet_search(self->fleet, &self->filter, self->run, &answer, &error);
    return tl_fleet_show(&answer, &self->style, self->limited, result, &error);
}

static int command_main(tl_params *params)
{
    request self = {
        tl_option_word(params, 0, "give the text to look for, in quotes if it has several words"),
        tl_param_text(params, "package"),
        tl_param_text(params, "run"),
        tl_param_text(params, "fleet"),
        tl_search_filter_read(params),
        .style = tl_option_style(params, false)};
    bool on_screen = self.style.format == TL_FORMAT_TEXT && self.style.screen.terminal;
    self.filter.limit = tl_option_limit(params, on_screen ? SCREENFUL : INT64_MAX, &self.limited);
    tl_options_end(params);

    self.filter.text = tl_span_of(self.text);
    if (self.fleet)
        return ask_fleet(&self);

    tl_error error;

    tl_reader reading;
    int result = tl_reader_open(&reading, self.run, &error);
    if (result == 0 && self.package)
        result = tl_lookup_package(reading.store, self.package, &params->arena,
                                   &self.filter.package, &error);
    self.filter.run = reading.run;
    if (result == 0 || (result == -ENOENT && !self.run && !self.package))
        result = show_matches(&self, &reading, &error);
    tl_reader_close(&reading);

    return tl_exit_status(result, &error);
}

const tl_command tl_command_search = {"search",
                                      "Find a text in the messages and parameters of all runs",
                                      TL_GROUP_ASKING, &argp, command_main};
