/* value_text.h - the one text of each value, and the value of a text.
 *
 * Reading back what was written gives the same value, bit for bit, in every locale and zone. */
#ifndef TL_VALUE_VALUE_TEXT_H
#define TL_VALUE_VALUE_TEXT_H

#include "proto/value/value.h"

#define TL_VALUE_TEXT_MAX 64

/* Writes a value that is not NULL, TEXT or BYTES, with no terminator. Returns the size. */
size_t tl_value_format(tl_type type, int scale, const tl_value *value,
                       char text[TL_VALUE_TEXT_MAX]);

/* Adds the text of any value that is not NULL. TEXT is added as it is, BYTES in hexadecimal. */
void tl_value_print(tl_type type, int scale, const tl_value *value, tl_buffer *out);

/* Reads a value of any type but BYTES. A TEXT result points into `text`. Returns 0, -EINVAL if the
 * text is no such value, or -ERANGE if the type cannot hold it without losing a digit. */
int tl_value_parse(tl_type type, int scale, tl_span text, tl_value *value);

/* Whether text holds a decimal number: a sign, digits with a point, an exponent, outer spaces. */
bool tl_text_is_number(tl_span text);

/* Orders two such texts by their exact values, however many digits they have. */
int tl_number_text_compare(tl_span left, tl_span right);

#endif
