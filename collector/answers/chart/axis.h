/* axis.h - an axis of a chart, and the place that each cell has on it. */
#ifndef TL_ANSWERS_CHART_AXIS_H
#define TL_ANSWERS_CHART_AXIS_H

#include "collector/rows/cursor.h"

typedef struct {
    tl_field field;
    uint64_t finite, nulls, nans, infinities;
    uint64_t others; /* strays, and values that have no place on an axis */

    /* DOUBLE; or DATE or TIMESTAMP, in seconds since 1970 UTC; or TIME, since midnight. */
    tl_type unit;
    double least, most; /* if any is finite */
    bool fractions;     /* some number is not whole, or some instant is not a midnight */
    size_t bins;
    double *edges; /* round numbers: bin i is from edges[i] up to, but without, edges[i + 1] */
} tl_axis;

/* Adds a place on the axis as people write it: 2500, 0.25, 2026-03-31. */
void tl_axis_label(const tl_axis *self, double value, tl_buffer *out);

/* Counts a cell of the typed column at `index` that has no finite place, by its kind. */
void tl_axis_leave_out(tl_axis *self, const tl_rows *rows, size_t index, size_t row);

/* Gives the place of each cell of that column. Those that have none are NaN or infinite. */
void tl_axis_places(const tl_rows *rows, size_t index, double *places);

/* Counts those cells, and widens the axis to take them. */
void tl_axis_survey(tl_axis *self, const tl_rows *rows, size_t index, const double *places);

#endif
