#include "collector/cli/options/format.h"

#include <unistd.h>

#include "collector/cli/command.h"
#include "collector/cli/options.h"

enum { FORMAT = 0x7b00, EXACT };

#define EXACT_OPTION                                                                               \
    {                                                                                              \
        "exact", EXACT, NULL, 0, "CSV with no guard against spreadsheet formulas"                  \
    }

const char *const tl_format_words[] = {[TL_FORMAT_TEXT] = "text",
                                       [TL_FORMAT_JSON] = "json",
                                       [TL_FORMAT_CSV] = "csv",
                                       [TL_FORMAT_HTML] = "html"};

static const struct argp_option options[] = {
    {"format", FORMAT, "FORMAT", 0, "text (the default), json or csv"},
    EXACT_OPTION,
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    tl_listing_style *style = state->input;
    if (key == ARGP_KEY_INIT)
        *style = (tl_listing_style){.screen = tl_screen_of(STDOUT_FILENO), .fd = STDOUT_FILENO};
    else if (key == FORMAT)
        style->format = tl_option_choice(state, "--format", text, tl_format_words, TL_FORMAT_HTML);
    else if (key == EXACT)
        style->csv.exact = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp tl_format_argp = {options, parse_option};

const struct argp_child tl_format_children[] = {{&tl_format_argp}, {0}};

static const struct argp_option page_options[] = {
    {"format", FORMAT, "FORMAT", 0, "text (the default), json, csv, or html for one page"},
    EXACT_OPTION,
    {0},
};

static error_t parse_page_option(int key, char *text, struct argp_state *state)
{
    if (key != FORMAT)
        return parse_option(key, text, state);
    tl_listing_style *style = state->input;
    style->format =
        tl_option_choice(state, "--format", text, tl_format_words, TL_COUNT(tl_format_words));
    return 0;
}

const struct argp_child tl_page_format_children[] = {
    {&(const struct argp){page_options, parse_page_option}}, {0}};

void tl_format_say_guarded(size_t cells)
{
    if (cells > 0)
        tl_say("%zu %s that a spreadsheet would run as a formula got a leading apostrophe; "
               "--exact leaves them as they are",
               cells, cells == 1 ? "cell" : "cells");
}

int tl_format_finish(tl_listing *listing, int result, tl_error *error)
{
    result = tl_listing_close(listing, result, error);
    if (result == 0)
        tl_format_say_guarded(listing->guarded);
    return result;
}

error_t tl_format_parse_rest(int key, const char *text, struct argp_state *state,
                             tl_listing_style *style, const char **word)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = style;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0 && word)
        *word = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

error_t tl_format_parse_only(int key, char *text, struct argp_state *state)
{
    return tl_format_parse_rest(key, text, state, state->input, NULL);
}

int tl_format_write(const tl_listing_style *style, tl_buffer *text, tl_error *error)
{
    int result = tl_listing_write(style, text, error);
    tl_buffer_free(text);
    return result;
}

int tl_format_table(const tl_listing_style *style, const tl_table *table, tl_grid grid,
                    tl_error *error)
{
    tl_listing listing;
    tl_listing_open(&listing, style, table->schema, grid);
    return tl_format_finish(&listing, tl_table_pour(table, &listing.sink, error), error);
}
