/* first_row.h - whether the first row of a table is its header. Probes and packages both ask here.
 */
#ifndef TL_CSV_FIRST_ROW_H
#define TL_CSV_FIRST_ROW_H

#include "proto/rows/batch.h"

typedef enum {
    TL_FIRST_ROW_LIKELY_HEADER,   /* it has only words, but so may a row */
    TL_FIRST_ROW_EVIDENT_HEADER,  /* it has no value, and a word over a column of values */
    TL_FIRST_ROW_DOUBTFUL_HEADER, /* it has signs of both */
    TL_FIRST_ROW_DATA,
} tl_first_row;

/* Rows past this many are not looked at. */
#define TL_FIRST_ROW_SAMPLE 64

/* `cells` has the first row and then any number of the rows below it, each of `width` texts. */
tl_first_row tl_first_row_judge(const tl_column *cells, size_t width, size_t rows);

/* What to warn of, or NULL. It quotes no cell, and ends with the setting `header`. */
const char *tl_first_row_warning(tl_first_row self);

/* Whether a text is a number, a date, a time or an amount. */
bool tl_csv_is_numeric(tl_span text);

#endif
