#include "collector/bundle/bundle.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "collector/render/file_type.h"

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "The ZIP to write"},
    {"mask", 0, "A,B", 0, "Hide these columns' values, in the rows and everywhere else"},
    {"keep", 0, "A,B", 0, "With --mask: these columns or parameters hold none of those values"},
    {0},
};

static const struct argp argp = {
    options, NULL, "RUN -o FILE",
    "Write one ZIP with a run's report, messages and rows, to be read as it is or imported.\v"
    "Example:\n  tapline bundle last -o failure.zip --mask email,phone"};

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, TL_NAME_A_RUN),
               *file = tl_option_output(tl_param_text(params, "output"));
    tl_bundle_masks masks = {0};
    masks.hidden.names = tl_param_columns(params, "mask", &masks.hidden.count);
    masks.kept.names = tl_param_columns(params, "keep", &masks.kept.count);
    tl_refuse_if(params, masks.kept.count && !masks.hidden.count, "--keep goes with --mask");
    tl_refuse_if(params, !file, "say where it goes, such as `-o run.zip`");
    tl_file_type type = tl_file_type_of(file);
    tl_refuse_if(params, type.compression || (type.format && type.format != TL_FILE_ZIP),
                 "a bundle is a ZIP, and %s names another format; end the name in .zip, or write "
                 "rows with `tapline export`",
                 file);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_output output = {0};
    tl_buffer notes = {0};
    int result = tl_reader_open(&reading, run, &error);
    result = result ?: tl_output_open(&output, file, 0666, &error);
    result = result ?: tl_bundle_write(reading.store, reading.run, masks, &output, &notes, &error);
    result = result ?: tl_output_keep(&output, &error);
    if (result == 0)
        tl_say_lines(tl_buffer_text(&notes));
    tl_buffer_free(&notes);
    tl_output_close(&output);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_bundle = {"bundle", "Write a run to one ZIP, to hand to a colleague",
                                      TL_GROUP_ASKING, &argp, command_main};
