/* functions.h - the functions and collations that give SQLite T-SQL's meanings.
 *
 * The translator has converted the arguments to the right types. A function is not called if one
 * of them is NULL, and its errors have SQL Server's numbers. */
#ifndef TL_TSQL_FUNCTIONS_H
#define TL_TSQL_FUNCTIONS_H

#include <stdio.h>
#include <time.h>

#include "collector/store/store.h"
#include "collector/tsql/types.h"
#include "proto/value/calendar.h"
#include "proto/value/time_text.h"

/* Returns false if memory ran out. */
bool tsql_add_functions(sqlite3 *connection);

/* One call. The result is `value` if that is set, and otherwise `text`. */
typedef struct {
    const tl_sql_value *arguments;
    int count;
    tl_sql_value value;
    tl_buffer text;
    tl_error *error;
} tsql_call;

typedef int tsql_routine(tsql_call *call);

#define tsql_fail(call, number, format, ...)                                                       \
    tl_fail((call)->error, -EINVAL, "error " #number ": " format __VA_OPT__(, ) __VA_ARGS__)

static inline int tsql_give(tsql_call *call, tl_sql_value value)
{
    call->value = value;
    return 0;
}

/* ---- convert.c ---- */

enum { TSQL_NO_STYLE = -1 };

tsql_routine tsql_run_convert;
bool tsql_knows_style(tsql_type from, tsql_type to, int style);

/* ---- dates.c ---- */

tsql_routine tsql_run_dateadd, tsql_run_datediff, tsql_run_datepart;

/* A date part's number, or -1. */
int tsql_unit_named(const char *name);
bool tsql_unit_is_of_dates(int unit); /* a day or more */

/* A time with no date is on 1900-01-01. */
bool tsql_time_read(tl_span text, tl_moment *time);

/* Rounds it to the type. False if it is outside the type's years. */
bool tsql_time_write(tl_moment time, tsql_type type, tl_buffer *out);

/* The same as a call's result. */
int tsql_give_time(tsql_call *call, tl_moment time, tsql_type type);

#define TSQL_DAY  (TL_DAY_SECONDS * INT64_C(1000000000))
#define TSQL_1900 ((tl_int128)-25567 * TSQL_DAY)

/* Returns the nanoseconds past the second. */
int64_t tsql_time_split(tl_moment time, struct tm *parts);

/* ---- format.c ---- */

tsql_routine tsql_run_format, tsql_run_message;
bool tsql_knows_pattern(const char *pattern, tsql_type type);

/* By a custom pattern of .NET's, with `_` for a space in place of the next number's zero. */
bool tsql_write_time_as(tl_moment time, tl_span pattern, tl_buffer *out);

/* ---- numbers.c ---- */

tsql_routine tsql_run_round, tsql_run_decimal, tsql_run_divisor, tsql_run_top;

static inline double tsql_real(tl_sql_value number)
{
    return number.type == SQLITE_INTEGER ? (double)number.integer : number.real;
}

/* Half away from zero, or with `cut` towards it, as if the number were its first 15 digits. */
double tsql_round(tl_sql_value number, int places, bool cut);

/* SQLite goes on with a float where an integer overflows, and with infinity where a float does. */
int tsql_check_overflow(tl_sql_value value, tsql_type type, tl_error *error);

void tsql_write_fixed(tl_sql_value number, int places, tl_buffer *out);

/* Fails if a whole number or a text would lose digits as a decimal with that many places. */
int tsql_check_digits(tsql_call *call, tl_sql_value value, int places);

/* Any value that is not NULL, with nothing lost. */
void tsql_write_plainly(tl_sql_value value, tl_buffer *out);

/* ---- strings.c ---- */

tsql_routine tsql_run_length, tsql_run_case, tsql_run_reverse, tsql_run_substring, tsql_run_right,
    tsql_run_find, tsql_run_replace, tsql_run_like;

/* Ignores case and trailing spaces. */
int tsql_compare_text(tl_span left, tl_span right);

#endif
