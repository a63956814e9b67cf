/* runs.h - runs, and how each of them went. */
#ifndef TL_ANSWERS_RUNS_H
#define TL_ANSWERS_RUNS_H

#include "collector/rows/table.h"
#include "proto/tapline.pb-c.h"

enum {
    TL_RUN_ID,
    TL_RUN_UUID,
    TL_RUN_PACKAGE,
    TL_RUN_STATUS,
    TL_RUN_EXIT_CODE,
    TL_RUN_SIGNAL,
    TL_RUN_CREATED,
    TL_RUN_START,
    TL_RUN_END,      /* of a crashed run, when it was last seen alive */
    TL_RUN_DURATION, /* in milliseconds; of a live run, so far */
    TL_RUN_FAILED_TASKS,
    TL_RUN_INCOMPLETE, /* records or tapped rows were lost */
    TL_RUN_LOST,
    TL_RUN_DAMAGED,
    TL_RUN_LOSS_REASON,
    TL_RUN_LOGGING,
    TL_RUN_HOST,
    TL_RUN_USER,
    TL_RUN_PID,
    TL_RUN_SILENT_SINCE, /* of a live run whose host is out of contact */
    TL_RUN_PINNED,
    TL_RUN_TROUBLE, /* these four are as the view `execution_verdicts` has them */
    TL_RUN_VERDICT,
    TL_RUN_BASELINE_RUNS,
    TL_RUN_MARK,
    TL_RUN_FIRST_FINDING, /* its message */
    TL_RUN_UNUSUAL,       /* all the findings, as JSON */
    TL_RUN_FULL_NAME,     /* of its package: see rows/lookup.h */
    TL_RUN_FIELDS
};
extern const tl_schema tl_run_schema;

/* Indexed by Tapline__Status, with gaps. */
extern const char *const tl_status_words[TAPLINE__STATUS__SUCCEEDED + 1];

/* The same words in SQL. */
#define TL_SQL_STATUS(column)                                                                      \
    " CASE " column " WHEN 1 THEN 'created' WHEN 2 THEN 'running' WHEN 3 THEN 'canceled'"          \
    " WHEN 6 THEN 'crashed' WHEN 7 THEN 'succeeded' WHEN 9 THEN 'ended' ELSE 'failed' END"

/* Milliseconds that the run `r` or one of its tasks took, or has taken so far. The statement's
 * first two values are TL_SQL_HERE_AND_NOW: only this host's clock can be read from here. */
#define TL_SQL_DURATION(table)                                                                     \
    " max(0, iif(" table ".status = " TL_SQL_RUNNING                                               \
    ", iif(r.host = ?1 AND r.status = " TL_SQL_RUNNING ", max(?2, r.seen_clock),"                  \
    " r.seen_clock) - " table ".start_clock, " table ".duration)) / 1000000"
#define TL_SQL_HERE_AND_NOW tl_sql_text(tl_host_name()), tl_sql_int(tl_clock())

/* Why the run with this id is in trouble, or NULL. store/views.sql has the definition. */
#define TL_SQL_TROUBLE(run) " (SELECT trouble FROM execution_verdicts WHERE execution_id = " run ")"

/* The most rows that any one path of a run has carried. */
#define TL_SQL_BUSIEST_PATH(run)                                                                   \
    " (SELECT iif(max(p.uncounted), NULL, sum(p.rows))"                                            \
    " FROM paths p JOIN tasks t ON t.id = p.task WHERE p.run = " run                               \
    "  GROUP BY t.package_path, p.id_string ORDER BY 1 DESC LIMIT 1)"

const char *tl_host_name(void);

typedef struct {
    const char *name;
    const char *value;
} tl_run_parameter;

/* All zeros, but for `limit`, is every run. */
typedef struct {
    const char *package;    /* from tl_lookup_package */
    Tapline__Status status; /* FAILED also finds a run that succeeded though a part of it failed */
    bool trouble;
    int64_t since; /* a time; 0 for any */
    const tl_run_parameter *parameters;
    size_t parameter_count;
    const char *text; /* its id, or part of its package, its UUID or a NAME=VALUE, in any case */
    int64_t before;   /* only runs older than the one with this id */
    int64_t limit;
} tl_run_filter;

/* Newest first. `more` gets whether the limit left any out. */
int tl_runs_list(tl_store *store, const tl_run_filter *filter, tl_sink *sink, bool *more,
                 tl_error *error);

/* Adds one run to a table of tl_run_schema. */
int tl_run_read(tl_store *store, int64_t run, tl_table *table, tl_error *error);

static inline bool tl_run_is(const tl_value *run, Tapline__Status status)
{
    return strcmp(run[TL_RUN_STATUS].text.data, tl_status_words[status]) == 0;
}

static inline bool tl_run_has_ended(const tl_value *run)
{
    return !tl_run_is(run, TAPLINE__STATUS__CREATED) && !tl_run_is(run, TAPLINE__STATUS__RUNNING);
}

static inline bool tl_run_is_unusual(const tl_value *run)
{
    return !run[TL_RUN_FIRST_FINDING].null;
}

/* Adds a line on the records that a run has lost, if it has lost any. */
void tl_run_explain_loss(const tl_value *run, tl_buffer *out);

/* Whether the run, or a task of it, failed or crashed. */
static inline bool tl_run_went_wrong(const tl_value *run)
{
    return tl_run_is(run, TAPLINE__STATUS__FAILED) || tl_run_is(run, TAPLINE__STATUS__CRASHED) ||
           run[TL_RUN_FAILED_TASKS].integer > 0;
}

#endif
