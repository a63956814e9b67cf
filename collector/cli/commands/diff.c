#include "collector/answers/diff/diff.h"
#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/diff_text.h"

enum { USUAL_LIMIT = 5, SHOWN_LIMIT_MAX = 1000 };

typedef struct {
    const char *run;
    bool all, rows;
    tl_diff_choice choice;
    tl_diff_request diff;
    tl_listing_style style;

} request;

static const struct argp_option options[] = {
    {"path", 0, "PATH", 0, "Compare only this path"},
    {"from", 0, "PATH", 0, "Compare this path of RUN with the one that --to names"},
    {"to", 0, "PATH", 0, "The path after the step"},
    {"task", 0, "TASK", 0, "The task that the paths are in"},
    {"key", 'k', "A,B", 0,
     "Match rows by these columns, and show those added, removed and changed"},
    {"rows", 0, NULL, 0, "With --key, list the cells of every row that differs, and no more"},
    {"limit", 'n', "N", 0, "With --key, give N rows of each kind"},
    {"as", 0, "COLUMN=READING", 0, "Read a column as text, number, date and so on"},
    {"all", 'a', NULL, 0, "Show every finding, however little it tells"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN [OTHER]",
    "Show what changed since OTHER, by default the last good run before it, the most telling "
    "first. Exits 1 if data, schema or outcome differ.\v"
    "Examples:\n  tapline diff last\n  tapline diff last --path Join --key OrderId\n"
    "  tapline diff last --from Orders --to Join --key OrderId",
    tl_format_children};

static int write_diff(const request *self, const tl_diff *diff, tl_error *error)
{
    const tl_listing_style *style = &self->style;
    if (self->rows || style->format == TL_FORMAT_CSV) {
        const tl_table *notes = &diff->sections[TL_DIFF_NOTES];
        for (size_t i = 0; i < notes->rows; i++)
            tl_say("%s", tl_table_row(notes, i)->text.data);
        return self->rows
                   ? 0
                   : tl_format_table(style, &diff->sections[TL_DIFF_FINDINGS], (tl_grid){0}, error);
    }
    tl_buffer text = {0};
    if (style->format == TL_FORMAT_JSON)
        tl_diff_json(diff, &text);
    else
        tl_diff_draw(diff, self->all, (tl_page){&style->screen, &text});
    return tl_format_write(style, &text, error);
}

static int read_diff(request *self, tl_store *store, tl_diff *diff, tl_error *error)
{
    if (!self->rows)
        return tl_diff_read(diff, store, &self->diff, error);
    tl_listing listing;
    tl_listing_open(&listing, &self->style, &tl_cell_schema, tl_layout_cells());
    tl_diff_request listed = self->diff;
    listed.cells = &listing.sink;
    return tl_format_finish(&listing, tl_diff_read(diff, store, &listed, error), error);
}

static void read_request(tl_params *params, request *self)
{
    self->run = tl_option_word(params, 0, TL_NAME_A_RUN);
    self->choice = tl_diff_choice_read(params, tl_option_word(params, 1, NULL), &self->diff);
    self->style = tl_option_style(params, false);
    self->all = tl_param_flag(params, "all");
    self->rows = tl_param_flag(params, "rows");
    self->diff.limit =
        (uint64_t)tl_param_count(params, "limit", self->rows ? INT64_MAX : USUAL_LIMIT);
    tl_refuse_if(params,
                 !self->diff.key_count && (self->rows || tl_param_position(params, "limit")),
                 "--%s needs --key, to match rows by", self->rows ? "rows" : "limit");
    tl_refuse_if(params, !self->rows && self->diff.limit > SHOWN_LIMIT_MAX,
                 "--limit is at most %d, unless with --rows", SHOWN_LIMIT_MAX);
}

static int command_main(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_diff diff = {0};
    int result = tl_reader_open(&reading, self.run, &error);
    if (result == 0)
        result = tl_diff_choice_find(&self.choice, reading.store, reading.run, &params->arena,
                                     &self.diff, &error);
    if (result == 0)
        result = read_diff(&self, reading.store, &diff, &error);
    tl_reader_close(&reading);
    bool differs = result == 0 && tl_table_row(&diff.summary, 0)[TL_DIFF_DIFFERS].boolean;
    if (result == 0)
        result = write_diff(&self, &diff, &error);
    tl_diff_free(&diff);
    return tl_exit_status(result, &error) ?: differs ? TL_EXIT_FAILED : TL_EXIT_DONE;
}

const tl_command tl_command_diff = {"diff", "Show what changed between two runs, or across a step",
                                    TL_GROUP_ASKING, &argp, command_main};
