/* judge.h - compares a run with its baseline, and puts the causes before their consequences. */
#ifndef TL_ANSWERS_VERDICT_JUDGE_H
#define TL_ANSWERS_VERDICT_JUDGE_H

#include "collector/answers/verdict/baseline.h"
#include "collector/answers/verdict/finding.h"

/* Returns 0 or -ENOMEM. The verdict points into nothing else, and is freed even after a failure. */
int tl_judge(const tl_run_facts *run, const tl_baseline *baseline, tl_verdict *verdict);

#endif
