/* sieve.h - finds any of millions of values in free text, in a fixed amount of memory.
 *
 * Only letters and digits are compared, with no regard to ASCII case, so a value is found however
 * it was quoted, escaped or spaced. A match begins and ends with a word. It is a Bloom filter: it
 * never misses a value, and once in a long while it hides something else. */
#ifndef TL_BUNDLE_SIEVE_H
#define TL_BUNDLE_SIEVE_H

#include "proto/base/buffer.h"
#include "proto/wire/wire.h"

typedef struct tl_sieve tl_sieve;

tl_sieve *tl_sieve_new(void);
void tl_sieve_free(tl_sieve *self);

void tl_sieve_add(tl_sieve *self, tl_span value);
bool tl_sieve_has(const tl_sieve *self, tl_span value);

/* Whether the text begins with one that is too long to be there by chance. */
bool tl_sieve_finds(const tl_sieve *self, tl_span text);

/* Adds `text` to `out` with the values hidden. If `lenient`, those so short that they may be there
 * by chance are left: under 3 letters, or under 6 digits. */
void tl_sieve_hide(const tl_sieve *self, tl_span text, bool lenient, tl_buffer *out);

#endif
