/* line.h - the lines of a probe's input, and what can be told from a glance at them. */
#ifndef TL_PROBE_LINE_H
#define TL_PROBE_LINE_H

#include "proto/base/span.h"

/* Takes a line off the front of `text`, and gives it without its line break. */
tl_span tl_take_line(tl_span *text, char line_end);

/* Whether a line could be a row. `mark` is a table's separator, or `{` for JSON. */
bool tl_looks_like_row(tl_span line, char mark);

/* Whether a line is such as `(12 rows)`. */
bool tl_is_row_count(tl_span line);

/* Whether some cell of these tab-separated lines is this text. */
bool tl_has_tab_cell(tl_span lines, const char *cell);

#endif
