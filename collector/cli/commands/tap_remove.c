#include "collector/answers/runs/taps.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "proto/wire/wire.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    int64_t *tap = state->input;
    if (key == ARGP_KEY_ARG && state->arg_num == 0)
        *tap = tl_option_id(state, "TAP", text);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a tap by its id; `tapline tap list` shows them");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    NULL, parse_option, "TAP",
    "Take away a tap that is waiting or live. The rows that it has kept remain.\v"
    "Example:\n  tapline tap remove 7"};

static int command_main(int argc, char **argv)
{
    int64_t tap = 0;
    tl_parse_arguments(&argp, argc, argv, 0, &tap);
    tl_error error;
    tl_reading reading;
    int result = tl_reading_open(&reading, NULL, &error);
    if (result == 0)
        result = tl_tap_check_exists(reading.store, tap, &error);
    if (result == 0)
        result = tl_reading_ask(&reading, &TL_REQUEST(REMOVE_TAP, remove_tap, tap), NULL, &error);
    tl_reading_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_tap_remove = {"tap remove", "Take away a tap that is waiting or live",
                                          TL_GROUP_TAPPING, &argp, command_main};
