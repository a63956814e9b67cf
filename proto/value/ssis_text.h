/* ssis_text.h - values as SSIS spells them, in a cast to text and in a flat file. */
#ifndef TL_VALUE_SSIS_TEXT_H
#define TL_VALUE_SSIS_TEXT_H

#include "proto/value/value.h"

typedef struct {
    bool as_ssis;       /* `True`, a space before the time, and a GUID in capitals and braces */
    bool without_zeros; /* at the end of a fraction */
    bool decimal_comma;
} tl_spelling;

/* The same as tl_value_print, with these changes. */
void tl_value_spell(tl_type type, int scale, const tl_value *value, tl_spelling spelling,
                    tl_buffer *out);

#endif
