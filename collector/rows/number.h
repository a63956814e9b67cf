/* number.h - reads text that holds a number as the nearest double. */
#ifndef TL_ROWS_NUMBER_H
#define TL_ROWS_NUMBER_H

#include "proto/expr/number.h"
#include "proto/value/value_text.h"

/* Only for the common case, whose digits are so few that no two have the same double. */
static inline bool tl_read_short_number(tl_span text, double *number)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    int64_t units;
    int scale;
    if (!tl_short_number_read(text, '.', &units, &scale))
        return false;
    *number = (double)units / powers[scale];
    return true;
}

static inline bool tl_read_number(tl_span text, double *number)
{
    tl_value value;
    if (tl_read_short_number(text, number))
        return true;
    if (!tl_text_is_number(text) || tl_value_parse(TL_DOUBLE, 0, text, &value) != 0)
        return false;
    *number = value.real;
    return true;
}

#endif
