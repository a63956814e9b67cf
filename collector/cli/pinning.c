#include "collector/cli/pinning.h"

#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "proto/wire/wire.h"

int tl_pinning_main(const struct argp *argp, int argc, char **argv, bool pinned)
{
    char *run = NULL;
    tl_parse_arguments(argp, argc, argv, 0, &run);
    tl_error error;
    tl_reading reading;
    int result = tl_reading_open(&reading, run, &error);
    Tapline__Pin pin = TAPLINE__PIN__INIT;
    pin.run = reading.run;
    pin.pinned = pinned;
    if (result == 0)
        result = tl_reading_ask(&reading, &TL_REQUEST(PIN, pin, &pin), NULL, &error);
    if (result == 0)
        tl_say("run %lld is %s", (long long)pin.run, pinned ? "pinned" : "no longer pinned");
    tl_reading_close(&reading);
    return tl_exit_status(result, &error);
}
