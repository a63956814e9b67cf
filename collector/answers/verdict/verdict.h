/* verdict.h - whether a run that has ended is like the earlier good runs of its package. */
#ifndef TL_ANSWERS_VERDICT_H
#define TL_ANSWERS_VERDICT_H

#include "collector/answers/log/summary.h"
#include "collector/answers/verdict/band.h"
#include "collector/answers/verdict/finding.h"
#include "collector/store/store.h"

/* Only reads the store. The caller frees the verdict even after a failure. `log` is the summary of
 * its log, or NULL if the caller has none. */
int tl_verdict_make(tl_store *store, int64_t run, const tl_log_summary *log, tl_verdict *verdict,
                    tl_error *error);

typedef struct {
    int64_t runs[TL_BASELINE_MAX]; /* oldest first */
    tl_moment moments[TL_BASELINE_MAX];
    size_t count;
} tl_baseline_ids;

/* The runs that it would be compared with now. A failure sticks in the store. */
tl_baseline_ids tl_verdict_baseline(tl_store *store, int64_t run);

#endif
