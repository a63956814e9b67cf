#include "collector/answers/health/expectations.h"
#include "collector/answers/words.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/rows/lookup.h"
#include "proto/wire/wire.h"

static const struct argp_option options[] = {
    {"every", 0, "DURATION", 0, "A run starts at most so long after the one before: 15m, 1h, 7d"},
    {"schedule", 0, "CRON", 0, "Runs start at these times, written as in a crontab"},
    {"zone", 0, "ZONE", 0, "The schedule's time zone, such as Europe/Paris; by default the local"},
    {"grace", 0, "DURATION", 0,
     "How late a run may start; by default a tenth of --every, or 5m for a schedule"},
    {"within", 0, "DURATION", 0, "How long a run may take"},
    {"remove", 0, NULL, 0, "Expect nothing of the package any more"},
    {0},
};

static const struct argp argp = {
    options, NULL, "[PACKAGE]",
    "Say when a package should run and for how long, so that `health` can tell when it has not. "
    "This replaces what was expected of it before. With no options, list what is expected.\v"
    "Examples:\n  tapline expect nightly --schedule '15 2 * * *' --within 40m\n"
    "  tapline expect sync --every 1h --grace 10m",
    tl_format_children};

static tl_colour show_period(const tl_value *row, size_t field, tl_buffer *text)
{
    if (!row[field].null)
        tl_buffer_add_text(text, tl_period_words(row[field].integer).text);
    return TL_PLAIN;
}

static int list(const char *package, const tl_listing_style *style, tl_error *error)
{
    static const tl_grid_column columns[] = {
        {"PACKAGE", TL_EXPECT_PACKAGE},          {"EVERY", TL_EXPECT_EVERY, show_period},
        {"SCHEDULE", TL_EXPECT_SCHEDULE},        {"ZONE", TL_EXPECT_ZONE},
        {"GRACE", TL_EXPECT_GRACE, show_period}, {"WITHIN", TL_EXPECT_WITHIN, show_period},
    };
    tl_reader reading;
    tl_arena arena = {0};
    tl_table table = {&tl_expectation_schema};
    int result = tl_reader_open(&reading, NULL, error);
    if (result == 0 && package)
        result = tl_lookup_any_package(reading.store, package, &arena, &package, error);
    if (result == 0) {
        tl_expectations_read(reading.store, package, &table);
        result = tl_table_check(&table, reading.store, error);
    }
    if (result == 0 || result == -ENOENT) {
        if (table.rows == 0)
            tl_say("nothing is expected of %s in %s", package ?: "any package", reading.home.path);
        result = tl_format_table(style, &table, TL_GRID(columns), error);
    }
    tl_table_free(&table);
    tl_arena_free(&arena);
    tl_reader_close(&reading);
    return result;
}

static int command_main(tl_params *params)
{
    Tapline__Expect expect = TAPLINE__EXPECT__INIT;
    expect.package = tl_option_word(params, 0, NULL);
    bool changes = tl_expectation_read(params, &expect);
    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);

    tl_error error;
    int result = changes ? tl_ask(&TL_REQUEST(EXPECT, expect, &expect), NULL, &error) : 0;
    if (result == 0)
        result = list(expect.package, &style, &error);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_expect = {"expect", "Say when a package should run, and for how long",
                                      TL_GROUP_OPERATING, &argp, command_main};
