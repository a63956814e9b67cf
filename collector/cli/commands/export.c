#include <signal.h>
#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/cli/options/rows.h"
#include "collector/render/original.h"

typedef struct {
    tl_row_options rows;
    const char *file;
    bool original;
    tl_export_options export;
} request;

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0,
     "Write to FILE, which appears whole or not at all. It may end in .csv, .tsv or .jsonl, and "
     "then in .gz or .zst"},
    {NULL, 0, NULL, 0, "Which rows:", 1},
    {"where", 0, "EXPRESSION", 0, "Only those for which this is true"},
    {"as", 0, "COLUMN=READING", 0, "For --where, read a column as text, date and so on"},
    {"columns", 0, "A,B", 0, "Only these columns, in this order"},
    {"limit", 'n', "N", 0, "At most N of them"},
    {"offset", 0, "N", 0, "Leave out the first N"},
    {NULL, 0, NULL, 0, "In what form:", 3},
    {"original", 0, NULL, 0,
     "As the probe met them, with no guard against formulas; with no tap, the last rows"},
    {"format", 0, "FORMAT", 0,
     "csv, tsv, or json: an object to a line. It overrides the ending of FILE"},
    {"null", 0, "TEXT", 0, "What stands for NULL: nothing, or \\N if there is one column"},
    {"excel", 0, NULL, 0, "With a byte order mark and CRLF"},
    {"exact", 0, NULL, 0, "No guard against formulas, and bytes that are not UTF-8 stay raw"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN PATH",
    "Write the rows that a tap kept on a path, in the order that they passed.\v"
    "Example:\n  tapline export last Capital --where \"Country = 'NO'\" -o norway.csv",
    (const struct argp_child[]){{&tl_row_options_argp, 0, NULL, 1}, {0}}};

static int write_rows(request *self, tl_store *store, const tl_row_source *source, tl_error *error)
{
    tl_output file = {0};
    tl_output standard = {.fd = STDOUT_FILENO, .path = "the output", .direct = true};
    tl_output *output = self->file ? &file : &standard;
    tl_buffer notes = {0};
    int result = self->file ? tl_output_open(&file, self->file, 0666, error) : 0;
    if (result == 0) {
        self->export.screen = tl_screen_of(output->fd);
        result = self->original ? tl_export_original(store, source, &self->export, !self->file,
                                                     output, &notes, error)
                                : tl_export(store, source, &self->export, output, &notes, error);
    }
    if (result == 0)
        result = tl_output_keep(output, error);
    if (result == 0)
        tl_say_lines(tl_buffer_text(&notes));
    tl_output_close(&file);
    tl_buffer_free(&notes);
    return result;
}

static void read_format(tl_params *params, request *self)
{
    static const char *const formats[] = {
        "text", [TL_FILE_CSV] = "csv", [TL_FILE_TSV] = "tsv", [TL_FILE_JSON] = "json"};
    tl_export_options *export = &self->export;
    tl_file_type type = tl_file_type_of(self->file);
    bool chosen = tl_param_position(params, "format");
    if (chosen)
        type.format = tl_param_choice(params, "format", formats, TL_COUNT(formats));
    export->csv = tl_csv_style_read(params);
    tl_export_as(export, type);
    bool styled = export->csv.null || export->csv.excel;
    self->original = self->rows.choice.or_last_rows = tl_param_flag(params, "original");
    tl_refuse_if(params, self->original && (chosen || styled || export->columns),
                 "--original does not go with --format, --null, --excel or --columns");
    tl_refuse_if(params, export->json && styled,
                 "--null and --excel are for CSV, not for --format json");
}

static void read_request(tl_params *params, request *self)
{
    tl_export_options *export = &self->export;
    self->rows = tl_option_rows(params);
    const char *file = tl_param_text(params, "output");
    self->file = file && strcmp(file, "-") != 0 ? file : NULL;
    export->rows = tl_row_query_read(params);
    export->overrides = tl_overrides_read(params);
    export->columns = tl_param_columns(params, "columns", &export->column_count);
    read_format(params, self);
}

static int run(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);

    tl_error error;
    tl_reader reading = {0};
    tl_row_source source;
    signal(SIGXFSZ, SIG_IGN); /* so that it says what went wrong */
    int result = tl_file_type_check(self.file, self.rows.run, self.rows.choice.path, &error);
    if (result == 0)
        result = tl_row_options_open(&self.rows, &reading, &source, &error);
    if (result == 0)
        result = write_rows(&self, reading.store, &source, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_export = {
    "export", "Write tapped rows as CSV or JSON", TL_GROUP_ASKING, &argp, run,
};
