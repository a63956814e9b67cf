#include "collector/ingest/expectations.h"

#include "collector/answers/health/expectations.h"
#include "collector/rows/lookup.h"
#include "proto/base/clock.h"

static void forget(tl_store *store, tl_sql_value package)
{
    tl_store_run(store, "DELETE FROM expectations WHERE package = ?", package);
    tl_store_run(store,
                 "DELETE FROM package_activity WHERE package = ?1 AND last_ended IS NULL AND NOT"
                 " EXISTS (SELECT 1 FROM runs WHERE package = ?1 AND status = " TL_SQL_RUNNING ")",
                 package);
}

static void store_for(tl_store *store, tl_sql_value package, const Tapline__Expect *expect)
{
    bool is_timed = expect->every || *expect->schedule;
    if (!is_timed && !expect->within) {
        forget(store, package);
        return;
    }
    /* A script that says the same again and again must not put off the first run's deadline. */
    tl_store_run(store,
                 "INSERT INTO expectations (package, every, schedule, zone, grace, within, since)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                 " since = iif((every, schedule, zone) IS (?2, ?3, ?4), since, ?7),"
                 " every = ?2, schedule = ?3, zone = ?4, grace = ?5, within = ?6",
                 package, tl_sql_int_or_null(expect->every), tl_sql_text_or_null(expect->schedule),
                 tl_sql_text_or_null(expect->zone),
                 is_timed ? tl_sql_int(expect->grace) : tl_sql_null(),
                 tl_sql_int_or_null(expect->within), tl_sql_int(tl_wall_time()));
}

int tl_expectations_store(tl_store *store, const Tapline__Expect *expect, tl_error *error)
{
    tl_arena arena = {0};
    const char *package = NULL;
    int result = tl_expectation_check(expect, error)
                     ?: tl_lookup_any_package(store, expect->package, &arena, &package, error);
    if (result == 0)
        store_for(store, tl_sql_text(package), expect);
    tl_arena_free(&arena);
    return result;
}

void tl_expectations_follow(tl_store *store, int64_t run)
{
    tl_store_run(
        store,
        "UPDATE OR IGNORE expectations SET package = (SELECT package FROM runs WHERE id = ?1)"
        " WHERE package = (SELECT own_name FROM runs WHERE id = ?1)"
        " AND package NOT IN (SELECT package FROM package_activity)",
        tl_sql_int(run));
}
