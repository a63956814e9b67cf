/* series.h - a figure's history: its value in each run of a package, and what was usual then. */
#ifndef TL_ANSWERS_SERIES_H
#define TL_ANSWERS_SERIES_H

#include "collector/answers/series/figure.h"

/* Of a span with more runs, evenly spaced ones are measured, and as many again that are in trouble.
 */
enum { TL_SERIES_RUNS_MAX = 400 };

typedef struct {
    const char *package;  /* NULL for that of `last` */
    int64_t since, until; /* times; 0 for any */
    int64_t last;         /* the id of the newest run to include; 0 for any */
    int64_t limit;        /* of the newest runs */
} tl_series_span;

/* Both add members to the open object. A failure sticks in the store. Imported runs, and those that
 * have not ended, are left out. */
void tl_series_json(tl_meter *meter, const tl_series_span *span, tl_buffer *out);

/* Lists the paths, durations, variables and counts of the package's latest runs. */
void tl_series_list_json(tl_store *store, const char *package, tl_buffer *out);

#endif
