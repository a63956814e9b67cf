#include "collector/answers/request/filters.h"
#include "collector/cli/following.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"

typedef struct {
    const char *run;
    bool follow;
    tl_event_feed feed;
    tl_listing_style style;
    tl_reader reading;
    tl_listing listing;
} request;

static const struct argp_option options[] = {
    {"follow", 'f', NULL, 0, "Go on with new events until the run ends"},
    {"level", 0, "LEVEL", 0,
     "This and worse: all (the default), info, warning or error. A line of output counts as what "
     "it calls itself"},
    {"stream", 0, "STREAM", 0, "Only the lines that the job printed on stdout, or on stderr"},
    {"task", 0, "TASK", 0, "Only this task and those in it: a name, package path or GUID"},
    {"grep", 0, "TEXT", 0, "Only messages that hold this text, in any case"},
    {"since", 0, "TIME", 0, "Only events since then: 10m, today, '2026-03-31 18:00'"},
    {"reverse", 'r', NULL, 0, "Newest first"},
    {"limit", 'n', "N", 0, "At most N events"},
    {"after", 0, "ID", 0, "Only events after the one with this event_message_id"},
    {"before", 0, "ID", 0, "Only events before it; with --reverse, the next page"},
    {0},
};

static const struct argp argp = {options, NULL, "RUN",
                                 "Show a run's events, in the order that they happened.\v"
                                 "Example:\n  tapline log last --level warning --follow",
                                 tl_format_children};

static int show_new_events(void *context, tl_error *error)
{
    request *self = context;
    int result = tl_event_feed_read(&self->feed, self->reading.store, &self->listing.sink, error);
    if (result == 0)
        result = tl_listing_flush(&self->listing, error);
    return result < 0 ? result : self->feed.filter.limit == 0;
}

static int say_what_is_missing(const request *self, tl_error *error)
{
    tl_table run = {&tl_run_schema};
    tl_buffer loss = {0};
    int result = tl_run_read(self->reading.store, self->reading.run, &run, error);
    if (result == 0)
        tl_run_explain_loss(tl_table_row(&run, 0), &loss);
    if (loss.size > 0)
        tl_say("%s", tl_buffer_text(&loss));
    tl_buffer_free(&loss);
    tl_table_free(&run);
    return result;
}

static int show_log(request *self, tl_error *error)
{
    tl_store *store = self->reading.store;
    tl_event_filter *filter = &self->feed.filter;
    filter->run = self->reading.run;
    tl_listing_open(&self->listing, &self->style, &tl_event_schema,
                    tl_layout_events(self->style.screen.terminal ? TL_LOG_TIMED : TL_LOG_DATED));
    int result = self->follow ? tl_follow(&self->reading, show_new_events, self, error) : 0;

    /* After following, this only tells of a task that never came. */
    if (self->follow)
        filter->limit = 0;
    if (result == 0)
        result = tl_events_list(store, filter, &self->listing.sink, error);
    result = tl_format_finish(&self->listing, result, error);
    return result < 0 ? result : say_what_is_missing(self, error);
}

static int command_main(tl_params *params)
{
    request self = {tl_option_word(params, 0, TL_NAME_A_RUN),
                    tl_param_flag(params, "follow"),
                    {tl_event_filter_read(params)},
                    tl_option_style(params, false)};
    self.feed.filter.limit = tl_param_count(params, "limit", INT64_MAX);
    tl_refuse_if(params, self.follow && (self.feed.filter.reverse || self.feed.filter.before),
                 "--follow reads onward, so it takes neither --reverse nor --before");
    tl_options_end(params);
    tl_error error;
    int result = tl_reader_open(&self.reading, self.run, &error);
    if (result == 0)
        result = show_log(&self, &error);
    tl_reader_close(&self.reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_log = {"log", "Show a run's events, or follow them", TL_GROUP_ASKING,
                                   &argp, command_main};
