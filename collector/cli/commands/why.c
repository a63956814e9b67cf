#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/why_text.h"

static const struct argp argp = {NULL, NULL, "RUN",
                                 "Show on one screen what failed in a run or was unusual, the rows "
                                 "that show it, and what to try next.\v"
                                 "Example:\n  tapline why last",
                                 tl_format_children};

static int write_answer(const tl_listing_style *style, const tl_why *why, tl_error *error)
{
    if (style->format == TL_FORMAT_CSV)
        return tl_format_table(style, &why->tables[TL_WHY_VERDICT], (tl_grid){0}, error);
    tl_buffer text = {0};
    if (style->format == TL_FORMAT_JSON)
        tl_why_json(why, &text);
    else
        tl_why_draw(why, &style->screen, &text);
    return tl_format_write(style, &text, error);
}

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, TL_NAME_A_RUN);
    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_why why = {0};
    int result = tl_reader_open(&reading, run, &error);
    if (result == 0)
        result = tl_why_read(&why, reading.store, reading.run, &error);
    tl_reader_close(&reading);
    if (result == 0)
        result = write_answer(&style, &why, &error);
    tl_why_free(&why);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_why = {"why", "Show on one screen why a run failed or was unusual",
                                   TL_GROUP_ASKING, &argp, command_main};
