/* contrast.h - shows values so that the reader can see how they differ.
 *
 * Every answer that sets one value against another uses these, in text and in the dashboard. */
#ifndef TL_ANSWERS_CONTRAST_H
#define TL_ANSWERS_CONTRAST_H

#include "proto/value/value.h"

/* Adds a cell to a sentence: NULL, or its text, in quotes unless it is a number, and cut if long.
 * A character that cannot be seen, or that passes for another, is written as `\u00A0`. */
void tl_cell_quote(const tl_value *text, tl_buffer *out);

/* Adds `'old' → 'new'`, with long texts cut down to the part where they begin to differ. With
 * `bare`, a text that is a single word needs no quotes either. */
void tl_contrast_quote(const tl_value *before, const tl_value *after, bool bare, tl_buffer *out);

/* Says where and how two texts differ, as in `character 4: a space → U+00A0 no-break space`. The
 * result lies in `scratch`. It is NULL if the difference is plain at a glance, or there is none. */
tl_value tl_contrast_explain(const tl_value *before, const tl_value *after, tl_buffer *scratch);

/* Adds such an explanation in brackets, unless it is NULL. */
void tl_contrast_append(const tl_value *explanation, tl_buffer *out);

#endif
