#include "collector/sql/order.h"

#include <math.h>
#include <sys/param.h>

#include "collector/rows/number.h"
#include "proto/base/clock.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

int tl_sql_compare_bytes(tl_span left, tl_span right)
{
    size_t shared = MIN(left.size, right.size);
    int order = shared ? memcmp(left.data, right.data, shared) : 0;
    return order ? order : (left.size > right.size) - (left.size < right.size);
}

bool tl_sql_read_number(const tl_sql_value *value, double *number)
{
    if (value->type != SQLITE_INTEGER && value->type != SQLITE_FLOAT)
        return value->type == SQLITE_TEXT && tl_read_number(value->bytes, number);
    *number = value->type == SQLITE_INTEGER ? (double)value->integer : value->real;
    return true;
}

/* The zeros in front that the value does not need: two in 00123, and none in 0.5. */
static size_t padding_of(tl_span text)
{
    size_t at = 0, zeros = 0;
    while (at < text.size && !tl_is_digit(text.data[at]) && text.data[at] != '.')
        at++;
    for (; at + 1 < text.size && text.data[at] == '0' && tl_is_digit(text.data[at + 1]); at++)
        zeros++;
    return zeros;
}

typedef struct {
    const char *name;
    bool padding_counts;
    int rank_of_others; /* where text that is no number goes: 1 for last, -1 for first */
} number_order;

static const number_order number_orders[] = {
    {TL_SQL_NUMBER_ORDER, true, 1},
    {TL_SQL_VALUE_ORDER, false, 1},
    {TL_SQL_NUMBER_ORDER_OTHERS_FIRST, true, -1},
};

static int compare_numbers(void *context, int left_size, const void *left_data, int right_size,
                           const void *right_data)
{
    const number_order *rules = context;
    tl_span left = {left_data, (size_t)left_size}, right = {right_data, (size_t)right_size};
    double one, other;
    if (tl_read_short_number(left, &one) && tl_read_short_number(right, &other) && one != other)
        return one < other ? -1 : 1;
    tl_numeral left_numeral, right_numeral;
    bool left_is = tl_numeral_read(left, &left_numeral);
    bool right_is = tl_numeral_read(right, &right_numeral);
    if (left_is != right_is)
        return (right_is - left_is) * rules->rank_of_others;
    if (!left_is)
        return tl_sql_compare_bytes(left, right);
    int order = tl_numeral_compare(&left_numeral, &right_numeral);
    return order || !rules->padding_counts ? order : (int)padding_of(right) - (int)padding_of(left);
}

bool tl_sql_read_instant(tl_span text, tl_int128 *instant)
{
    /* Nanoseconds reach only the year 2262, and a tenth of a microsecond reaches 9999. */
    static const struct {
        tl_type type;
        int scale;
        int64_t tick;
    } forms[] = {{TL_TIMESTAMPTZ, 7, 100},
                 {TL_TIMESTAMP, 7, 100},
                 {TL_DATE, 0, 86400 * TL_SECOND},
                 {TL_TIMESTAMPTZ, 9, 1},
                 {TL_TIMESTAMP, 9, 1}};
    tl_value value;
    for (size_t i = 0; i < TL_COUNT(forms); i++)
        if (tl_value_parse(forms[i].type, forms[i].scale, text, &value) == 0) {
            *instant =
                (tl_int128)(forms[i].type == TL_DATE ? value.days : value.integer) * forms[i].tick;
            return true;
        }
    return false;
}

/* Whether they differ only in the digits of the date and time, so that their bytes give the order.
 */
static bool are_spelt_alike(tl_span left, tl_span right)
{
    enum { DATE_SIZE = 10 };
    if (left.size != right.size)
        return false;
    bool in_zone = false;
    for (size_t i = 0; i < left.size; i++) {
        char a = left.data[i], b = right.data[i];
        if (a != b && (in_zone || !tl_is_digit(a) || !tl_is_digit(b)))
            return false;
        in_zone |= (i == 0 || i > DATE_SIZE) && (a == '+' || a == '-');
    }
    return true;
}

static int compare_instants(void *unused, int left_size, const void *left_data, int right_size,
                            const void *right_data)
{
    (void)unused;
    tl_span left = {left_data, (size_t)left_size}, right = {right_data, (size_t)right_size};
    tl_int128 left_instant, right_instant;
    if (are_spelt_alike(left, right) || !tl_sql_read_instant(left, &left_instant) ||
        !tl_sql_read_instant(right, &right_instant))
        return tl_sql_compare_bytes(left, right);
    return (left_instant > right_instant) - (left_instant < right_instant);
}

/* As in SQL, 10.00 is a real, and so a quarter of it is not 2. */
static bool is_spelt_whole(tl_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '.' || (text.data[i] | 0x20) == 'e')
            return false;
    return true;
}

static void give_number(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    tl_sql_value value = tl_sql_value_of(arguments[0]);
    tl_value whole;
    double real;
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQLITE_TEXT && is_spelt_whole(value.bytes) &&
             tl_value_parse(TL_INT, 0, value.bytes, &whole) == 0)
        sqlite3_result_int64(context, whole.integer);
    else if (tl_sql_read_number(&value, &real))
        sqlite3_result_double(context, real);
}

static void give_digits(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    tl_sql_value value = tl_sql_value_of(arguments[0]);
    char text[TL_VALUE_TEXT_MAX];
    size_t size = 0;
    if (value.type == SQLITE_INTEGER)
        size = tl_value_format(TL_INT, 0, &(tl_value){.integer = value.integer}, text);
    else if (value.type == SQLITE_FLOAT && isfinite(value.real))
        size = tl_value_format(TL_DOUBLE, 0, &(tl_value){.real = value.real}, text);
    else if (value.type == SQLITE_FLOAT)
        size = (size_t)(stpcpy(text, value.real < 0 ? "-9e999" : "9e999") - text);
    if (size)
        sqlite3_result_text(context, text, (int)size, SQLITE_TRANSIENT);
    else
        sqlite3_result_value(context, arguments[0]);
}

static void give_numeral(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    tl_sql_value value = tl_sql_value_of(arguments[0]);
    if (value.type == SQLITE_INTEGER || value.type == SQLITE_FLOAT)
        give_digits(context, count, arguments);
    else if (value.type == SQLITE_TEXT &&
             (tl_read_short_number(value.bytes, &(double){0}) || tl_text_is_number(value.bytes)))
        sqlite3_result_text(context, value.bytes.data, (int)value.bytes.size, SQLITE_TRANSIENT);
}

void tl_sql_give_true(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    sqlite3_result_int(context, true);
}

int tl_sql_add_orders(sqlite3 *connection)
{
    static const struct {
        const char *name;
        int count;
        void (*give)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"number", 1, give_number},
        {"digits", 1, give_digits},
        {"numeral", 1, give_numeral},
        {TL_SQL_MAY_BE_AT_LEAST, 2, tl_sql_give_true},
        {TL_SQL_MAY_BE_AT_MOST, 2, tl_sql_give_true},
    };
    int status = sqlite3_create_collation(connection, TL_SQL_INSTANT_ORDER, SQLITE_UTF8, NULL,
                                          compare_instants);
    for (size_t i = 0; status == SQLITE_OK && i < TL_COUNT(number_orders); i++)
        status = sqlite3_create_collation(connection, number_orders[i].name, SQLITE_UTF8,
                                          (void *)&number_orders[i], compare_numbers);
    for (size_t i = 0; status == SQLITE_OK && i < TL_COUNT(functions); i++)
        status = sqlite3_create_function(connection, functions[i].name, functions[i].count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                         NULL, functions[i].give, NULL, NULL);
    return status;
}
