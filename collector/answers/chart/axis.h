/* axis.h - an axis of a chart, and the place that each cell has on it. */
#ifndef TL_ANSWERS_CHART_AXIS_H
#define TL_ANSWERS_CHART_AXIS_H

#include "proto/rows/batch.h"

typedef struct {
    tl_field field;
    uint64_t finite, nulls, nans, infinities;
    uint64_t others; /* not numbers, or not dates if most are */

    /* DOUBLE; or DATE or TIMESTAMP, in seconds since 1970 UTC; or TIME, since midnight. */
    tl_type unit;
    double least, most; /* if any is finite */
    size_t bins;
    double *edges; /* round numbers: bin i is from edges[i] up to, but without, edges[i + 1] */
} tl_axis;

/* Adds a place on the axis as people write it: 2500, 0.25, 2026-03-31. */
void tl_axis_label(const tl_axis *self, double value, tl_buffer *out);

typedef enum {
    TL_CELL_NUMBER,
    TL_CELL_MOMENT,
    TL_CELL_NULL,
    TL_CELL_NAN,
    TL_CELL_INFINITY,
    TL_CELL_OTHER,
    TL_CELL_KINDS
} tl_cell_kind;

/* `place` is set for a number or a moment. */
tl_cell_kind tl_cell_read(const tl_column *column, size_t row, double *place);

/* What a column's cells were. All zeros has seen none. */
typedef struct {
    uint64_t counts[TL_CELL_KINDS];
    double least[2], most[2]; /* of numbers, and of moments */
    bool fractions;           /* some number is not whole */
    bool times;               /* some moment is not a midnight */
} tl_axis_range;

tl_cell_kind tl_axis_range_add(tl_axis_range *self, const tl_column *column, size_t row,
                               double *place);

/* Fills in the axis, but for its bins. Returns the kind of cell that it takes. */
tl_cell_kind tl_axis_range_finish(const tl_axis_range *self, tl_axis *axis);

#endif
