/* real_text.h - floats and doubles as text, for value_text.c. A float travels as a double. */
#ifndef TL_VALUE_REAL_TEXT_H
#define TL_VALUE_REAL_TEXT_H

#include "proto/value/value.h"

/* Writes the fewest digits that read back as the same value. Returns their end. */
char *tl_real_put(char *out, double value, bool single);

/* Reads the nearest value. Returns 0, -EINVAL, or -ERANGE if that would be infinite or zero. */
int tl_real_parse(tl_span text, bool single, double *value);

#endif
