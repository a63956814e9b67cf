/* axis.h - one pass over a chart's columns, and their cells as places on an axis. */
#ifndef TL_ANSWERS_CHART_AXIS_H
#define TL_ANSWERS_CHART_AXIS_H

#include "collector/answers/chart/chart.h"

typedef struct {
    tl_store *store;
    const tl_rowset *rowset;
    tl_chart_request request;
    tl_chart *chart;
} tl_scan;

/* The batch has the x column, and then y if the chart has one. */
typedef void tl_scan_visitor(void *context, const tl_batch *batch);

int tl_scan_rows(const tl_scan *self, tl_scan_visitor *visit, void *context, tl_error *error);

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
tl_cell_kind tl_survey_finish(const tl_axis_range *self, tl_axis *axis);

/* bins.c and bars.c */
int tl_scan_bins(const tl_scan *self, tl_error *error);
int tl_scan_bars(const tl_scan *self, tl_error *error);

#endif
