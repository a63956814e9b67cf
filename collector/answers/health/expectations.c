#include "collector/answers/health/expectations.h"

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
