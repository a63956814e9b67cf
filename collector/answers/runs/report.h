/* report.h - all that a run's progress report says, as it stood at one moment. */
#ifndef TL_ANSWERS_RUNS_REPORT_H
#define TL_ANSWERS_RUNS_REPORT_H

#include "collector/answers/log/events.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/runs/taps.h"
#include "collector/answers/runs/tasks.h"

/* A parameter, a variable's latest value, or a detail. */
enum { TL_VALUE_TASK, TL_VALUE_NAME, TL_VALUE_TEXT, TL_VALUE_SENSITIVE, TL_VALUE_FIELDS };

typedef enum {
    TL_REPORT_TASKS,
    TL_REPORT_PATHS,
    TL_REPORT_TAPS,
    TL_REPORT_PARAMETERS,
    TL_REPORT_VARIABLES,
    TL_REPORT_DETAILS,
    TL_REPORT_MESSAGES,
    TL_REPORT_PROFILES, /* of tapped paths, each from a sample */
    TL_REPORT_NOTES,
    TL_REPORT_SECTIONS
} tl_report_section;

typedef struct {
    tl_table run; /* one row */
    tl_table sections[TL_REPORT_SECTIONS];
} tl_report;

/* What keeps the report of a huge run short. Whatever they leave out, a note says so, unless
 * they ask for no messages or profiles at all. */
typedef struct {
    int64_t tasks;
    int64_t paths;
    int64_t values;   /* of each kind */
    int64_t messages; /* see tl_events_read_digest */
    int64_t profiles; /* paths that are profiled */
    int64_t columns;  /* of each of those */
} tl_report_bounds;

#define TL_REPORT_BRIEF ((tl_report_bounds){200, 200, 200, 30, 8, 40})
#define TL_REPORT_WHOLE                                                                            \
    ((tl_report_bounds){INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX})

/* Reads it in one transaction. The caller frees it even after a failure. */
int tl_report_read(tl_report *self, tl_store *store, int64_t run, tl_report_bounds bounds,
                   tl_error *error);

/* Accepts all zeros. */
void tl_report_free(tl_report *self);

#endif
