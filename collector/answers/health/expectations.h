/* expectations.h - when packages should run, and for how long. Durations are in seconds. */
#ifndef TL_ANSWERS_HEALTH_EXPECTATIONS_H
#define TL_ANSWERS_HEALTH_EXPECTATIONS_H

#include "collector/answers/health/schedule.h"
#include "collector/answers/request/params.h"
#include "collector/rows/table.h"
#include "proto/tapline.pb-c.h"

enum { TL_EXPECT_SECONDS_MAX = 3660 * 24 * 3600 };

enum {
    TL_EXPECT_PACKAGE,
    TL_EXPECT_EVERY,
    TL_EXPECT_SCHEDULE,
    TL_EXPECT_ZONE,
    TL_EXPECT_GRACE,
    TL_EXPECT_WITHIN,
    TL_EXPECT_FIELDS
};
extern const tl_schema tl_expectation_schema;

/* Adds that of one package, or all if `package` is NULL. */
void tl_expectations_read(tl_store *store, const char *package, tl_table *table);

/* Refuses one that could not be kept to, and says why. */
int tl_expectation_check(const Tapline__Expect *expect, tl_error *error);

/* Reads a schedule's zone. UTC needs no file, and is given as NULL. */
int tl_expectation_zone(const char *name, tl_arena *arena, const tl_zone **zone, tl_error *error);

/* Reads and checks all but the package. Returns whether there is a change to make. */
bool tl_expectation_read(tl_params *params, Tapline__Expect *expect);

#endif
