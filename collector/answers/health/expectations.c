#include "collector/answers/health/expectations.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/rows/local_time.h"

enum { SCHEDULE_GRACE = 5 * 60, GRACES_IN_PERIOD = 10 };

static const tl_field fields[TL_EXPECT_FIELDS] = {
    {"package_name", TL_TEXT}, {"every_seconds", TL_INT}, {"schedule", TL_TEXT},
    {"zone", TL_TEXT},         {"grace_seconds", TL_INT}, {"within_seconds", TL_INT},
};
const tl_schema tl_expectation_schema = {fields, TL_EXPECT_FIELDS};

void tl_expectations_read(tl_store *store, const char *package, tl_table *table)
{
    tl_table_read(table, store,
                  tl_store_select(store,
                                  "SELECT package, every, schedule, zone, grace, within"
                                  " FROM expectations WHERE ?1 IS NULL OR package = ?1 ORDER BY 1",
                                  tl_sql_text(package)));
}

int tl_expectation_zone(const char *name, tl_arena *arena, const tl_zone **zone, tl_error *error)
{
    bool is_utc = strcmp(name, "UTC") == 0;
    *zone = is_utc ? NULL : tl_zone_read(name, arena);
    if (!*zone && !is_utc)
        return tl_fail(error, -EINVAL,
                       "this machine knows no time zone '%s'; write a name from "
                       "/usr/share/zoneinfo, such as Europe/Paris or UTC",
                       name);
    return 0;
}

int tl_expectation_check(const Tapline__Expect *expect, tl_error *error)
{
    if (!*expect->package)
        return tl_fail(error, -EINVAL, "a package's name cannot be empty");
    if (expect->every && *expect->schedule)
        return tl_fail(error, -EINVAL, "give --every or --schedule, but not both");
    const int64_t durations[] = {expect->every, expect->grace, expect->within};
    for (size_t i = 0; i < TL_COUNT(durations); i++)
        if (durations[i] < 0 || durations[i] > TL_EXPECT_SECONDS_MAX)
            return tl_fail(error, -EINVAL, "a duration can be at most ten years");
    if (!*expect->schedule)
        return 0;
    int result = tl_schedule_parse(expect->schedule, &(tl_schedule){0}, error);
    if (result < 0)
        return result;
    tl_arena arena = {0};
    const tl_zone *zone;
    result = tl_expectation_zone(expect->zone, &arena, &zone, error);
    tl_arena_free(&arena);
    return result;
}

/* ---- As a user asks for one ---- */

static int64_t read_duration(tl_params *params, const char *name, int64_t usual, int64_t least)
{
    const char *text = tl_param_text(params, name);
    long double seconds = 0;
    if (!text)
        return usual;
    if (tl_duration_parse(text, &seconds) && seconds >= least && seconds <= TL_EXPECT_SECONDS_MAX)
        return (int64_t)(seconds + 0.5L);
    tl_params_refuse(params, -EINVAL,
                     "%s takes a duration from %llds to ten years, such as 90s, 15m, 1h30m or "
                     "7d, not '%s'",
                     tl_param_name(params, name), (long long)least, text);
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
                 "%s does not say what the local time zone is called; give %s", name,
                 tl_param_name(params, "zone"));
    return tl_arena_text(&params->arena, folder ? strchr(folder, '/') + 1 : name) ?: "";
}

bool tl_expectation_read(tl_params *params, Tapline__Expect *expect)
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
    tl_refuse_if(params, schedule && expect->every, "give %s or %s, but not both",
                 tl_param_name(params, "every"), tl_param_name(params, "schedule"));
    tl_refuse_if(params, zone && !schedule, "%s goes with %s", tl_param_name(params, "zone"),
                 tl_param_name(params, "schedule"));
    tl_refuse_if(params, tl_param_position(params, "grace") && !schedule && !expect->every,
                 "%s goes with %s or %s", tl_param_name(params, "grace"),
                 tl_param_name(params, "every"), tl_param_name(params, "schedule"));
    tl_refuse_if(params, sets && removes, "%s goes with no other option",
                 tl_param_name(params, "remove"));
    tl_refuse_if(params, (sets || removes) && !expect->package, "name a package");
    if (sets && params->result == 0)
        params->result = tl_expectation_check(expect, &params->error);
    return sets || removes;
}
