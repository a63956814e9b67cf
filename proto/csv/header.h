/* header.h - whether a table's first row is its header, and the names of its columns. */
#ifndef TL_CSV_HEADER_H
#define TL_CSV_HEADER_H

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

/* Makes a text column of each of the first `width` cells, or of none if `cells` is NULL. Names are
 * trimmed, a missing one is `Column N`, counting from 0, and a repeated one gets `_2`, `_3` and so
 * on. The result lives in `arena`. Returns 0 or -ENOMEM. */
int tl_csv_header_schema(const tl_column *cells, size_t width, tl_arena *arena, tl_schema *schema);

/* Whether a line is one of those that Markdown puts round a file's text. */
static inline bool tl_csv_is_fence(tl_span line)
{
    return line.size >= 3 && memcmp(line.data, "```", 3) == 0;
}

/* Refuses a header that has NUL bytes. */
int tl_csv_check_header(tl_span header, tl_error *error);

/* Whether a header has a space after each separator, as when a person has typed it. */
bool tl_csv_is_padded(tl_span header, tl_span separator);

#endif
