/* calendar.h - the Gregorian calendar, carried back and forward without end. */
#ifndef TL_VALUE_CALENDAR_H
#define TL_VALUE_CALENDAR_H

#include "proto/value/value.h"

#define TL_DAY_SECONDS 86400

typedef struct {
    int64_t year;
    int month, day; /* both from 1 */
} tl_date;

/* Division that rounds down, as times before 1970 need. The divisor is positive. */
static inline tl_int128 tl_floor_divide(tl_int128 value, int64_t divisor)
{
    if (value >= 0 && value <= INT64_MAX)
        return (int64_t)value / divisor;
    return value / divisor - (value % divisor < 0);
}

/* Days count from 1970-01-01. */
tl_date tl_date_of_days(int64_t days);
int64_t tl_days_of_date(tl_date date);

int tl_days_in_month(int64_t year, int month);

#endif
