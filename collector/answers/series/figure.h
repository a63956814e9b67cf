/* figure.h - one of the numbers that the verdict judges, measured in any run of a package. */
#ifndef TL_ANSWERS_SERIES_FIGURE_H
#define TL_ANSWERS_SERIES_FIGURE_H

#include "collector/answers/verdict/figures.h"
#include "collector/store/store.h"

/* A figure is named as a finding names it. What does not apply is NULL. */
typedef struct {
    const char
        *kind; /* `duration`, `variable`, `count`, `check` or `step`; any other needs a path */
    const char *task, *path, *column, *name;
    const char *from_task, *from; /* of a step, the path before it */
} tl_figure;

/* It begins with its first three members. Measure the newest run first. */
typedef struct {
    tl_store *store;
    tl_figure figure;
    tl_arena *arena;

    tl_figure_style style;
    const char *label; /* of a value or shape whose share is the figure */
    uint64_t series;   /* of a count in the log, once it has been found */
    int logs_read, logs_searched;
    tl_arena scratch;
} tl_meter;

/* Returns false if there is no such figure. */
bool tl_meter_open(tl_meter *self);
void tl_meter_close(tl_meter *self);

/* Returns NAN if the run does not have the figure. A failure sticks in the store. */
double tl_meter_read(tl_meter *self, int64_t run);

/* Returns the profile of the figure's path, or NULL. It lasts until the meter is next used. */
const tl_profile *tl_meter_profile(tl_meter *self, int64_t run);

/* Sets the figure to the one behind a run's finding, counted from 1. One that is about no number,
 * such as a renamed column, gets the rows of its path. Returns false if there is no such finding.
 */
bool tl_meter_aim_at_finding(tl_meter *self, int64_t run, int64_t position);

#endif
