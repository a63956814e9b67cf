#include "collector/cli/following.h"
#include "collector/cli/options/format.h"
#include "collector/render/report_data.h"
#include "collector/render/report_html.h"
#include "collector/render/report_text.h"

typedef struct {
    const char *run;
    bool follow;
    tl_report_bounds bounds;
    tl_listing_style style;
} request;

static const struct argp_option options[] = {
    {"follow", 'f', NULL, 0, "Show tasks and row counts as they change, until the run ends"},
    {"all", 'a', NULL, 0, "Leave out no task, path, value or message, however many there are"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN",
    "Show how a run went: its tasks with their times, row counts, taps, parameters and messages.\v"
    "Example:\n  tapline report last --follow",
    tl_page_format_children};

static int write_report(const request *self, const tl_report *report, const tl_why *why,
                        tl_error *error)
{
    const tl_listing_style *style = &self->style;
    if (style->format == TL_FORMAT_CSV) {
        tl_listing listing;
        tl_listing_open(&listing, style, &tl_report_line_schema, (tl_grid){0});
        listing.begun = self->follow; /* The header came before the changes. */
        return tl_format_finish(&listing, tl_report_lines(report, &listing.sink, error), error);
    }
    tl_buffer text = {0};
    if (style->format == TL_FORMAT_JSON) {
        tl_report_json(report, &text);
    } else if (style->format == TL_FORMAT_HTML) {
        tl_report_html(report, why, &text);
    } else {
        tl_buffer_add(&text, "\n", self->follow && !style->screen.redraws);
        tl_report_draw(report, &style->screen, &text);
    }
    return tl_format_write(style, &text, error);
}

static int command_main(tl_params *params)
{
    request self = {tl_option_word(params, 0, TL_NAME_A_RUN), tl_param_flag(params, "follow"),
                    tl_param_flag(params, "all") ? TL_REPORT_WHOLE : TL_REPORT_BRIEF,
                    tl_option_style(params, true)};
    tl_refuse_if(params, self.follow && self.style.format == TL_FORMAT_HTML,
                 "a page cannot follow a run; leave out --follow");
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_report report = {0};
    tl_why why = {0};
    int result = tl_reader_open(&reading, self.run, &error);
    if (result == 0 && self.follow)
        result = tl_follow_progress(&reading, &self.style, &error);
    if (result == 0)
        result = tl_report_read(&report, reading.store, reading.run, self.bounds, &error);
    if (result == 0 && self.style.format == TL_FORMAT_HTML)
        result = tl_why_read(&why, reading.store, reading.run, &error);
    tl_reader_close(&reading);
    if (result == 0)
        result = write_report(&self, &report, &why, &error);
    tl_why_free(&why);
    tl_report_free(&report);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_report = {"report", "Show a run's tasks, row counts, taps and messages",
                                      TL_GROUP_ASKING, &argp, command_main};
