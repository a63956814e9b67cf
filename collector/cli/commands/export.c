#include "collector/render/export.h"

#include <signal.h>
#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

typedef struct {
    const char *run, *path, *task, *file;
    int64_t tap, pass;
    bool at_failure;

    tl_export_options export;
    tl_arena *arena;
} request;

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write to FILE, which appears whole or not at all"},
    {NULL, 0, NULL, 0, "Which rows:"},
    {"where", 0, "EXPRESSION", 0, "Only those for which this is true"},
    {"as", 0, "COLUMN=READING", 0, "For --where, read a column as text, date and so on"},
    {"columns", 0, "A,B", 0, "Only these columns, in this order"},
    {"limit", 'n', "N", 0, "At most N of them"},
    {"offset", 0, "N", 0, "Leave out the first N"},
    {"at-failure", 0, NULL, 0, "The last rows of a run that failed, tapped or not"},
    {"tap", 0, "ID", 0, "This tap's, where the path has several"},
    {"task", 0, "TASK", 0, "The path in this task: a name, a package path or a GUID"},
    {"pass", 0, "N", 0, "Only those of the path's Nth pass through its loops, from 1"},
    {NULL, 0, NULL, 0, "In what form:"},
    {"format", 0, "FORMAT", 0, "csv (the default), or json: an object to a line"},
    {"null", 0, "TEXT", 0, "What stands for NULL: nothing, or \\N if there is one column"},
    {"excel", 0, NULL, 0, "With a byte order mark and CRLF"},
    {"exact", 0, NULL, 0, "No guard against formulas, and bytes that are not UTF-8 stay raw"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN PATH",
    "Write the rows that a tap kept on a path, in the order that they passed.\v"
    "Example:\n  tapline export last Capital --where \"Country = 'NO'\" -o norway.csv"};

static int find_source(request *self, const tl_reader *reading, tl_row_source *source,
                       tl_error *error)
{
    *source = (tl_row_source){.run = reading->run, .tap = self->tap};
    int result = tl_lookup_path(reading->store, reading->run, self->path, self->task, self->arena,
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

static void read_request(tl_params *params, request *self)
{
    static const char *const formats[] = {"csv", "json", "text"};
    tl_export_options *export = &self->export;
    self->arena = &params->arena;
    self->run = tl_option_word(params, 0, TL_NAME_A_PATH);
    self->path = tl_option_word(params, 1, TL_NAME_A_PATH);
    self->task = tl_param_text(params, "task");
    self->tap = tl_tap_choice_read(params, &self->at_failure);
    self->pass = tl_param_id(params, "pass");
    const char *file = tl_param_text(params, "output");
    self->file = file && strcmp(file, "-") != 0 ? file : NULL;
    export->rows = tl_row_query_read(params);
    export->overrides = tl_overrides_read(params);
    export->columns = tl_param_columns(params, "columns", &export->column_count);
    export->csv = tl_csv_style_read(params);
    export->json = tl_param_choice(params, "format", formats, TL_COUNT(formats)) == 1;
    tl_refuse_if(params, export->json && (export->csv.null || export->csv.excel),
                 "--null and --excel are for CSV, not for --format json");
}

static int run(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_row_source source;
    signal(SIGXFSZ, SIG_IGN); /* so that it says what went wrong */
    int result = tl_reader_open(&reading, self.run, &error);
    if (result == 0)
        result = find_source(&self, &reading, &source, &error);
    if (result == 0)
        result = write_rows(&self, reading.store, &source, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_export = {
    "export", "Write tapped rows as CSV or JSON", TL_GROUP_ASKING, &argp, run,
};
