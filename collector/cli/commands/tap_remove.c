#include "collector/answers/runs/taps.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "proto/wire/wire.h"

static const struct argp argp = {
    NULL, NULL, "TAP",
    "Take away a tap that is standing, waiting or live. The rows that it has kept remain.\v"
    "Example:\n  tapline tap remove 7"};

static int command_main(tl_params *params)
{
    const char *text =
        tl_option_word(params, 0, "name a tap by its id; `tapline tap list` shows them");
    int64_t tap = tl_parse_number(params, "TAP", text ?: "", 1, INT64_MAX);
    tl_options_end(params);
    tl_error error;
    tl_reader reading;
    int result = tl_reader_open(&reading, NULL, &error);
    if (result == 0)
        result = tl_tap_check_exists(reading.store, tap, &error);
    if (result == 0)
        result = tl_reader_ask(&reading, &TL_REQUEST(REMOVE_TAP, remove_tap, tap), NULL, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_remove = {"tap remove", "Take away a tap", TL_GROUP_TAPPING, &argp,
                                          command_main};
