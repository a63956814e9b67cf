/* json_text.h - values as strict JSON that loses nothing, even in a reader with only doubles. */
#ifndef TL_VALUE_JSON_TEXT_H
#define TL_VALUE_JSON_TEXT_H

#include "proto/value/value.h"

/* NUL is kept, and a byte that is not UTF-8 becomes the four characters `\xNN`. */
void tl_json_string(tl_span text, tl_buffer *out);

/* Decimals, NaN, infinities and integers beyond 2^53 are strings, as are times and bytes. */
void tl_json_scalar(tl_type type, int scale, const tl_value *value, tl_buffer *out);

/* ---- Columns of TL_JSON_VALUES_SCALE ---- */

/* A JSON string as such a column holds it: in quotes if it could pass for another value, and else
 * as it is. The result lies in `text` or in `room`. */
tl_span tl_json_cell_of_string(tl_span text, tl_buffer *room);

/* Whether such a cell is a string. If so, any quotes that it was given are taken off. */
bool tl_json_cell_is_string(tl_span *cell);

/* Writes a cell with the type that it came with. An array or object is a string of its text, and so
 * are NaN and the infinities, which strict JSON lacks. */
void tl_json_cell(tl_span cell, tl_buffer *out);

#endif
