/* header.h - the names of a file's columns. */
#ifndef TL_CSV_HEADER_H
#define TL_CSV_HEADER_H

#include "proto/arena.h"
#include "proto/batch.h"

/* Makes a text column of each of the first `width` cells, or of none if `cells` is NULL. Names are
 * trimmed, a missing one is `Column N`, counting from 0, and a repeated one gets `_2`, `_3` and so
 * on. The result lives in `arena`. Returns 0 or -ENOMEM. */
int tl_csv_header_schema(const tl_column *cells, size_t width, tl_arena *arena, tl_schema *schema);

/* Without the spaces round it, no-break spaces among them. */
tl_span tl_csv_trim(tl_span text);

#endif
