/* groups.h - the figures of a column's values that repeat, and of the shapes of its text. */
#ifndef TL_ANSWERS_VERDICT_GROUPS_H
#define TL_ANSWERS_VERDICT_GROUPS_H

#include "collector/answers/verdict/suspects.h"

/* Each adds at most one finding, and returns whether it did. */
bool tl_judge_shapes(tl_path_case *path, const tl_column_case *column);
bool tl_judge_groups(tl_path_case *path, const tl_column_case *column);

/* One value or shape, whose share is a figure with a name such as `group 1f3a`. */
typedef struct {
    bool is_shape;
    uint32_t id;
    const char *label; /* in the profile that last listed it; empty if that may not keep it */
} tl_group;

tl_words tl_group_name(const tl_group *self);
bool tl_group_parse(const char *name, tl_group *group);

/* Lists at most TL_GROUPS_MAX, the commonest first, and returns how many. */
size_t tl_groups_list(const tl_column_profile *column, bool shapes, tl_group *groups);

/* Returns its share of the column's values, or NAN if the profile does not tell. */
double tl_group_measure(tl_group *self, const tl_column_profile *column);

#endif
