#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec.h"
#include "agent/wrap/probe.h"
#include "collector/app/dumps.h"
#include "collector/cli/options/taps.h"
#include "proto/base/hash.h"
#include "proto/csv/decoder.h"
#include "proto/csv/syntax.h"
#include "proto/wire/path_match.h"
#include "proto/wire/wire.h"

typedef struct {
    tl_probe_options probe;
    tl_tap_options tap_options;
    tl_dump dump;
    bool tapped;
    size_t widths[TL_COLUMNS_MAX];
} request;

static const struct argp_option options[] = {
    {"tap", 0, "FILE", OPTION_ARG_OPTIONAL, "Keep the rows, and write them to FILE as CSV"},
    {"from", 0, "A,B", 0, "The paths that feed this one, where no pipeline shows it"},
    {"last-rows", 0, "N", 0, "Keep the last N rows in case of a failure (20)"},
    {NULL, 0, NULL, 0, "What the input is, where the probe should not find out for itself:", 1},
    {"input", 0, "KIND", 0, "csv, tsv, dump, jsonl or lines"},
    {"separator", 0, "CHARACTER", 0, "Between a table's fields"},
    {"widths", 0, "N,N...", 0, "The table's columns have these fixed widths"},
    {"header", 0, NULL, 0, "The table has a header"},
    {"no-header", 0, NULL, 0, "It has none: its columns are `Column 0`, `Column 1`..."},
    {"skip-lines", 0, "N", 0, "The number of lines above the table"},
    {"keep-empty-rows", 0, NULL, 0, "A row of nothing but separators is a row of NULLs"},
    {"encoding", 0, "NAME", 0, "One that `iconv -l` lists; by default UTF-8"},
    {0},
};

static char read_separator(tl_params *params, const char *text)
{
    if (!text)
        return 0;
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        return '\t';
    tl_refuse_if(params,
                 strlen(text) != 1 || *text == '"' || tl_csv_is_break(*text) ||
                     (uint8_t)*text >= 0x80,
                 "--separator takes `tab` or one ASCII character that is no quote or line "
                 "break, not '%s'",
                 text);
    return *text;
}

static const char *read_encoding(tl_params *params, const char *text)
{
    if (!text)
        return NULL;
    tl_csv_decoder decoder = {text};
    tl_buffer nothing = {0};
    tl_error error;
    int result = tl_csv_decode(&decoder, tl_span_of(""), &nothing, &error);
    tl_csv_decoder_free(&decoder);
    tl_buffer_free(&nothing);
    tl_refuse_if(params, result < 0, "--encoding: %s", error.text);
    return text;
}

static void read_widths(tl_params *params, request *self, char *text)
{
    tl_probe_options *probe = &self->probe;
    probe->widths = text ? self->widths : NULL;
    while (text && probe->width_count < TL_COUNT(self->widths))
        self->widths[probe->width_count++] =
            (size_t)tl_parse_number(params, "each of --widths", strsep(&text, ","), 1, INT64_MAX);
    tl_refuse_if(params, text, "--widths takes at most %zu columns", TL_COUNT(self->widths));
}

static void check_options(tl_params *params, const request *self)
{
    const tl_probe_options *probe = &self->probe;
    const tl_csv_options *csv = &probe->csv;
    char **others = tl_option_words(params, 1, &(size_t){0});
    tl_refuse_if(
        params, others,
        "'%s' is a second name; a probe reads stdin, and a dump is asked for with --tap=FILE",
        *others);
    tl_refuse_if(params,
                 !probe->path.name || !*probe->path.name ||
                     strcmp(probe->path.name, TL_EVERY_PATH) == 0,
                 "give the probe a name, such as `raw`");
    if (!self->tapped)
        tl_option_no_tap(params, "--tap");
    tl_refuse_if(params, csv->header && csv->no_header,
                 "give only one of --header and --no-header");
    tl_refuse_if(params, probe->widths && (probe->input || csv->separator),
                 "--widths does not go with --input or --separator");
    tl_refuse_if(params, probe->input == TL_INPUT_DUMP && csv->separator,
                 "--separator does not go with --input dump, which has tabs");
    tl_refuse_if(params,
                 probe->input >= TL_INPUT_JSONL &&
                     (csv->header || csv->no_header || csv->separator || csv->skip_lines),
                 "--separator, --header, --no-header and --skip-lines are for csv and tsv");
}

static const struct argp argp = {
    options,
    NULL,
    "NAME",
    "Copy stdin to stdout unchanged, and record its rows as a path of the current run, or of a "
    "run of its own.\v"
    "Example:\n  tapline exec -c './extract | tapline probe raw | ./load'",
    (const struct argp_child[]){
        {&tl_tap_options_argp, 0, "For the tap (--mask covers the last rows too):", 2}, {0}},
};

/* The key follows from what is asked for, so that each pass of a loop finds the same tap. */
static int place_tap(request *self, const tl_uuid *run, tl_error *error)
{
    Tapline__Tap *tap = &self->dump.tap;
    *tap = self->tap_options.tap;
    tap->path = (char *)self->probe.path.name;
    tap->n_mask = 0; /* the path has them */
    tl_buffer identity = {0};
    tl_buffer_add_text(&identity, run->text);
    tl_wire_pack(&tap->base, &identity);
    tap->key = tl_hash(identity.data, identity.size) >> 1 | 1;
    tl_buffer_free(&identity);
    return tl_dumps_place(&self->dump, 1, run, error);
}

static tl_probe_end record(request *self)
{
    tapline_task *task = tapline_join();
    bool joined = task != NULL;
    self->probe.alone = !joined;
    if (!joined)
        task = tapline_run(self->probe.path.name,
                           &(tapline_run_options){.last_rows = self->probe.path.last_rows});
    /* Whoever began the run warns of what its processes lose on the way. */
    bool warns = !joined || (tl_recorder_is_cut_off(task->recorder) && !getenv(TL_WARNED_VARIABLE));
    tl_uuid run = {""};
    tl_error trouble = {""};
    bool tapped = self->tapped && task && !task->recorder->off &&
                  tl_uuid_parse(tapline_uuid(task), &run) && place_tap(self, &run, &trouble) == 0;

    tl_probe_end end = tl_probe(task, &self->probe);
    bool failed = !end.signal && *end.error.text;
    const char *problem = tapline_problem(task) ?: trouble.text;
    if (*problem && warns)
        tl_say("warning: %s", problem);
    tapline_exit_status(task,
                        end.signal ? 128 + end.signal
                        : failed   ? TL_EXIT_TROUBLE
                                   : 0,
                        end.signal);
    tapline_end(task, end.signal ? TAPLINE_CANCELED : failed ? TAPLINE_FAILED : TAPLINE_SUCCEEDED);
    if (tapped && self->dump.file) {
        /* The next stage must not wait for the collector. */
        (void)!freopen("/dev/null", "w", stdout);
        tl_dumps_write(&self->dump, 1, &run);
    }
    return end;
}

static void read_request(tl_params *params, request *self)
{
    static const char *const inputs[] = {[TL_INPUT_CSV] = "csv",
                                         [TL_INPUT_TSV] = "tsv",
                                         [TL_INPUT_DUMP] = "dump",
                                         [TL_INPUT_JSONL] = "jsonl",
                                         [TL_INPUT_LINES] = "lines"};
    tl_probe_options *probe = &self->probe;
    probe->path.name = tl_option_word(params, 0, NULL);
    probe->path.last_rows = tl_option_last_rows(params);
    probe->path.inputs = tl_param_columns(params, "from", &probe->path.input_count);
    probe->input = tl_param_choice(params, "input", inputs, TL_COUNT(inputs));
    probe->csv.separator = read_separator(params, tl_param_text(params, "separator"));
    probe->csv.keep_empty_rows = tl_param_flag(params, "keep-empty-rows");
    probe->csv.header = tl_param_flag(params, "header");
    probe->csv.no_header = tl_param_flag(params, "no-header");
    probe->csv.skip_lines = (size_t)tl_param_count(params, "skip-lines", 0);
    probe->csv.encoding = read_encoding(params, tl_param_text(params, "encoding"));
    read_widths(params, self, tl_param_text(params, "widths"));
    self->tapped = tl_param_flag(params, "tap");
    self->dump.file = tl_option_output(tl_param_text(params, "tap"));
    self->tap_options = tl_option_tap(params);
    check_options(params, self);
    probe->input = probe->widths ? TL_INPUT_FIXED : probe->input;
}

static int probe(tl_params *params)
{
    static request self; /* too large for a small stack */
    tl_probe_end end = {0};
    read_request(params, &self);
    tl_options_end(params);
    self.probe.path.masks = self.tap_options.tap.mask;
    self.probe.path.mask_count = self.tap_options.tap.n_mask;
    if (tl_dumps_open(&self.dump, 1, &end.error) == 0)
        end = record(&self);
    tl_dumps_close(&self.dump, 1);
    if (end.signal)
        raise(end.signal);
    return tl_exit_status(*end.error.text ? -EIO : 0, &end.error);
}

const tl_command tl_command_probe = {
    "probe", "Count and tap the rows in a pipe", TL_GROUP_RUNNING, &argp, probe,
};
