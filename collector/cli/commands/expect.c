#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/answers/health/expectations.h"
#include "collector/answers/words.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/rows/local_time.h"
#include "proto/wire/wire.h"

enum { SCHEDULE_GRACE = 5 * 60, GRACES_IN_PERIOD = 10 };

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

static int64_t read_duration(tl_params *params, const char *name, int64_t usual, int64_t least)
{
    const char *text = tl_param_text(params, name);
    long double seconds = 0;
    if (!text)
        return usual;
    if (tl_duration_parse(text, &seconds) && seconds >= least && seconds <= TL_EXPECT_SECONDS_MAX)
        return (int64_t)(seconds + 0.5L);
    tl_params_refuse(params, -EINVAL,
                     "--%s takes a duration from %llds to ten years, such as 90s, 15m, 1h30m or "
                     "7d, not '%s'",
                     name, (long long)least, text);
    return usual;
}

/* The name is stored, since `health` may be asked by someone who is in another zone. */
static char *local_zone(tl_params *params)
{
    char link[PATH_MAX] = "";
    const char *name = getenv("TZ");
    name = name ? name + (*name == ':') : "/etc/localtime";
    if (*name == '/' && readlink(name, link, sizeof link - 1) > 0)
        name = link;
    else if (!*name || (*name == '/' && access(name, F_OK) != 0))
        name = "UTC";
    const char *folder = strstr(name, "zoneinfo/");
    tl_refuse_if(params, !folder && *name == '/',
                 "%s does not say what the local time zone is called; give --zone", name);
    return tl_arena_text(&params->arena, folder ? strchr(folder, '/') + 1 : name) ?: "";
}

/* Returns whether there is a change to make. */
static bool read_change(tl_params *params, Tapline__Expect *expect)
{
    char *schedule = tl_param_text(params, "schedule"), *zone = tl_param_text(params, "zone");
    expect->every = read_duration(params, "every", 0, 1);
    expect->within = read_duration(params, "within", 0, 1);
    expect->grace = read_duration(params, "grace",
                                  schedule ? SCHEDULE_GRACE : expect->every / GRACES_IN_PERIOD, 0);
    if (schedule) {
        tl_params_take(params, tl_schedule_parse(schedule, &(tl_schedule){0},
                                                 params->result ? NULL : &params->error));
        expect->schedule = schedule;
        expect->zone = zone ?: local_zone(params);
    }
    bool sets = schedule || expect->every || expect->within;
    bool removes = tl_param_flag(params, "remove");
    tl_refuse_if(params, zone && !schedule, "--zone goes with --schedule");
    tl_refuse_if(params, tl_param_position(params, "grace") && !schedule && !expect->every,
                 "--grace goes with --every or --schedule");
    tl_refuse_if(params, sets && removes, "--remove goes with no other option");
    tl_refuse_if(params, (sets || removes) && !expect->package, "name a package");
    if (sets && params->result == 0)
        params->result = tl_expectation_check(expect, &params->error);
    return sets || removes;
}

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
    tl_table table = {&tl_expectation_schema};
    int result = tl_reader_open(&reading, NULL, error);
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
    tl_reader_close(&reading);
    return result;
}

static int command_main(tl_params *params)
{
    Tapline__Expect expect = TAPLINE__EXPECT__INIT;
    expect.package = tl_option_word(params, 0, NULL);
    bool changes = read_change(params, &expect);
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
