#include "collector/sql/sums.h"

#include <math.h>

#include "proto/value/digits.h"

enum { PLACES = 9 };
#define SHORT_UNITS_MAX 1e15 /* below it, no two decimals have the same double */

typedef enum { SUM, TOTAL, AVERAGE } result_kind;

typedef struct {
    tl_int128 units; /* with PLACES places */
    double rest;     /* of the values that have more digits */
    int64_t count, reals;
} running_sum;

static bool find_units(double value, tl_int128 *units)
{
    for (int places = 0; places <= PLACES; places++) {
        double power = (double)tl_powers_of_ten[places], whole = rint(value * power);
        if (fabs(whole) < SHORT_UNITS_MAX && whole / power == value) {
            *units = (tl_int128)(int64_t)whole * tl_powers_of_ten[PLACES - places];
            return true;
        }
    }
    return false;
}

static void count_in(sqlite3_context *context, sqlite3_value *value, int sign)
{
    running_sum *self = sqlite3_aggregate_context(context, sizeof *self);
    int type = sqlite3_value_type(value);
    if (!self)
        sqlite3_result_error_nomem(context);
    if (!self || type == SQLITE_NULL)
        return;
    tl_int128 units = 0;
    if (type == SQLITE_INTEGER)
        units = (tl_int128)sqlite3_value_int64(value) * tl_powers_of_ten[PLACES];
    else if (!find_units(sqlite3_value_double(value), &units))
        self->rest += sign * sqlite3_value_double(value);
    self->units += sign * units;
    self->count += sign;
    self->reals += type == SQLITE_INTEGER ? 0 : sign;
}

static void add(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    count_in(context, arguments[0], 1);
}

/* As a window moves on. */
static void take_back(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    count_in(context, arguments[0], -1);
}

/* While both of its terms are exact, one division gives the nearest double. */
static double divide(const running_sum *self, int64_t count)
{
    tl_int128 units = self->units;
    int places = PLACES;
    for (; places > 0 && units % 10 == 0; places--)
        units /= 10;
    return (double)units / ((double)tl_powers_of_ten[places] * (double)count) +
           self->rest / (double)count;
}

static void give(sqlite3_context *context)
{
    result_kind kind = *(const result_kind *)sqlite3_user_data(context);
    const running_sum *self = sqlite3_aggregate_context(context, 0) ?: &(running_sum){0};
    tl_int128 whole = self->units / tl_powers_of_ten[PLACES];
    if (self->count == 0 && kind != TOTAL)
        sqlite3_result_null(context);
    else if (kind != SUM || self->reals)
        sqlite3_result_double(context, divide(self, kind == AVERAGE ? self->count : 1));
    else if (whole == (int64_t)whole)
        sqlite3_result_int64(context, (int64_t)whole);
    else
        sqlite3_result_error(context, "integer overflow", -1);
}

int tl_sql_add_sums(sqlite3 *connection)
{
    static const struct {
        const char *name;
        result_kind kind;
    } sums[] = {{TL_SQL_EXACT_PREFIX "sum", SUM},
                {TL_SQL_EXACT_PREFIX "total", TOTAL},
                {TL_SQL_EXACT_PREFIX "avg", AVERAGE}};
    int status = SQLITE_OK;
    for (size_t i = 0; status == SQLITE_OK && i < TL_COUNT(sums); i++)
        status = sqlite3_create_window_function(
            connection, sums[i].name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
            (void *)&sums[i].kind, add, give, give, take_back, NULL);
    return status;
}
