/* numbers.c - decimals that are held as doubles, and the checks that SQLite does not make. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/tsql/functions/functions.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

/* `text` holds the digits. A double is right to 15 of them, so 2.675 is not 2.67499... */
static tl_numeral numeral_of(tl_sql_value number, char text[TL_VALUE_TEXT_MAX])
{
    if (number.type == SQLITE_INTEGER)
        snprintf(text, TL_VALUE_TEXT_MAX, "%" PRId64, number.integer);
    else
        snprintf(text, TL_VALUE_TEXT_MAX, "%.14e", number.real);
    tl_numeral numeral = {0};
    tl_numeral_read(tl_span_of(text), &numeral);
    return numeral;
}

double tsql_round(tl_sql_value number, int places, bool cut)
{
    char text[TL_VALUE_TEXT_MAX];
    tl_numeral numeral = numeral_of(number, text);
    int64_t kept = MIN(numeral.count, numeral.point + places);
    uint64_t units = 0;
    for (int64_t i = 0; i < kept; i++)
        units = units * 10 + (uint64_t)tl_numeral_take(&numeral.digits);
    units += !cut && kept >= 0 && kept < numeral.count && tl_numeral_take(&numeral.digits) >= 5;
    snprintf(text, sizeof text, "%s%" PRIu64 "e%" PRId64, numeral.negative && units ? "-" : "",
             units, numeral.point - kept);
    return strtod(text, NULL);
}

void tsql_write_fixed(tl_sql_value number, int places, tl_buffer *out)
{
    char text[TL_VALUE_TEXT_MAX];
    if (number.type != SQLITE_INTEGER)
        number.real = tsql_round(number, places, false);
    tl_numeral numeral = numeral_of(number, text);
    if (numeral.negative && numeral.count)
        tl_buffer_add_byte(out, '-');
    int64_t point = numeral.count ? numeral.point : 0;
    for (int64_t i = MIN(point - 1, 0); i < point + places; i++) {
        if (i == point)
            tl_buffer_add_byte(out, '.');
        bool written = i >= 0 && i < numeral.count;
        tl_buffer_add_byte(out, (char)('0' + (written ? tl_numeral_take(&numeral.digits) : 0)));
    }
}

void tsql_write_plainly(tl_sql_value value, tl_buffer *out)
{
    if (value.type == SQLITE_INTEGER)
        tl_buffer_printf(out, "%" PRId64, value.integer);
    else if (value.type == SQLITE_FLOAT)
        tl_value_print(TL_DOUBLE, 0, &(tl_value){.real = value.real}, out);
    else
        tl_buffer_add(out, value.bytes.data, value.bytes.size);
}

int tsql_check_overflow(tl_sql_value value, tsql_type type, tl_error *error)
{
    if (value.type != SQLITE_FLOAT || (isfinite(value.real) && !tsql_is_whole(type)))
        return 0;
    return tl_fail(error, -EINVAL, "error 8115: the arithmetic overflows %s",
                   tsql_is_whole(type) ? "bigint" : "float");
}

static int fail_digits(tsql_call *call)
{
    return tsql_fail(call, 8115,
                     "a decimal has at most %d significant digits here; use bigint or float",
                     TSQL_EXACT_DIGITS);
}

int tsql_check_digits(tsql_call *call, tl_sql_value value, int places)
{
    char text[TL_VALUE_TEXT_MAX];
    tl_numeral numeral = {0};
    if (value.type == SQLITE_INTEGER)
        numeral = numeral_of(value, text);
    else if (value.type == SQLITE_TEXT)
        tl_numeral_read(value.bytes, &numeral);
    return MIN(numeral.count, numeral.point + places) > TSQL_EXACT_DIGITS ? fail_digits(call) : 0;
}

int tsql_run_round(tsql_call *call)
{
    enum { PLACES_MAX = 400, BIGINT_DIGITS = 19 };
    tl_sql_value number = call->arguments[0];
    int places = (int)MAX(MIN(call->arguments[1].integer, PLACES_MAX), -PLACES_MAX);
    bool cut = call->arguments[2].integer;
    if (number.type != SQLITE_INTEGER)
        return tsql_give(call, tl_sql_real(tsql_round(number, places, cut)));
    tl_int128 unit = tl_power_of_ten(MIN(MAX(-places, 0), BIGINT_DIGITS + 1));
    tl_int128 half = cut ? 0 : number.integer < 0 ? -unit / 2 : unit / 2;
    tl_int128 rounded = (number.integer + half) / unit * unit;
    if (rounded < INT64_MIN || rounded > INT64_MAX)
        return tsql_fail(call, 8115, "ROUND overflows bigint");
    return tsql_give(call, tl_sql_int(rounded));
}

/* The result of arithmetic. Its last places may be rounded, but never its whole part. */
int tsql_run_decimal(tsql_call *call)
{
    bool too_large = fabs(tsql_real(call->arguments[0])) >= pow(10, TSQL_EXACT_DIGITS);
    return too_large ? fail_digits(call) : tsql_run_round(call);
}

int tsql_run_divisor(tsql_call *call)
{
    if (tsql_real(call->arguments[0]) == 0)
        return tsql_fail(call, 8134, "division by zero; NULLIF(divisor, 0) gives NULL instead");
    return tsql_give(call, call->arguments[0]);
}

int tsql_run_top(tsql_call *call)
{
    if (call->arguments[0].type != SQLITE_INTEGER || call->arguments[0].integer < 0)
        return tsql_fail(call, 1014, "TOP takes a number of rows, not NULL or a negative");
    return tsql_give(call, call->arguments[0]);
}
