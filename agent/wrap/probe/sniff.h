/* sniff.h - tells what kind of input a probe has, from its first lines and its options. */
#ifndef TL_PROBE_SNIFF_H
#define TL_PROBE_SNIFF_H

#include "agent/wrap/probe/line.h"
#include "agent/wrap/probe/row_buffer.h"

typedef struct {
    tl_input input; /* neither ANY nor TSV */
    char separator; /* of CSV's fields, or else of lines */
    size_t start;   /* of the first row */
    size_t title;   /* where the lines begin that lead up to a PRINTED table's first row */
    size_t header;  /* where the header begins, with any rules round it; `start` if there is none */
    bool may_be_dump; /* it is a TSV with no sign of quoting */
} tl_input_format;

/* Whether one of the first `lines` could be the header of a table with a column of secrets. */
bool tl_may_head_secrets(tl_span head, size_t lines, tl_row_buffer *buffer);

/* Gives an empty row buffer its columns, and warns of what was doubtful. Input that is nothing
 * else is plain lines. Unless `head` is `whole`, it returns false if it takes more text to tell. */
bool tl_sniff(tl_span head, bool whole, tl_row_buffer *buffer, tl_input_format *format);

#endif
