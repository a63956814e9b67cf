/* json_text.h - values as strict JSON that loses nothing, even in a reader with only doubles. */
#ifndef TL_VALUE_JSON_TEXT_H
#define TL_VALUE_JSON_TEXT_H

#include "proto/value/value.h"

/* NUL is kept, and a byte that is not UTF-8 becomes the four characters `\xNN`. */
void tl_json_string(tl_span text, tl_buffer *out);

/* Decimals, NaN, infinities and integers beyond 2^53 are strings, as are times and bytes. */
void tl_json_scalar(tl_type type, int scale, const tl_value *value, tl_buffer *out);

#endif
