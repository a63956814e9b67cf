/* json_rows.h - a batch as JSON Lines: one object for each row. */
#ifndef TL_RENDER_JSON_ROWS_H
#define TL_RENDER_JSON_ROWS_H

#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* Makes what comes before each column's value, in `arena`. Returns NULL for lack of memory. */
const tl_span *tl_json_row_keys(const tl_schema *schema, tl_arena *arena);

void tl_json_rows(const tl_span *keys, const tl_batch *batch, tl_buffer *out);

#endif
