/* header.h - the names of a file's columns. */
#ifndef TL_CSV_HEADER_H
#define TL_CSV_HEADER_H

#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* Makes a text column of each of the first `width` cells, or of none if `cells` is NULL. Names are
 * trimmed, a missing one is `Column N`, counting from 0, and a repeated one gets `_2`, `_3` and so
 * on. The result lives in `arena`. Returns 0 or -ENOMEM. */
int tl_csv_header_schema(const tl_column *cells, size_t width, tl_arena *arena, tl_schema *schema);

/* Whether a line is one of those that Markdown puts round a file's text. */
static inline bool tl_csv_is_fence(tl_span line)
{
    return line.size >= 3 && memcmp(line.data, "```", 3) == 0;
}

/* Refuses one that has NUL bytes. */
int tl_csv_check_header(tl_span header, tl_error *error);

/* Whether a header has a space after each separator, as when a person has typed it. */
bool tl_csv_is_padded(tl_span header, tl_span separator);

#endif
