#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "proto/wire/wire.h"

static const struct argp argp = {
    NULL, NULL, "RUN good|bad|none",
    "Say whether a run was right. A good run teaches what is usual, and is no longer in trouble. "
    "A bad run teaches nothing, and is in trouble. `none` takes a mark back.\v"
    "Example:\n  tapline mark last good"};

static const char *const effects[] = {
    [TAPLINE__MARK__KIND__NONE] = "is no longer marked",
    [TAPLINE__MARK__KIND__GOOD] = "is marked good, and is not in trouble",
    [TAPLINE__MARK__KIND__BAD] = "is marked bad, and no later run is compared with it",
};

static int command_main(tl_params *params)
{
    const char *run = tl_option_word(params, 0, TL_NAME_A_RUN);
    const char *word = tl_option_word(params, 1, "say whether the run was good or bad") ?: "";
    Tapline__Mark mark = TAPLINE__MARK__INIT;
    mark.kind = tl_mark_parse(params, word);
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    int result = tl_reader_open(&reading, run, &error);
    mark.run = reading.run;
    if (result == 0)
        result = tl_reader_ask(&reading, &TL_REQUEST(MARK, mark, &mark), NULL, &error);
    if (result == 0)
        tl_say("run %lld %s", (long long)mark.run, effects[mark.kind]);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_mark = {"mark", "Say whether a run was good or bad", TL_GROUP_OPERATING,
                                    &argp, command_main};
