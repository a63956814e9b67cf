#include <stdio.h>

#include "agent/wrap/exec.h"
#include "agent/wrap/exec/output/lines.h"
#include "collector/app/launch.h"
#include "collector/cli/options/shipping.h"
#include "collector/cli/options/taps.h"

typedef struct {
    tl_exec exec;
    tl_dump_options taps;
    tl_shipping_options shipping;
    const char *id_file;
} request;

static const struct argp_option options[] = {
    {NULL, 'c', "LINE", 0, "Run this line under bash, and record each stage of its pipelines"},
    {"name", 0, "PACKAGE", 0, "What to call the job; by default, its script's name"},
    {"param", 'p', "NAME=VALUE", 0, "Record a parameter"},
    {"reads", 0, "NAME=GLOB", 0,
     "Record the job's input files as they are when it begins, and make their rows the path NAME"},
    {"writes", 0, "NAME=GLOB", 0,
     "Record the files that the job has written when it ends, and make their rows the path NAME"},
    {"secret", 0, "VARIABLE", 0, "Keep this environment variable's value out of the record"},
    {"id-file", 0, "FILE", 0, "Write the run's UUID here before the command starts"},
    {"record", 0, "WHICH", 0, "The output to record: all (the default), stderr or none"},
    {"no-stdout", 0, NULL, 0, "Stdout is data: the same as --record stderr"},
    {"separate", 0, NULL, 0,
     "Tell stderr from stdout where they go to one place, though that may change their order"},
    {"max-lines", 0, "N", 0, "Record the first N lines of a stream (1000000), and its end"},
    {"last-rows", 0, "N", 0, "Keep each path's last N rows in case of a failure (20)"},
    {0},
};

static const struct argp argp = {
    options,
    NULL,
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

static tl_file_set *read_file_sets(tl_params *params, const char *option, size_t *count)
{
    char **pairs = tl_param_list(params, option + strlen("--"), count);
    tl_file_set *sets = tl_params_array(params, *count + 1, sizeof *sets);
    *count = sets ? *count : 0;
    for (size_t i = 0; i < *count; i++) {
        tl_param pair = tl_parse_pair(params, option, pairs[i]);
        tl_refuse_if(params, !*pair.value, "%s takes NAME=GLOB, not '%s'", option, pairs[i]);
        sets[i] = (tl_file_set){(char *)pair.name, pair.value};
    }
    return sets;
}

static void read_files(tl_params *params, tl_job_files *files)
{
    files->inputs = read_file_sets(params, "--reads", &files->input_count);
    files->outputs = read_file_sets(params, "--writes", &files->output_count);
    for (size_t i = 0; i < files->input_count; i++)
        for (size_t j = 0; j < files->output_count; j++)
            tl_refuse_if(params, strcmp(files->inputs[i].name, files->outputs[j].name) == 0,
                         "--reads and --writes both name the path '%s'; give each its own name",
                         files->inputs[i].name);
}

static void read_request(tl_params *params, request *self)
{
    static const char *const outputs[] = {
        [TL_OUTPUT_ALL] = "all", [TL_OUTPUT_STDERR] = "stderr", [TL_OUTPUT_NONE] = "none"};
    tl_exec *exec = &self->exec;
    size_t count;
    exec->command = tl_option_words(params, 0, &count);
    exec->line = tl_param_text(params, "c");
    char *name = tl_param_text(params, "name");
    exec->name = name && *name ? name : NULL;
    char **pairs = tl_param_list(params, "param", &count);
    exec->parameters = tl_params_array(params, count + 1, sizeof *exec->parameters);
    for (size_t i = 0; exec->parameters && i < count; i++) {
        tl_param pair = tl_parse_pair(params, "--param", pairs[i]);
        exec->parameters[exec->parameter_count++] = (tl_exec_parameter){pair.name, pair.value};
    }
    exec->secret_variables = (void *)tl_param_list(params, "secret", &exec->secret_count);
    size_t record = tl_param_position(params, "record"),
           no_stdout = tl_param_position(params, "no-stdout");
    exec->output = tl_param_choice(params, "record", outputs, TL_COUNT(outputs));
    if (no_stdout > record)
        exec->output = TL_OUTPUT_STDERR;
    exec->output_chosen = record || no_stdout;
    exec->separate = tl_param_flag(params, "separate");
    exec->max_lines = (uint64_t)tl_param_count(params, "max-lines", TL_LINES_MAX);
    exec->files.last_rows = exec->options.last_rows = tl_option_last_rows(params);
    read_files(params, &exec->files);
    self->id_file = tl_option_output(tl_param_text(params, "id-file"));
    self->taps = tl_option_dumps(params);
    tl_option_shipping(params, &self->shipping);
    tl_refuse_if(params, !exec->line == !exec->command,
                 "give either a command after --, or -c and one line in quotes");
}

static int command_main(tl_params *params)
{
    request self = {.exec = {.say = tl_say}};
    const Tapline__Tap *shared = &self.taps.shared.tap;
    tl_output id_file = {0};
    tl_error error;
    read_request(params, &self);
    tl_options_end(params);
    int result = tl_mask_join(shared->mask, shared->n_mask, &self.exec.arena,
                              &self.exec.options.mask, &error);
    if (result == 0)
        result = tl_dumps_open(self.taps.dumps, self.taps.count, &error);
    if (result == 0 && self.id_file)
        result = tl_output_open(&id_file, self.id_file, 0666, &error);
    int status = result < 0 ? tl_exit_status(result, &error) : execute(&self, &id_file);
    tl_output_close(&id_file);
    tl_dumps_close(self.taps.dumps, self.taps.count);
    tl_exec_close(&self.exec);
    return status;
}

const tl_command tl_command_exec = {
    "exec",       "Run any command, and record it", TL_GROUP_RUNNING, &argp,
    command_main, TL_ARGUMENTS_ARE_COMMAND,
};
