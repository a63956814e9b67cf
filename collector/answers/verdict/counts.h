/* counts.h - the counts in the lines that every run prints, such as psql's `INSERT 0 41248`. */
#ifndef TL_ANSWERS_VERDICT_COUNTS_H
#define TL_ANSWERS_VERDICT_COUNTS_H

#include "collector/answers/verdict/suspects.h"

/* `task` stands for the run, as a path with no name. */
void tl_judge_counts(tl_path_case *task, const tl_run_facts *run);

#endif
