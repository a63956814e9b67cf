#include <unistd.h>

#include "collector/answers/runs/state.h"
#include "collector/app/tap_target.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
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

enum { PAUSE = 256, BREAK_WHEN, CHART, X, Y, FORMAT, TAP, AT_FAILURE };

static const struct argp_option options[] = {
    {"pause", PAUSE, NULL, 0, "Hold the job at each batch; off a terminal, until it is written"},
    {"break-when", BREAK_WHEN, "EXPRESSION", 0,
     "Hold the job at each row for which this is true; off a terminal, end at the first"},
    {"chart", CHART, "KIND", 0, "Begin with a chart: histogram, scatter or column"},
    {"x", X, "COLUMN", 0, "The chart's column"},
    {"y", Y, "COLUMN", 0, "What a scatter plot has upwards, or a column chart sums"},
    {"format", FORMAT, "FORMAT", 0, "Write csv or json, as is done off a terminal"},
    {NULL, 0, NULL, 0, "Of a run that has ended:"},
    {"tap", TAP, "ID", 0, "This tap's rows, where the path has several"},
    {"at-failure", AT_FAILURE, NULL, 0, "The last rows, even if there is a tap"},
    {0},
};

static void check_request(struct argp_state *state, request *self)
{
    const Tapline__Tap *tap = &self->options.tap;
    const tl_view_source *view = &self->view;
    self->streaming |= !self->style.screen.redraws || !isatty(STDIN_FILENO);
    if (!*tap->path)
        argp_error(state, "name a run and one of its paths; `tapline paths RUN` lists them");
    if ((view->x || view->y) && !view->charting)
        argp_error(state, "--x and --y are a chart's columns: add --chart KIND");
    if (view->y && view->chart == TL_HISTOGRAM)
        argp_error(state, "a histogram has one column: use --x");
    if (view->charting && self->style.format == TL_FORMAT_CSV)
        argp_error(state, "a chart is written as text or json, not as csv");
    if (view->source.tap && self->at_failure)
        argp_error(state, "--at-failure gives the last rows, which belong to no tap: drop --tap");
    if (self->streaming && tap->pause && *tap->break_when)
        argp_error(state, "off a terminal, use --pause or --break-when, but not both");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    tl_view_source *view = &self->view;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &self->options;
    } else if (key == ARGP_KEY_ARG && state->arg_num == 0) {
        self->run = text;
    } else if (key == ARGP_KEY_ARG && state->arg_num == 1) {
        self->options.tap.path = text;
    } else if (key == ARGP_KEY_END) {
        check_request(state, self);
    } else if (key == PAUSE) {
        self->options.tap.pause = true;
    } else if (key == BREAK_WHEN) {
        Tapline__Tap *tap = &self->options.tap;
        tap->break_when = tl_tap_option_condition(state, "--break-when", tap->break_when, text);
    } else if (key == CHART) {
        view->charting = true;
        view->chart = tl_option_choice(state, "--chart", text, tl_chart_words, TL_CHART_KINDS);
    } else if (key == X || key == Y) {
        *(key == X ? &view->x : &view->y) = text;
    } else if (key == FORMAT) {
        self->streaming = true;
        self->style.format =
            tl_option_choice(state, "--format", text, tl_format_words, TL_FORMAT_HTML);
    } else if (key == TAP) {
        view->source.tap = tl_option_id(state, "--tap", text);
    } else if (key == AT_FAILURE) {
        self->at_failure = true;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&tl_tap_options_argp, 0, "Which rows to show:"}, {0}};

static const struct argp argp = {
    options, parse_option, "RUN PATH",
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
    tl_reading *reading = &view->reading;
    const Tapline__Tap *tap = view->tap;
    int result = tl_reading_need_collector(reading, error)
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
    int result = tl_reading_open(&view->reading, self->run, error);
    if (result < 0)
        return result;
    view->source.run = view->reading.run;
    tl_view_source_catch_signals(self->streaming && !view->charting);
    bool live = tl_run_is_live(view->reading.store, view->source.run);
    return live && !view->source.tap && !self->at_failure ? attach(self, error)
                                                          : open_kept_rows(self, error);
}

static int command_main(int argc, char **argv)
{
    request self = {.style = {.screen = tl_screen_of(STDOUT_FILENO), .fd = STDOUT_FILENO}};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    self.style.csv.exact = self.options.tap.exact;

    tl_error error;
    int result = open_source(&self, &error);
    if (result == 0)
        result = self.streaming ? tl_view_source_as_stream(&self.view, &self.style, &error)
                                : tl_view_source_on_screen(&self.view, &error);
    tl_view_source_close(&self.view);
    tl_tap_options_free(&self.options);
    if (result == 0 && tl_view_source_signal) {
        signal(tl_view_source_signal, SIG_DFL);
        raise(tl_view_source_signal);
    }
    return tl_exit_status(result, &error);
}

const tl_command tl_command_view = {"view", "Watch a path's rows, and hold the job at one",
                                    TL_GROUP_TAPPING, &argp, command_main};
