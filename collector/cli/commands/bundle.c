#include "collector/bundle/bundle.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"

typedef struct {
    const char *run, *file;
    tl_bundle_masks masks;
    tl_arena arena;
} request;

enum { MASK = 0x100, KEEP };

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "The ZIP to write"},
    {"mask", MASK, "A,B", 0, "Hide these columns' values, in the rows and everywhere else"},
    {"keep", KEEP, "A,B", 0, "With --mask: these columns or parameters hold none of those values"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    tl_bundle_names *hidden = &self->masks.hidden, *kept = &self->masks.kept;
    if (key == 'o')
        self->file = tl_option_output(text);
    else if (key == MASK)
        tl_option_names(state, "--mask", text, &self->arena, &hidden->names, &hidden->count);
    else if (key == KEEP)
        tl_option_names(state, "--keep", text, &self->arena, &kept->names, &kept->count);
    else if (key == ARGP_KEY_END && kept->count && !hidden->count)
        argp_error(state, "--keep goes with --mask");
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        self->run = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, TL_NAME_A_RUN);
    else if (key == ARGP_KEY_END && !self->file)
        argp_error(state, "say where it goes, such as `-o run.zip`");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options, parse_option, "RUN -o FILE",
    "Write one ZIP with a run's report, messages and rows, to be read as it is or imported.\v"
    "Example:\n  tapline bundle last -o failure.zip --mask email,phone"};

static int command_main(int argc, char **argv)
{
    request self = {0};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_reading reading;
    tl_output output = {0};
    tl_buffer notes = {0};
    int result = tl_reading_open(&reading, self.run, &error);
    result = result ?: tl_output_open(&output, self.file, 0666, &error);
    result =
        result ?: tl_bundle_write(reading.store, reading.run, self.masks, &output, &notes, &error);
    result = result ?: tl_output_keep(&output, &error);
    if (result == 0)
        tl_say_lines(tl_buffer_text(&notes));
    tl_buffer_free(&notes);
    tl_output_close(&output);
    tl_reading_close(&reading);
    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_bundle = {"bundle", "Write a run to one ZIP, to hand to a colleague",
                                      TL_GROUP_ASKING, &argp, command_main};
