/* groups.h - the figures of a column's values that repeat, and of the shapes of its text. */
#ifndef TL_ANSWERS_VERDICT_GROUPS_H
#define TL_ANSWERS_VERDICT_GROUPS_H

#include "collector/answers/verdict/suspects.h"

/* Each adds at most one finding, and returns whether it did. */
bool tl_judge_shapes(tl_path_case *path, const tl_column_case *column);
bool tl_judge_groups(tl_path_case *path, const tl_column_case *column);

#endif
