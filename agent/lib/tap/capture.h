/* capture.h - a capture applies one tap to one opening of a path. It filters, samples and spools
 * the rows. */
#ifndef TL_TAP_CAPTURE_H
#define TL_TAP_CAPTURE_H

#include "agent/lib/spool/tail.h"
#include "agent/lib/tap/hold.h"
#include "agent/lib/tap/projection.h"
#include "proto/expr/live_filter.h"

/* Memory that a path's captures share. All zeros is empty. */
typedef struct {
    tl_projection_scratch projection;
    tl_buffer chosen; /* uint32_t: rows of the batch */
    tl_buffer cells;  /* a key's text, or the positions of the rows chosen */
    tl_buffer pieces; /* tl_column: a part of a large batch */
    tl_builder gathered;
    tl_buffer stops; /* tl_stop: where viewers may want to hold this batch */
} tl_capture_scratch;

typedef struct {
    uint64_t key; /* the tap's; 0 for a free place */
    const tl_tap_file *file;
    tl_projection projection;
    tl_live_filter *filter;
    tl_live_filter *breakpoint;
    int sample_column;
    uint64_t candidates; /* rows offered to the sample so far */
    bool selective;      /* it has a filter or a sample */
    bool broken;         /* by these columns, or by a row: what passes is counted as dropped */
    bool told_undecided;
    bool told_breakpoint_failed;
    bool full; /* `max_rows` has turned a row away */
} tl_capture;

/* Fits the tap to the path's columns. If it does not fit, the collector is told why. */
void tl_capture_bind(tl_capture *self, const tl_shape *shape);

/* Stops the capture, and tells the collector why. */
void tl_capture_fail(tl_capture *self, const tl_shape *shape, const char *reason);

/* `position` is that of the batch's first row. */
void tl_capture_take(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                     uint64_t position, tl_tap_counts *counts, tl_capture_scratch *scratch);

/* For rows that passed and cannot be had. */
void tl_capture_miss(const tl_capture *self, uint64_t rows, tl_tap_counts *counts);

void tl_capture_release(tl_capture *self);
void tl_capture_scratch_free(tl_capture_scratch *self);

#endif
