/* judge.h - makes the verdict on a run that has ended, and has it stored. */
#ifndef TL_APP_AFTER_JUDGE_H
#define TL_APP_AFTER_JUDGE_H

#include "collector/app/after/step.h"

extern const tl_step tl_step_verdict;

#endif
