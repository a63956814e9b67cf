/* health.h - how each package stands at a given moment.
 *
 * The state follows from the package's expectation, its running runs, and its run that ended last.
 * Imported runs and runs that never started do not count. The time that this takes grows with the
 * number of packages, and not with that of runs. */
#ifndef TL_ANSWERS_HEALTH_H
#define TL_ANSWERS_HEALTH_H

#include "collector/rows/table.h"

/* Where several apply, the package has the first. */
typedef enum {
    TL_HEALTH_OVERDUE, /* a run has been going for longer than it may */
    TL_HEALTH_MISSED,  /* no run started when one was due */
    TL_HEALTH_FAILED,  /* the last run did not succeed, or a part of it failed */
    TL_HEALTH_UNUSUAL, /* it was unusual, or is marked bad */
    TL_HEALTH_OK,
    TL_HEALTH_STATES
} tl_health_state;
extern const char *const tl_health_words[TL_HEALTH_STATES];

/* Times are nanoseconds since 1970, and 0 where there is none. */
typedef struct {
    const char *package;
    tl_health_state state;
    const char *reason; /* such as "run 12 failed (exit 3)"; it holds no recorded text */
    const char *cause;  /* the first error or finding as it was recorded, or NULL */
    int64_t run;        /* the overdue run, or else the one that ended last; 0 if there is none */
    int64_t last_start;
    int64_t next_due;   /* it is in the past if the package is late */
    int64_t changes_at; /* when the state changes next, unless a run starts or ends before */
    int64_t rhythm;     /* the time between its starts, if that is steady and nothing is expected */

    /* This is 0 when all is well. It stays the same from run to run for as long as the trouble is
     * the same but for its numbers, and can be stored. */
    uint64_t trouble;

    /* The run that ended last awaits its verdict, so `ok` may be about to become `unusual`. */
    bool undecided;
} tl_package_health;

typedef struct {
    tl_package_health *packages; /* in the order of their states, and then of their names */
    size_t count;
    tl_arena arena;
} tl_health;

/* Reads one package, or all if `package` is NULL. A package that has neither run nor is expected
 * gives -ENOENT. The caller frees `self` even after a failure. */
int tl_health_read(tl_health *self, tl_store *store, const char *package, int64_t now,
                   tl_error *error);

/* Accepts all zeros. */
void tl_health_free(tl_health *self);

/* The same as rows, for JSON and text. */
enum {
    TL_HEALTH_PACKAGE,
    TL_HEALTH_STATE,
    TL_HEALTH_REASON,
    TL_HEALTH_CAUSE,
    TL_HEALTH_RUN,
    TL_HEALTH_LAST_START,
    TL_HEALTH_NEXT_DUE,
    TL_HEALTH_SUGGESTION,
    TL_HEALTH_FIELDS
};
extern const tl_schema tl_health_schema;

/* Adds a row to a table of tl_health_schema. */
void tl_health_add_row(const tl_package_health *package, tl_table *table);

#endif
