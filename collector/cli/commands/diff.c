#include "collector/answers/diff/diff.h"
#include "collector/answers/diff/baseline.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/format.h"
#include "collector/render/diff_text.h"
#include "collector/rows/lookup.h"

enum { PATH = 256, FROM, TO, TASK, ROWS };
enum { USUAL_LIMIT = 5, SHOWN_LIMIT_MAX = 1000 };

typedef struct {
    const char *run, *other;
    const char *path, *from, *to, *task;
    char **keys;
    bool all, rows, limited;
    tl_path_name paths[TL_SIDES];
    tl_diff_request diff;
    tl_listing_style style;
    tl_arena arena;
} request;

static const struct argp_option options[] = {
    {"path", PATH, "PATH", 0, "Compare only this path"},
    {"from", FROM, "PATH", 0, "Compare this path of RUN with the one that --to names"},
    {"to", TO, "PATH", 0, "The path after the step"},
    {"task", TASK, "TASK", 0, "The task that the paths are in"},
    {"key", 'k', "A,B", 0,
     "Match rows by these columns, and show those added, removed and changed"},
    {"rows", ROWS, NULL, 0, "With --key, list the cells of every row that differs, and no more"},
    {"limit", 'n', "N", 0, "With --key, give N rows of each kind"},
    {"all", 'a', NULL, 0, "Show every finding, however little it tells"},
    {0},
};

static void check_request(struct argp_state *state, request *self)
{
    bool keyed = self->diff.key_count > 0;
    if (!self->run)
        argp_error(state, TL_NAME_A_RUN);
    if (!self->from != !self->to)
        argp_error(state, "--from and --to go together: the paths before and after a step");
    if (self->from && (self->path || self->other))
        argp_error(state, "--from and --to compare two paths of one run; leave out %s",
                   self->path ? "--path" : "the other run");
    if (keyed && !self->path && !self->from)
        argp_error(state, "--key needs --path, or --from and --to; `tapline paths RUN` lists them");
    if (!keyed && (self->rows || self->limited))
        argp_error(state, "--%s needs --key, to match rows by", self->rows ? "rows" : "limit");
    if (!self->rows && self->diff.limit > SHOWN_LIMIT_MAX)
        argp_error(state, "--limit is at most %d, unless with --rows", SHOWN_LIMIT_MAX);
    if (!self->limited)
        self->diff.limit = self->rows ? UINT64_MAX : USUAL_LIMIT;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    const char **const words[] = {&self->path, &self->from, &self->to, &self->task};
    if (key >= PATH && key <= TASK) {
        *words[key - PATH] = text;
    } else if (key == 'k') {
        tl_option_names(state, "--key", text, &self->arena, &self->keys, &self->diff.key_count);
        self->diff.keys = self->keys;
    } else if (key == 'n') {
        self->diff.limit = (uint64_t)tl_option_count(state, "--limit", text);
        self->limited = true;
    } else if (key == 'a' || key == ROWS) {
        *(key == ROWS ? &self->rows : &self->all) = true;
    } else if (key == ARGP_KEY_ARG && state->arg_num == 1) {
        self->other = text;
    } else if (key == ARGP_KEY_END) {
        check_request(state, self);
    } else {
        return tl_format_parse_rest(key, text, state, &self->style, &self->run);
    }
    return 0;
}

static const struct argp argp = {
    options, parse_option, "RUN [OTHER]",
    "Show what changed since OTHER, by default the last good run before it, the most telling "
    "first. Exits 1 if data, schema or outcome differ.\v"
    "Examples:\n  tapline diff last\n  tapline diff last --path Join --key OrderId\n"
    "  tapline diff last --from Orders --to Join --key OrderId",
    tl_format_children};

static int find_other(request *self, const tl_reading *reading, tl_error *error)
{
    int64_t *other = &self->diff.runs[TL_BEFORE];
    *other = 0;
    int result = self->other ? tl_lookup_run(reading->store, self->other, other, error) : 0;
    return result < 0 ? result : tl_baseline_choose(reading->store, reading->run, other, error);
}

static int find_sides(request *self, const tl_reading *reading, tl_error *error)
{
    const char *names[TL_SIDES] = {self->from ?: self->path, self->to ?: self->path};
    self->diff.runs[TL_BEFORE] = self->diff.runs[TL_AFTER] = reading->run;
    int result = self->from ? 0 : find_other(self, reading, error);
    for (int side = 0; side < TL_SIDES && result == 0 && names[side]; side++) {
        result = tl_lookup_path(reading->store, reading->run, names[side], self->task, &self->arena,
                                &self->paths[side], error);
        self->diff.paths[side] = &self->paths[side];
    }
    return result;
}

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

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_reading reading;
    tl_diff diff = {0};
    int result = tl_reading_open(&reading, self.run, &error);
    if (result == 0)
        result = find_sides(&self, &reading, &error);
    if (result == 0)
        result = read_diff(&self, reading.store, &diff, &error);
    tl_reading_close(&reading);
    bool differs = result == 0 && tl_table_row(&diff.summary, 0)[TL_DIFF_DIFFERS].boolean;
    if (result == 0)
        result = write_diff(&self, &diff, &error);
    tl_diff_free(&diff);
    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error) ?: differs ? TL_EXIT_FAILED : TL_EXIT_DONE;
}

const tl_command tl_command_diff = {"diff", "Show what changed between two runs, or across a step",
                                    TL_GROUP_ASKING, &argp, command_main};
