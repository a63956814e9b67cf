/* value_filter.h - finds any of millions of values in free text, in a fixed amount of memory.
 *
 * Only letters and digits are compared, with no regard to ASCII case, so a value is found however
 * it was quoted, escaped or spaced. A match begins and ends with a word. It is a Bloom filter: it
 * never misses a value, and once in a long while it hides something else. */
#ifndef TL_STORE_MASKING_VALUE_FILTER_H
#define TL_STORE_MASKING_VALUE_FILTER_H

#include "proto/base/buffer.h"
#include "proto/wire/wire.h"

typedef struct tl_value_filter tl_value_filter;

tl_value_filter *tl_value_filter_new(void);
void tl_value_filter_free(tl_value_filter *self);

void tl_value_filter_add(tl_value_filter *self, tl_span value);
bool tl_value_filter_has(const tl_value_filter *self, tl_span value);

/* Whether the text begins with one that is too long to be there by chance. */
bool tl_value_filter_finds(const tl_value_filter *self, tl_span text);

/* Adds `text` to `out` with the values hidden. If `lenient`, those so short that they may be there
 * by chance are left: under 3 letters, or under 6 digits. */
void tl_value_filter_hide(const tl_value_filter *self, tl_span text, bool lenient, tl_buffer *out);

#endif
