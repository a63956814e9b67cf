/* fixed.h - lines whose columns have the widths that the probe was given. */
#ifndef TL_PROBE_FIXED_H
#define TL_PROBE_FIXED_H

#include "agent/wrap/probe/row_buffer.h"

/* Gives an empty row buffer its columns. Returns whether the first line is the header. */
bool tl_fixed_add_columns(tl_row_buffer *buffer, tl_span first_line, tl_span second_line);

void tl_fixed_add_row(tl_row_buffer *buffer, tl_span line);

#endif
