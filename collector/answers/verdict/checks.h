/* checks.h - the findings of a run's checks, which are taps with `alert`. They need no baseline. */
#ifndef TL_ANSWERS_VERDICT_CHECKS_H
#define TL_ANSWERS_VERDICT_CHECKS_H

#include "collector/answers/verdict/facts.h"
#include "collector/answers/verdict/finding.h"
#include "collector/store/store.h"

/* Stands for the condition of a check that has no filter. */
#define TL_CHECK_OF_ANY_ROW "any row"

/* Puts each among the verdict's findings, by the order of the run's paths. A failure sticks in the
 * store. */
void tl_checks_judge(tl_store *store, const tl_run_facts *run, tl_verdict *verdict);

/* Whether the run has a check, or its package a standing one. */
bool tl_checks_apply(tl_store *store, int64_t run);

#endif
