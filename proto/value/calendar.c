#include "proto/value/calendar.h"

/* Years are counted from March, which puts the leap day last, and repeat every 400. */
enum { CYCLE_YEARS = 400, CYCLE_DAYS = 146097, MARCH_0000_TO_1970 = 719468 };

static int days_before_year(int year_of_cycle)
{
    return year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100 + year_of_cycle / 400;
}

/* From March, each five months have 153 days. */
static int days_before_month(int months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

tl_date tl_date_of_days(int64_t days)
{
    days += MARCH_0000_TO_1970;
    int64_t cycle = (int64_t)tl_floor_divide(days, CYCLE_DAYS);
    int day = (int)(days - cycle * CYCLE_DAYS);
    int year = day / 365;
    year -= days_before_year(year) > day;
    day -= days_before_year(year);
    int month = (5 * day + 2) / 153;
    return (tl_date){cycle * CYCLE_YEARS + year + (month >= 10), (month + 2) % 12 + 1,
                     day - days_before_month(month) + 1};
}

int64_t tl_days_of_date(tl_date date)
{
    int64_t year = date.year - (date.month <= 2);
    int64_t cycle = (int64_t)tl_floor_divide(year, CYCLE_YEARS);
    return cycle * CYCLE_DAYS + days_before_year((int)(year - cycle * CYCLE_YEARS)) +
           days_before_month((date.month + 9) % 12) + date.day - 1 - MARCH_0000_TO_1970;
}

int tl_days_in_month(int64_t year, int month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}
