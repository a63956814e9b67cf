/* likeness.h - whether a text could hold a value of a column, judged by those that were seen.
 *
 * It goes by the little that all of them share, so that it errs towards yes. */
#ifndef TL_STORE_MASKING_LIKENESS_H
#define TL_STORE_MASKING_LIKENESS_H

#include "proto/base/buffer.h"

/* All zeros has seen no value, and finds any word alike. */
typedef struct {
    bool seen;
    size_t at_signs, spaces, digits, letters; /* the fewest that a value had */
} tl_value_shape;

void tl_value_shape_learn(tl_value_shape *self, tl_span value);

/* Where every value has an `@`, the text must. Otherwise it needs half as many letters as the
 * shortest, and half as many digits or, if some have none, a space where all have one. */
bool tl_value_shape_fits(const tl_value_shape *self, tl_span text);

#endif
