/* dataset.h - a table that can be read any number of times, in batches that several cores prepare.
 *
 * Neither a dataset nor a scan of it has a transaction open while it waits, so one that is left
 * unread holds up nobody. */
#ifndef TL_ARROW_DATASET_H
#define TL_ARROW_DATASET_H

#include <stdatomic.h>

#include "collector/arrow/layout.h"

typedef struct {
    tl_arrow_column *columns;
    size_t width, rows;
} tl_arrow_batch;

void tl_arrow_batch_free(tl_arrow_batch *self);

/* What one thread keeps from one batch to the next. */
typedef struct {
    void *state; /* the dataset's own: it starts as NULL, and lives in `arena` */
    tl_arena arena;
    tl_arrow_writer writer;
} tl_dataset_worker;

/* Each kind of dataset has this as its first member. */
typedef struct tl_dataset {
    tl_schema schema;
    size_t batch_count;
    int64_t rows; /* -1 if only reading them can tell */

    /* Sets the count of rows and, unless that is 0, writes each column. Several threads call it. */
    int (*read)(const struct tl_dataset *self, size_t batch, tl_dataset_worker *worker,
                tl_arrow_batch *out, tl_error *error);

    tl_arena arena;
    atomic_int references;
} tl_dataset;

/* Returns `size` bytes of zeros with one reference, or NULL. */
void *tl_dataset_new(size_t size);
void tl_dataset_release(tl_dataset *self);

/* Gives it these columns, under names that are distinct and in UTF-8. */
int tl_dataset_set_fields(tl_dataset *self, tl_field *fields, size_t width, tl_error *error);

/* Runs `work` on this thread and on others, up to one for each core or each of `jobs`. */
void tl_share_work(void *(*work)(void *), void *argument, size_t jobs);

typedef struct tl_dataset_scan tl_dataset_scan;

/* It has its own reference, and costs nothing until it is read. NULL is for lack of memory. */
tl_dataset_scan *tl_dataset_scan_open(tl_dataset *dataset, bool views);
void tl_dataset_scan_close(tl_dataset_scan *self);

/* Gives the next rows, for the caller to free. There are none only
 * at the end. A failure comes after the rows before it, and then again at each call. */
int tl_dataset_scan_next(tl_dataset_scan *self, tl_arrow_batch *out, tl_error *error);

#endif
