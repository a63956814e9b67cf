#include "collector/sql/sums.h"

#include "collector/sql/order.h"
#include "proto/value/digits.h"

typedef enum { SUM, TOTAL, AVERAGE } result_kind;

typedef struct {
    tl_sum sum;
    int64_t reals, integer_count;
    tl_int128 integers; /* added apart, which is quicker */
} running_sum;

/* `sign` is -1 for a value that has left the window. */
static void count_in(sqlite3_context *context, int count, sqlite3_value **arguments, int sign)
{
    running_sum *self = sqlite3_aggregate_context(context, sizeof *self);
    if (!self) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (count != 1) {
        sqlite3_result_error(context, "sum, total and avg take one argument", -1);
        return;
    }
    tl_sql_value value = tl_sql_value_of(arguments[0]);
    if (value.type != SQLITE_INTEGER)
        value = tl_sql_number_in(&value);
    if (value.type == SQLITE_INTEGER) {
        self->integers += sign * (tl_int128)value.integer;
        self->integer_count += sign;
    }
    if (value.type != SQLITE_FLOAT)
        return;
    tl_sum_add(&self->sum, &(tl_scalar){TL_DOUBLE, 0, {.real = sign * value.real}});
    self->reals += sign;
    if (sign < 0)
        self->sum.count -= 2; /* the value, and its opposite */
}

static void add(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    count_in(context, count, arguments, 1);
}

static void take_back(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    count_in(context, count, arguments, -1);
}

static void give(sqlite3_context *context)
{
    result_kind kind = *(const result_kind *)sqlite3_user_data(context);
    const running_sum *self = sqlite3_aggregate_context(context, 0) ?: &(running_sum){0};
    tl_sum sum = self->sum;
    tl_sum_merge(&sum, &(tl_sum){.count = self->integer_count, .units = self->integers});
    if (sum.count == 0) {
        if (kind == TOTAL)
            sqlite3_result_double(context, 0);
        return;
    }
    tl_scalar total = tl_sum_total(&sum);
    if (kind != SUM || self->reals || total.type != TL_DECIMAL) {
        sqlite3_result_double(context,
                              kind == AVERAGE ? tl_sum_mean(&sum) : tl_scalar_real(&total));
        return;
    }
    tl_int128 whole = total.value.decimal / tl_power_of_ten(total.scale);
    if (whole == (int64_t)whole)
        sqlite3_result_int64(context, (int64_t)whole);
    else
        sqlite3_result_error(context, "integer overflow", -1);
}

/* They are declared with any number of arguments. SQLite will not replace a function of the same
 * name and number while a statement runs, as `SELECT load_extension(...)` does. */
int tl_sql_add_sums(sqlite3 *connection)
{
    static const char *const names[] = {"sum", "total", "avg"};
    static const result_kind kinds[] = {SUM, TOTAL, AVERAGE};
    int status = SQLITE_OK;
    for (size_t i = 0; status == SQLITE_OK && i < TL_COUNT(names); i++)
        status = sqlite3_create_window_function(
            connection, names[i], -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
            (void *)&kinds[i], add, give, give, take_back, NULL);
    return status;
}
