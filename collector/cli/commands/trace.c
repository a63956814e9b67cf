#include "collector/answers/trace/trace.h"
#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/trace_text.h"

static const struct argp_option options[] = {
    {"pass", 0, "N", 0, "On a path in a loop, look only in its Nth pass, from 1"},
    {"as", 0, "COLUMN=READING", 0, "Read a column as text, number, date and so on"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN COLUMN=VALUE",
    "Follow the rows with a key through a run's paths: where they were seen, what changed, and "
    "where they vanished or multiplied.\v"
    "Example:\n  tapline run orders.yaml --tap '*'\n  tapline trace last OrderId=1042",
    tl_format_children};

static int write_trace(const tl_listing_style *style, const tl_trace *trace, tl_error *error)
{
    if (style->format == TL_FORMAT_CSV)
        return tl_format_table(style, &trace->steps, (tl_grid){0}, error);
    tl_buffer text = {0};
    if (style->format == TL_FORMAT_JSON)
        tl_trace_json(trace, &text);
    else
        tl_trace_draw(trace, (tl_page){&style->screen, &text});
    return tl_format_write(style, &text, error);
}

static int command_main(tl_params *params)
{
    const char *missing = "name a run and a key, as in `tapline trace last OrderId=1042`";
    const char *run = tl_option_word(params, 0, missing);
    tl_param key = tl_parse_pair(params, "the key", tl_option_word(params, 1, missing) ?: "");
    tl_trace_request request = {.column = key.name, .value = key.value};
    request.pass = tl_param_id(params, "pass");
    request.overrides = tl_overrides_read(params);
    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_trace trace = {0};
    int result = tl_reader_open(&reading, run, &error);
    if (result == 0) {
        request.run = reading.run;
        result = tl_trace_read(&trace, reading.store, &request, &error);
    }
    tl_reader_close(&reading);
    if (result == 0)
        result = write_trace(&style, &trace, &error);
    tl_trace_free(&trace);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_trace = {"trace", "Follow a key through a run's paths", TL_GROUP_ASKING,
                                     &argp, command_main};
