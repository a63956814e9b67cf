#include "collector/render/export.h"

#include <signal.h>
#include <unistd.h>

#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

typedef struct {
    const char *run, *path, *task, *file;
    int64_t tap, pass;
    bool at_failure;
    char **columns;
    tl_export_options export;
    tl_arena arena;
} request;

enum { WHERE = 256, COLUMNS, OFFSET, AT_FAILURE, TAP, TASK, PASS, FORMAT, EXACT, EXCEL, NULL_TEXT };

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write to FILE, which appears whole or not at all"},
    {NULL, 0, NULL, 0, "Which rows:"},
    {"where", WHERE, "EXPRESSION", 0, "Only those for which this is true"},
    {"columns", COLUMNS, "A,B", 0, "Only these columns, in this order"},
    {"limit", 'n', "N", 0, "At most N of them"},
    {"offset", OFFSET, "N", 0, "Leave out the first N"},
    {"at-failure", AT_FAILURE, NULL, 0, "The last rows of a run that failed, tapped or not"},
    {"tap", TAP, "ID", 0, "This tap's, where the path has several"},
    {"task", TASK, "TASK", 0, "The path in this task: a name, a package path or a GUID"},
    {"pass", PASS, "N", 0, "Only those of the path's Nth pass through its loops, from 1"},
    {NULL, 0, NULL, 0, "In what form:"},
    {"format", FORMAT, "FORMAT", 0, "csv (the default), or json: an object to a line"},
    {"null", NULL_TEXT, "TEXT", 0, "What stands for NULL: nothing, or \\N if there is one column"},
    {"excel", EXCEL, NULL, 0, "With a byte order mark and CRLF"},
    {"exact", EXACT, NULL, 0, "No guard against formulas, and bytes that are not UTF-8 stay raw"},
    {0},
};

static void check_request(struct argp_state *state, const request *self)
{
    const tl_export_options *export = &self->export;
    if (!self->path)
        argp_error(state, "name a run and one of its paths; `tapline paths RUN` lists them");
    if (self->tap && self->at_failure)
        argp_error(state, "--at-failure gives the last rows, which belong to no tap: drop --tap");
    if (export->json && (export->csv.null || export->csv.excel))
        argp_error(state, "--null and --excel are for CSV, not for --format json");
    if (export->csv.null && strpbrk(export->csv.null, ",\"\r\n"))
        argp_error(state, "--null cannot hold a comma, a quote or a line end");
}

static error_t parse_form(int key, const char *text, struct argp_state *state,
                          tl_export_options *export)
{
    static const char *const formats[] = {"json", "csv", "text"};
    switch (key) {
    case FORMAT:
        export->json = tl_option_choice(state, "--format", text, formats, TL_COUNT(formats)) == 0;
        return 0;
    case NULL_TEXT:
        export->csv.null = text;
        return 0;
    case EXCEL:
        export->csv.excel = true;
        return 0;
    case EXACT:
        export->csv.exact = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    tl_export_options *export = &self->export;
    switch (key) {
    case ARGP_KEY_ARG:
        *(self->run ? &self->path : &self->run) = text;
        return state->arg_num < 2 ? 0 : ARGP_ERR_UNKNOWN;
    case ARGP_KEY_END:
        check_request(state, self);
        return 0;
    case 'o':
        self->file = strcmp(text, "-") == 0 ? NULL : text;
        return 0;
    case WHERE:
        export->rows.where = tl_option_condition(state, "--where", export->rows.where, text);
        return 0;
    case COLUMNS:
        tl_option_names(state, "--columns", text, &self->arena, &self->columns,
                        &export->column_count);
        export->columns = self->columns;
        return 0;
    case 'n':
        export->rows.limit = (uint64_t)tl_option_count(state, "--limit", text);
        export->rows.limited = true;
        return 0;
    case OFFSET:
        export->rows.offset = (uint64_t)tl_option_count(state, "--offset", text);
        return 0;
    case AT_FAILURE:
        self->at_failure = true;
        return 0;
    case TAP:
        self->tap = tl_option_id(state, "--tap", text);
        return 0;
    case PASS:
        self->pass = tl_option_id(state, "--pass", text);
        return 0;
    case TASK:
        self->task = text;
        return 0;
    default:
        return parse_form(key, text, state, export);
    }
}

static const struct argp argp = {
    options, parse_option, "RUN PATH",
    "Write the rows that a tap kept on a path, in the order that they passed.\v"
    "Example:\n  tapline export last Capital --where \"Country = 'NO'\" -o norway.csv"};

static int find_source(request *self, const tl_reading *reading, tl_row_source *source,
                       tl_error *error)
{
    *source = (tl_row_source){.run = reading->run, .tap = self->tap};
    int result = tl_lookup_path(reading->store, reading->run, self->path, self->task, &self->arena,
                                &source->path, error);
    if (result == 0 && self->pass)
        result = tl_row_source_choose_pass(source, reading->store, self->pass, error);
    if (result < 0)
        return result;
    return self->at_failure ? tl_row_source_check_last_rows(source, reading->store, error)
                            : tl_row_source_choose_tap(source, reading->store, error);
}

static int write_rows(request *self, tl_store *store, const tl_row_source *source, tl_error *error)
{
    tl_output file = {0};
    tl_output standard = {.fd = STDOUT_FILENO, .path = "the output", .direct = true};
    tl_output *output = self->file ? &file : &standard;
    tl_buffer notes = {0};
    int result = self->file ? tl_output_open(&file, self->file, 0666, error) : 0;
    if (result == 0) {
        self->export.screen = tl_screen_of(output->fd);
        result = tl_export(store, source, &self->export, output, &notes, error);
    }
    if (result == 0)
        result = tl_output_keep(output, error);
    if (result == 0)
        tl_say_lines(tl_buffer_text(&notes));
    tl_output_close(&file);
    tl_buffer_free(&notes);
    return result;
}

static int run(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_reading reading;
    tl_row_source source;
    signal(SIGXFSZ, SIG_IGN); /* so that it says what went wrong */
    int result = tl_reading_open(&reading, self.run, &error);
    if (result == 0)
        result = find_source(&self, &reading, &source, &error);
    if (result == 0)
        result = write_rows(&self, reading.store, &source, &error);
    tl_reading_close(&reading);
    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_export = {
    "export", "Write tapped rows as CSV or JSON", TL_GROUP_ASKING, &argp, run,
};
