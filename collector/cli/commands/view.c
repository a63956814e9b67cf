#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/answers/runs/state.h"
#include "collector/app/tap_target.h"
#include "collector/cli/options/format.h"
#include "collector/cli/options/taps.h"
#include "collector/cli/view/source.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"
#include "proto/expr/expr.h"

typedef struct {
    const char *run;
    bool at_failure, streaming;
    tl_listing_style style;
    tl_tap_options options;
    tl_view_source view;
} request;

static const struct argp_option options[] = {
    {"pause", 0, NULL, 0, "Hold the job at each batch; off a terminal, until it is written"},
    {"break-when", 0, "EXPRESSION", 0,
     "Hold the job at each row for which this is true; off a terminal, end at the first"},
    {"chart", 0, "KIND", 0, "Begin with a chart: histogram, scatter or column"},
    {"x", 0, "COLUMN", 0, "The chart's column"},
    {"y", 0, "COLUMN", 0, "What a scatter plot has upwards, or a column chart sums"},
    {"as", 0, "COLUMN=READING", 0, "Read a column as text, number, date and so on"},
    {"format", 0, "FORMAT", 0, "Write csv or json, as is done off a terminal"},
    {NULL, 0, NULL, 0, "Of a run that has ended:"},
    {"tap", 0, "ID", 0, "This tap's rows, where the path has several"},
    {"at-failure", 0, NULL, 0, "The last rows, even if there is a tap"},
    {0},
};

static const struct argp_child children[] = {{&tl_tap_options_argp, 0, "Which rows to show:"}, {0}};

static const struct argp argp = {
    options, NULL, "RUN PATH",
    "Watch the rows of a path as they pass, or those that a finished run kept. On a terminal, ? "
    "lists the keys. Off one, the rows are written as they come.\v"
    "Example:\n  tapline view last Capital --break-when 'CustomerAmount < 0'",
    children};

static int check_axis(const char *option, const char *name, const tl_schema *schema,
                      tl_error *error)
{
    if (!name || schema->width == 0 || tl_schema_find(schema, name, error) >= 0)
        return 0;
    tl_error_prefix(error, "%s", option);
    return -ENOENT;
}

static int attach(request *self, tl_error *error)
{
    tl_view_source *view = &self->view;
    tl_reader *reading = &view->reading;
    const Tapline__Tap *tap = view->tap;
    int result = tl_reader_need_collector(reading, error)
                     ?: tl_tap_aim_at_run(&self->options, reading, &view->expected, error)
                     ?: check_axis("--x", view->x, &view->expected, error)
                     ?: check_axis("--y", view->y, &view->expected, error);
    if (result == 0)
        result = tl_viewer_attach(reading->store, reading->run, tap, &view->viewer, error);
    if (result < 0)
        return result;
    view->source.tap = tl_viewer_tap(view->viewer);
    return tl_viewer_keep_alive(view->viewer, error);
}

static const char *option_for_live_rows(const Tapline__Tap *tap)
{
    if (tap->pause || *tap->break_when)
        return tap->pause ? "--pause" : "--break-when";
    if (tap->sample_every || tap->sample_share > 0)
        return "--sample";
    return tap->n_mask ? "--mask" : tap->limited_case ? "--max-rows" : NULL;
}

/* A tap's rows if there is one, and else the last rows. */
static int open_kept_rows(request *self, tl_error *error)
{
    tl_view_source *view = &self->view;
    tl_store *store = view->reading.store;
    tl_row_source *source = &view->source;
    const char *useless = option_for_live_rows(view->tap);
    if (useless)
        return tl_fail(error, -EINVAL,
                       "%s acts on rows as they pass, and these have passed; leave it out to see "
                       "those that were kept",
                       useless);
    view->where = *view->tap->where ? view->tap->where : NULL;
    int result = tl_lookup_path(store, source->run, view->tap->path, view->tap->task, &view->arena,
                                &source->path, error);
    if (result < 0)
        return result;
    if (self->at_failure)
        return tl_row_source_check_last_rows(source, store, error);
    bool untapped = !source->tap && !tl_path_was_tapped(store, source);
    if (!untapped || tl_row_source_check_last_rows(source, store, NULL) < 0)
        return tl_row_source_choose_tap(source, store, error);
    if (self->streaming)
        tl_say("%s had no tap, so these are its last rows", source->path.id_string);
    return 0;
}

static int open_source(request *self, tl_error *error)
{
    tl_view_source *view = &self->view;
    view->tap = &self->options.tap;
    int result = tl_reader_open(&view->reading, self->run, error);
    if (result < 0)
        return result;
    view->source.run = view->reading.run;
    tl_view_source_catch_signals(self->streaming && !view->charting);
    bool live = tl_run_is_live(view->reading.store, view->source.run);
    return live && !view->source.tap && !self->at_failure ? attach(self, error)
                                                          : open_kept_rows(self, error);
}

static void read_request(tl_params *params, request *self)
{
    tl_view_source *view = &self->view;
    Tapline__Tap *tap = &self->options.tap;
    self->options = tl_option_tap(params);
    self->run = tl_option_word(params, 0, TL_NAME_A_PATH);
    tap->path = tl_option_word(params, 1, TL_NAME_A_PATH);
    self->style = tl_option_style(params, false);
    self->streaming =
        tl_param_position(params, "format") || !self->style.screen.redraws || !isatty(STDIN_FILENO);
    view->source.tap = tl_tap_choice_read(params, &self->at_failure);
    view->charting = tl_param_position(params, "chart");
    view->chart = tl_param_choice(params, "chart", tl_chart_words, TL_CHART_KINDS);
    view->overrides = tl_overrides_read(params);
    view->x = tl_param_text(params, "x");
    view->y = tl_param_text(params, "y");
    tl_refuse_if(params, (view->x || view->y) && !view->charting,
                 "--x and --y are a chart's columns: add --chart KIND");
    tl_refuse_if(params, view->y && view->chart == TL_HISTOGRAM,
                 "a histogram has one column: use --x");
    tl_refuse_if(params, view->charting && self->style.format == TL_FORMAT_CSV,
                 "a chart is written as text or json, not as csv");
    tl_refuse_if(params, self->streaming && tap->pause && *tap->break_when,
                 "off a terminal, use --pause or --break-when, but not both");
}

static int command_main(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);

    tl_error error;
    int result = open_source(&self, &error);
    if (result == 0)
        result = self.streaming ? tl_view_source_as_stream(&self.view, &self.style, &error)
                                : tl_view_source_on_screen(&self.view, &error);
    tl_view_source_close(&self.view);
    if (result == 0 && tl_view_source_signal) {
        signal(tl_view_source_signal, SIG_DFL);
        raise(tl_view_source_signal);
    }
    return tl_exit_status(result, &error);
}

const tl_command tl_command_view = {"view", "Watch a path's rows, and hold the job at one",
                                    TL_GROUP_TAPPING, &argp, command_main};
