/* trace.h - follows the rows that have one key through each path of a run. */
#ifndef TL_ANSWERS_TRACE_H
#define TL_ANSWERS_TRACE_H

#include "collector/rows/readings.h"
#include "collector/rows/table.h"

typedef struct {
    int64_t run;
    const char *column, *value;
    int64_t pass; /* narrows the paths that are in a package's loop, unless it is 0 */
    tl_overrides overrides;
} tl_trace_request;

enum {
    TL_TRACE_RUN,
    TL_TRACE_PACKAGE,
    TL_TRACE_COLUMN,
    TL_TRACE_VALUE,
    TL_TRACE_FOUND,
    TL_TRACE_FIELDS
};

enum {
    TL_STEP_NUMBER, /* from 1 */
    TL_STEP_TASK,
    TL_STEP_PATH,
    TL_STEP_LABEL,
    TL_STEP_VERDICT, /* seen, changed, multiplied, reduced, dropped, absent or not_captured */
    TL_STEP_REASON,  /* why rows may have passed unseen, as one word; NULL if none can have */
    TL_STEP_ROWS,    /* that were found; NULL if not captured */
    TL_STEP_AFTER,   /* the step that it is measured against, if there is one */
    TL_STEP_MESSAGE,
    TL_STEP_FIELDS
};

typedef struct {
    tl_table summary; /* one row */
    tl_table steps, cells;
    tl_table notes; /* tl_remark_schema */
} tl_trace;

/* The caller frees it even after a failure. It is -ENOENT if no path has the column. */
int tl_trace_read(tl_trace *self, tl_store *store, const tl_trace_request *request,
                  tl_error *error);

/* One line: an object with the summary's fields, and `steps`, `cells` and `notes`. */
void tl_trace_json(const tl_trace *self, tl_buffer *out);

/* Accepts all zeros. */
void tl_trace_free(tl_trace *self);

#endif
