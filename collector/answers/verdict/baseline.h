/* baseline.h - which earlier runs teach what is usual. */
#ifndef TL_ANSWERS_VERDICT_BASELINE_H
#define TL_ANSWERS_VERDICT_BASELINE_H

#include "collector/answers/verdict/band.h"
#include "collector/answers/verdict/facts.h"

enum {
    TL_RECENT_RUNS = 35,     /* that teach: five weeks of a nightly job, with a turn of the month */
    TL_CANDIDATE_RUNS = 100, /* the latest, among which those are looked for */
    TL_LASTING_RUNS = 4,     /* in a row with the same finding, which make it the new usual */
    TL_LASTING_WEEKS = 3,    /* the same, for runs on one day of the week */
};

typedef struct {
    tl_run_facts *runs[TL_BASELINE_MAX]; /* oldest first */
    tl_moment moments[TL_BASELINE_MAX];
    size_t count;
} tl_baseline;

/* Chooses among earlier runs, which are listed oldest first. The caller leaves out any that failed,
 * had an error or is marked bad, and lists at most TL_CANDIDATE_RUNS that are not distant. */
void tl_baseline_choose_runs(tl_baseline *self, tl_run_facts *earlier, size_t count, int64_t time);

/* Whether findings of this kind are about how much there is, and not about what it is like. */
bool tl_is_about_amount(const char *kind);

#endif
