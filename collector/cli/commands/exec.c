#include <stdio.h>

#include "agent/wrap/exec.h"
#include "agent/wrap/exec/output/lines.h"
#include "collector/app/launch.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/dumps.h"
#include "collector/cli/options/shipping.h"

typedef struct {
    tl_exec exec;
    tl_dump_options taps;
    tl_shipping_options shipping;
    const char *id_file;
} request;

enum { NAME = 0x100, SECRET, ID_FILE, RECORD, NO_STDOUT, SEPARATE, MAX_LINES, LAST_ROWS };

static const struct argp_option options[] = {
    {NULL, 'c', "LINE", 0, "Run this line under bash, and record each stage of its pipelines"},
    {"name", NAME, "PACKAGE", 0, "What to call the job; by default, its script's name"},
    {"param", 'p', "NAME=VALUE", 0, "Record a parameter"},
    {"secret", SECRET, "VARIABLE", 0, "Keep this environment variable's value out of the record"},
    {"id-file", ID_FILE, "FILE", 0, "Write the run's UUID here before the command starts"},
    {"record", RECORD, "WHICH", 0, "The output to record: all (the default), stderr or none"},
    {"no-stdout", NO_STDOUT, NULL, 0, "Stdout is data: the same as --record stderr"},
    {"separate", SEPARATE, NULL, 0,
     "Tell stderr from stdout where they go to one place, though that may change their order"},
    {"max-lines", MAX_LINES, "N", 0, "Record the first N lines of a stream (1000000), and its end"},
    {"last-rows", LAST_ROWS, "N", 0, "Keep each path's last N rows in case of a failure (20)"},
    {0},
};

static error_t begin_parsing(struct argp_state *state, request *self)
{
    tl_exec *exec = &self->exec;
    state->child_inputs[0] = &self->taps;
    state->child_inputs[1] = &self->shipping;
    exec->parameters = tl_arena_array(&exec->arena, (size_t)state->argc, sizeof *exec->parameters);
    exec->secret_variables = tl_arena_array(&exec->arena, (size_t)state->argc, sizeof(char *));
    return exec->parameters && exec->secret_variables ? 0 : ENOMEM;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const outputs[] = {
        [TL_OUTPUT_ALL] = "all", [TL_OUTPUT_STDERR] = "stderr", [TL_OUTPUT_NONE] = "none"};
    request *self = state->input;
    tl_exec *exec = &self->exec;
    switch (key) {
    case ARGP_KEY_INIT:
        return begin_parsing(state, self);
    case 'c':
        exec->line = text;
        break;
    case NAME:
        exec->name = *text ? text : NULL;
        break;
    case 'p':
        exec->parameters[exec->parameter_count++] =
            (tl_exec_parameter){text, tl_option_pair(state, "--param", text)};
        break;
    case SECRET:
        exec->secret_variables[exec->secret_count++] = text;
        break;
    case ID_FILE:
        self->id_file = tl_option_output(text);
        break;
    case RECORD:
    case NO_STDOUT:
        exec->output =
            tl_option_choice(state, "--record", text ?: "stderr", outputs, TL_COUNT(outputs));
        exec->output_chosen = true;
        break;
    case SEPARATE:
        exec->separate = true;
        break;
    case MAX_LINES:
        exec->max_lines = (uint64_t)tl_option_count(state, "--max-lines", text);
        break;
    case LAST_ROWS:
        exec->options.last_rows = tl_option_last_rows(state, text);
        break;
    case ARGP_KEY_ARGS: /* the options that follow are the command's */
        exec->command = state->argv + state->next;
        break;
    case ARGP_KEY_END:
        if (!exec->line == !exec->command)
            argp_error(state, "give either a command after --, or -c and one line in quotes");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    options,
    parse_option,
    "-- COMMAND...\n-c LINE",
    "Run any command as it would run unwrapped, and record it. The status is the command's.\v"
    "Examples:\n  tapline exec -- python3 load.py --day 2026-03-31\n"
    "  tapline exec --tap raw=raw.csv -c './extract | tapline probe raw | ./load'",
    (const struct argp_child[]){{&tl_dump_options_argp}, {&tl_shipping_argp}, {0}},
};

static void write_id(tl_output *file, const tl_uuid *run)
{
    tl_error error;
    char line[sizeof run->text + 1];
    int size = snprintf(line, sizeof line, "%s\n", run->text);
    if (tl_output_write(file, line, (size_t)size, &error) < 0 || tl_output_keep(file, &error) < 0)
        tl_say("warning: %s", error.text);
}

static int execute(request *self, tl_output *id_file)
{
    tl_exec *exec = &self->exec;
    tl_shipping_begin(&self->shipping);
    tl_exec_begin(exec);

    tl_uuid run = {""};
    tl_error error;
    if (tl_uuid_parse(tapline_uuid(exec->task) ?: "", &run) && self->id_file)
        write_id(id_file, &run);
    tl_output_close(id_file);
    bool tapped =
        exec->recording && tl_dumps_place(self->taps.dumps, self->taps.count, &run, &error) == 0;
    if (exec->recording && !tapped)
        tl_say("warning: no rows will be tapped: %s", error.text);

    int status = tl_exec_finish(exec);
    tl_shipping_finish(&self->shipping);
    if (tapped)
        tl_dumps_write(self->taps.dumps, self->taps.count, &run);
    return status;
}

static int command_main(int argc, char **argv)
{
    request self = {.exec = {.max_lines = TL_LINES_MAX, .say = tl_say}};
    const Tapline__Tap *shared = &self.taps.shared.tap;
    tl_output id_file = {0};
    tl_error error;
    tl_parse_arguments(&argp, argc, argv, ARGP_IN_ORDER, &self);
    int result = tl_mask_join(shared->mask, shared->n_mask, &self.exec.arena,
                              &self.exec.options.mask, &error);
    if (result == 0)
        result = tl_dumps_open(self.taps.dumps, self.taps.count, &error);
    if (result == 0 && self.id_file)
        result = tl_output_open(&id_file, self.id_file, 0666, &error);
    int status = result < 0 ? tl_exit_status(result, &error) : execute(&self, &id_file);
    tl_output_close(&id_file);
    tl_dump_options_free(&self.taps);
    tl_exec_close(&self.exec);
    return status;
}

const tl_command tl_command_exec = {
    "exec", "Run any command, and record it", TL_GROUP_RUNNING, &argp, command_main,
};
