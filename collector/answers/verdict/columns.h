/* columns.h - judges a path's columns: which there are, and what is in each. */
#ifndef TL_ANSWERS_VERDICT_COLUMNS_H
#define TL_ANSWERS_VERDICT_COLUMNS_H

#include "collector/answers/verdict/suspects.h"

/* Adds at most one finding for each column. */
void tl_judge_columns(tl_path_case *path);

#endif
