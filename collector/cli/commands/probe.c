#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec.h"
#include "agent/wrap/probe.h"
#include "collector/app/dumps.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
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

enum {
    TAP = 0x100,
    INPUT,
    SEPARATOR,
    WIDTHS,
    HEADER,
    NO_HEADER,
    SKIP_LINES,
    ENCODING,
    KEEP_EMPTY,
    LAST_ROWS
};

static const struct argp_option options[] = {
    {"tap", TAP, "FILE", OPTION_ARG_OPTIONAL, "Keep the rows, and write them to FILE as CSV"},
    {"last-rows", LAST_ROWS, "N", 0, "Keep the last N rows in case of a failure (20)"},
    {NULL, 0, NULL, 0, "What the input is, where the probe should not find out for itself:", 1},
    {"input", INPUT, "KIND", 0, "csv, tsv, jsonl or lines"},
    {"separator", SEPARATOR, "CHARACTER", 0, "Between a table's fields"},
    {"widths", WIDTHS, "N,N...", 0, "The table's columns have these fixed widths"},
    {"header", HEADER, NULL, 0, "The table has a header"},
    {"no-header", NO_HEADER, NULL, 0, "It has none: its columns are `Column 0`, `Column 1`..."},
    {"skip-lines", SKIP_LINES, "N", 0, "The number of lines above the table"},
    {"keep-empty-rows", KEEP_EMPTY, NULL, 0, "A row of nothing but separators is a row of NULLs"},
    {"encoding", ENCODING, "NAME", 0, "One that `iconv -l` lists; by default UTF-8"},
    {0},
};

static char read_separator(struct argp_state *state, const char *text)
{
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        return '\t';
    if (strlen(text) != 1 || *text == '"' || tl_csv_is_break(*text) || (uint8_t)*text >= 0x80)
        argp_error(state,
                   "--separator takes `tab` or one ASCII character that is no quote or line "
                   "break, not '%s'",
                   text);
    return *text;
}

static const char *read_encoding(struct argp_state *state, const char *text)
{
    tl_csv_decoder decoder = {text};
    tl_buffer nothing = {0};
    tl_error error;
    int result = tl_csv_decode(&decoder, tl_span_of(""), &nothing, &error);
    tl_csv_decoder_free(&decoder);
    tl_buffer_free(&nothing);
    if (result < 0)
        argp_error(state, "--encoding: %s", error.text);
    return text;
}

static void read_widths(struct argp_state *state, request *self, char *text)
{
    size_t count = 0;
    for (const char *width; (width = strsep(&text, ",")); count++) {
        if (count == TL_COUNT(self->widths))
            argp_error(state, "--widths takes at most %zu columns", count);
        self->widths[count] = (size_t)tl_option_id(state, "each of --widths", width);
    }
    self->probe.widths = self->widths;
    self->probe.width_count = count;
}

static void check_options(struct argp_state *state, const request *self)
{
    const tl_probe_options *probe = &self->probe;
    const tl_csv_options *csv = &probe->csv;
    if (!probe->path.name || !*probe->path.name || strcmp(probe->path.name, TL_EVERY_PATH) == 0)
        argp_error(state, "give the probe a name, such as `raw`");
    if (self->tap_options.given && !self->tapped)
        argp_error(state, "--%s is for a tap; add --tap", self->tap_options.given);
    if (csv->header && csv->no_header)
        argp_error(state, "give only one of --header and --no-header");
    if (probe->widths && (probe->input || csv->separator))
        argp_error(state, "--widths does not go with --input or --separator");
    if (probe->input >= TL_INPUT_JSONL &&
        (csv->header || csv->no_header || csv->separator || csv->skip_lines))
        argp_error(state,
                   "--separator, --header, --no-header and --skip-lines are for csv and tsv");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const inputs[] = {[TL_INPUT_CSV] = "csv",
                                         [TL_INPUT_TSV] = "tsv",
                                         [TL_INPUT_JSONL] = "jsonl",
                                         [TL_INPUT_LINES] = "lines"};
    request *self = state->input;
    tl_probe_options *probe = &self->probe;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->tap_options;
        break;
    case TAP:
        self->tapped = true;
        self->dump.file = tl_option_output(text);
        break;
    case LAST_ROWS:
        probe->path.last_rows = tl_option_last_rows(state, text);
        break;
    case INPUT:
        probe->input = tl_option_choice(state, "--input", text, inputs, TL_COUNT(inputs));
        break;
    case SEPARATOR:
        probe->csv.separator = read_separator(state, text);
        break;
    case WIDTHS:
        read_widths(state, self, text);
        break;
    case KEEP_EMPTY:
        probe->csv.keep_empty_rows = true;
        break;
    case HEADER:
    case NO_HEADER:
        probe->csv.header |= key == HEADER;
        probe->csv.no_header |= key == NO_HEADER;
        break;
    case SKIP_LINES:
        probe->csv.skip_lines = (size_t)tl_option_count(state, "--skip-lines", text);
        break;
    case ENCODING:
        probe->csv.encoding = read_encoding(state, text);
        break;
    case ARGP_KEY_ARG:
        if (probe->path.name)
            argp_error(state,
                       "'%s' is a second name; a probe reads stdin, and a dump is asked "
                       "for with --tap=FILE",
                       text);
        probe->path.name = text;
        break;
    case ARGP_KEY_END:
        check_options(state, self);
        probe->input = probe->widths ? TL_INPUT_FIXED : probe->input;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    options,
    parse_option,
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

static int probe(int argc, char **argv)
{
    static request self; /* too large for a small stack */
    tl_probe_end end = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    self.probe.path.masks = self.tap_options.tap.mask;
    self.probe.path.mask_count = self.tap_options.tap.n_mask;
    if (tl_dumps_open(&self.dump, 1, &end.error) == 0)
        end = record(&self);
    tl_dumps_close(&self.dump, 1);
    tl_tap_options_free(&self.tap_options);
    if (end.signal)
        raise(end.signal);
    return tl_exit_status(*end.error.text ? -EIO : 0, &end.error);
}

const tl_command tl_command_probe = {
    "probe", "Count and tap the rows in a pipe", TL_GROUP_RUNNING, &argp, probe,
};
