/* prefilter.h - a quick test that spares most messages the rules of credentials.h.
 *
 * Every credential comes with a clue, which is one of a few short strings such as `pass` or `@`.
 * Most messages have none of them, and one pass in vector instructions shows that. */
#ifndef TL_SECRETS_PREFILTER_H
#define TL_SECRETS_PREFILTER_H

#include "proto/base/buffer.h"

enum { TL_CLUE_SIZE = 4, TL_CLUE_GROUPS = 3, TL_CLUES_MAX = 40 };

/* All zeros at first. The tables are made when they are first needed. */
typedef struct {
    /* For each place in a clue, and the low four bits of a byte there, a bit for each of a group's
     * eight buckets that has such a clue. */
    uint8_t buckets[TL_CLUE_GROUPS][TL_CLUE_SIZE][16];
    uint32_t bytes[TL_CLUES_MAX], ignored[TL_CLUES_MAX];
    bool ready;
} tl_prefilter;

/* False if the text certainly has no credential. */
bool tl_prefilter_matches(tl_prefilter *self, tl_span text);

#endif
