#include "collector/cli/options/format.h"

#include <unistd.h>

#include "collector/render/export.h"

#define EXACT_OPTION                                                                               \
    {                                                                                              \
        "exact", 0, NULL, 0, "CSV with no guard against spreadsheet formulas"                      \
    }

const char *const tl_format_words[] = {[TL_FORMAT_TEXT] = "text",
                                       [TL_FORMAT_JSON] = "json",
                                       [TL_FORMAT_CSV] = "csv",
                                       [TL_FORMAT_HTML] = "html"};

static const struct argp_option options[] = {
    {"format", 0, "FORMAT", 0, "text (the default), json or csv"},
    EXACT_OPTION,
    {0},
};

const struct argp tl_format_argp = {options};

const struct argp_child tl_format_children[] = {{&tl_format_argp}, {0}};

static const struct argp_option page_options[] = {
    {"format", 0, "FORMAT", 0, "text (the default), json, csv, or html for one page"},
    EXACT_OPTION,
    {0},
};

const struct argp_child tl_page_format_children[] = {{&(const struct argp){page_options}}, {0}};

tl_listing_style tl_option_style(tl_params *params, bool html)
{
    return (tl_listing_style){
        .format = tl_param_choice(params, "format", tl_format_words, TL_FORMAT_HTML + html),
        .csv.exact = tl_param_flag(params, "exact"),
        .screen = tl_screen_of(STDOUT_FILENO),
        .fd = STDOUT_FILENO,
    };
}

void tl_format_say_guarded(size_t cells)
{
    tl_buffer note = {0};
    tl_export_note_guarded(cells, &note);
    tl_say_lines(tl_buffer_text(&note));
    tl_buffer_free(&note);
}

int tl_format_finish(tl_listing *listing, int result, tl_error *error)
{
    result = tl_listing_close(listing, result, error);
    if (result == 0)
        tl_format_say_guarded(listing->guarded);
    return result;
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

int tl_fleet_show(tl_fleet_answer *answer, const tl_listing_style *style, bool limited, int result,
                  tl_error *error)
{
    result = result ?: tl_format_table(style, &answer->table, answer->grid, error);
    if (result == 0 && answer->more && !limited)
        tl_say("these are the newest %zu; --all or --limit shows more", answer->table.rows);
    else if (result == 0 && !answer->more && answer->table.rows == 0)
        tl_say("nothing in the fleet matches");
    tl_fleet_answer_free(answer);
    return tl_exit_status(result, error);
}
