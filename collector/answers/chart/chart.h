/* chart.h - a histogram, scatter plot or column chart of a rowset, as numbers to be drawn.
 *
 * Memory does not depend on the rows. Only finite values are drawn; the rest are counted by kind.
 */
#ifndef TL_ANSWERS_CHART_H
#define TL_ANSWERS_CHART_H

#include "collector/answers/chart/axis.h"
#include "collector/rows/readings.h"
#include "collector/rows/table.h"

typedef enum { TL_HISTOGRAM, TL_SCATTER, TL_COLUMN_CHART, TL_CHART_KINDS } tl_chart_kind;
extern const char *const tl_chart_words[TL_CHART_KINDS];

enum { TL_CHART_BINS_MAX = 512, TL_CHART_LABEL_MAX = 96 };

typedef struct {
    tl_chart_kind kind;
    size_t x;      /* an index in the rowset's schema, as is `y` */
    size_t y;      /* what a scatter plot has upwards, or a column chart sums */
    bool sums;     /* without it, a column chart counts rows */
    size_t x_bins; /* at most this many bins or bars; 0 for 20 */
    size_t y_bins;
    const char *where; /* may be NULL */
} tl_chart_request;

typedef struct {
    tl_span label; /* a longer value than TL_CHART_LABEL_MAX ends in an ellipsis */
    uint64_t rows;
    double sum;
    tl_scalar total; /* the same, with all its digits */
} tl_bar;

typedef struct {
    tl_chart_kind kind;
    uint64_t rows, drawn;
    tl_axis x, y;
    bool has_y;

    /* There are x.bins of them. A scatter plot has that many for each y bin, lowest first. */
    uint64_t *counts;

    /* Tallest first, and each exact. With `crowded`, there were too many values to count them all,
     * and one that makes up under 1/4096 of the whole may be in `rest` and yet beat a bar. */
    tl_bar *bars;
    size_t bar_count;
    tl_bar rest;
    bool crowded;

    tl_table notes; /* tl_remark_schema: about the readings of its columns */
    tl_arena arena;
} tl_chart;

/* Free it whatever the result. -ENOENT means that blocks have gone since the rowset was opened. */
int tl_chart_make(tl_chart *self, tl_store *store, const tl_rowset *rowset,
                  const tl_chart_request *request, tl_error *error);
void tl_chart_free(tl_chart *self);

/* Sets the columns of a request for a first look, judging by the newest rows. */
int tl_chart_suggest(tl_chart_request *request, tl_store *store, const tl_rowset *rowset,
                     tl_error *error);

/* One object, which is left open for the caller to add to. */
void tl_chart_json(const tl_chart *self, tl_buffer *out);

/* ---- For bins.c and bars.c, which fill in a chart ---- */

typedef struct {
    tl_store *store;
    const tl_rowset *rowset;
    tl_chart_request request;
    tl_chart *chart;
} tl_scan;

/* The rows are typed, and have the x column, and then y if the chart has one. `scratch` has room
 * for eight bytes for each of their cells. */
typedef void tl_scan_visitor(void *context, const tl_rows *rows, void *scratch);

int tl_scan_rows(const tl_scan *self, tl_scan_visitor *visit, void *context, tl_error *error);
int tl_scan_bins(const tl_scan *self, tl_error *error);
int tl_scan_bars(const tl_scan *self, tl_error *error);

#endif
