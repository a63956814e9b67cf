/* quote.h - a value in an error's message. */
#ifndef TL_ROWS_QUOTE_H
#define TL_ROWS_QUOTE_H

#include "proto/rows/schema.h"

/* Adds to `out` as much of a value of these columns as may be shown. */
typedef void tl_censor(void *context, tl_schema columns, tl_span value, tl_buffer *out);

/* For a program that records its errors. Only here is a value still whole, and known by its column:
 * once it is cut and in a sentence, neither a secret nor a masked value can be found. */
void tl_quote_set_censor(tl_censor *censor, void *context);

/* Appends the start of a value, in quotes and on one line. It is of one of `columns`, or all. */
void tl_quote(tl_schema columns, tl_span value, tl_error *error);

static inline void tl_quote_cell(const char *column, tl_span value, tl_error *error)
{
    tl_quote((tl_schema){&(tl_field){column}, 1}, value, error);
}

#endif
