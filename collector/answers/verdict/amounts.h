/* amounts.h - the figures of whole rows and of the run: counts, steps, variables and durations. */
#ifndef TL_ANSWERS_VERDICT_AMOUNTS_H
#define TL_ANSWERS_VERDICT_AMOUNTS_H

#include "collector/answers/verdict/suspects.h"

/* Whether a path's rows are old, repeated, too few or too many. */
void tl_judge_rows(tl_path_case *path);

/* Whether the step before a path lost or multiplied rows. `paths` are all of the run's. */
void tl_judge_step(tl_path_case *path, const tl_path_case *paths);

/* Sets the unit and the noise of a number that may be anything. Returns false for a counter that
 * has begun again, as the day of the month does. */
bool tl_scale_variable(tl_series *series);

/* Judges a variable or a duration. `task` stands for its task, as a path with no name. */
void tl_judge_number(tl_path_case *task, const tl_number_facts *now,
                     const tl_number_facts *const *past);

/* How a figure varies over past runs. All zeros has none, and a NaN is left out. */
typedef struct {
    double runs, sum, squares;
} tl_spread;

void tl_spread_add(tl_spread *self, double value);

/* It is infinite while there are too few runs to tell. */
double tl_spread_variance(const tl_spread *self);

#endif
