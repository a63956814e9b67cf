/* taps_read.h - what taps.c has planned, and how one block is decoded by that plan. */
#ifndef TL_ARROW_TAPS_READ_H
#define TL_ARROW_TAPS_READ_H

#include "collector/arrow/dataset.h"
#include "collector/rows/rowset.h"

/* In place of a column of a run's rowset. */
enum { TL_PLAN_ABSENT = -1, TL_PLAN_RUN = -2, TL_PLAN_STRAYS = -3 };

typedef struct {
    int column;
    tl_reading reading; /* the run's own, but with the dataset's type and scale */
} tl_planned_column;

typedef struct {
    int64_t run;
    tl_rowset *rowset;
    size_t first_batch;
    tl_planned_column *columns; /* one for each of the dataset's */
} tl_planned_run;

typedef struct {
    tl_dataset dataset;
    tl_home home;
    const char *where;
    tl_planned_run *runs;
    size_t run_count;
} tl_taps_plan;

/* The `read` of a tl_taps_plan, whose batches are the blocks of its runs. */
int tl_taps_plan_read(const tl_dataset *dataset, size_t batch, tl_dataset_worker *worker,
                      tl_arrow_batch *out, tl_error *error);

#endif
