#include "collector/sql/order.h"

#include <sys/param.h>

#include "proto/value/reading.h"
#include "proto/value/value_text.h"

const char *const tl_sql_order_names[] = {"binary", "number", "instant"};

bool tl_sql_read_instant(tl_span text, tl_scalar *instant)
{
    /* Nanoseconds reach only the year 2262, and a microsecond reaches 9999. */
    static const int scales[] = {9, 6};
    if (text.size < strlen("2026-01-31") || text.data[strlen("2026")] != '-')
        return false;
    for (size_t i = 0; i < TL_COUNT(scales); i++) {
        *instant = (tl_scalar){TL_TIMESTAMPTZ, scales[i]};
        if (tl_reading_read(&(tl_reading){instant->type, instant->scale}, text, &instant->value))
            return !instant->value.null;
    }
    return false;
}

/* Whether only the digits of the date and time differ, so that the bytes give the order. */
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

int tl_sql_order_compare(tl_sql_order order, tl_span left, tl_span right)
{
    tl_scalar one, other;
    if (order == TL_BY_NUMBER && tl_text_is_number(left) && tl_text_is_number(right))
        return tl_number_text_compare(left, right);
    if (order == TL_BY_INSTANT && !are_spelt_alike(left, right) &&
        tl_sql_read_instant(left, &one) && tl_sql_read_instant(right, &other))
        return tl_scalar_compare(&one, &other);
    size_t shared = MIN(left.size, right.size);
    int bytes = shared ? memcmp(left.data, right.data, shared) : 0;
    return bytes ? bytes : (left.size > right.size) - (left.size < right.size);
}

int tl_sql_compare(tl_sql_order order, const tl_sql_value *left, const tl_sql_value *right)
{
    static const int classes[] = {[SQLITE_NULL] = 0,
                                  [SQLITE_INTEGER] = 1,
                                  [SQLITE_FLOAT] = 1,
                                  [SQLITE_TEXT] = 2,
                                  [SQLITE_BLOB] = 3};
    if (classes[left->type] != classes[right->type] || left->type == SQLITE_NULL)
        return classes[left->type] - classes[right->type];
    if (left->type == SQLITE_TEXT || left->type == SQLITE_BLOB)
        return tl_sql_order_compare(left->type == SQLITE_TEXT ? order : TL_BY_BYTES, left->bytes,
                                    right->bytes);
    /* On x86-64 and Arm, a long double holds every integer and every real. */
    long double one = left->type == SQLITE_INTEGER ? (long double)left->integer : left->real;
    long double other = right->type == SQLITE_INTEGER ? (long double)right->integer : right->real;
    return (one > other) - (one < other);
}

static int collate(void *order, int left_size, const void *left, int right_size, const void *right)
{
    return tl_sql_order_compare(*(const tl_sql_order *)order, (tl_span){left, (size_t)left_size},
                                (tl_span){right, (size_t)right_size});
}

int tl_sql_add_orders(sqlite3 *connection)
{
    static const tl_sql_order orders[] = {TL_BY_NUMBER, TL_BY_INSTANT};
    int status = SQLITE_OK;
    for (size_t i = 0; status == SQLITE_OK && i < TL_COUNT(orders); i++)
        status = sqlite3_create_collation(connection, tl_sql_order_names[orders[i]], SQLITE_UTF8,
                                          (void *)&orders[i], collate);
    return status;
}

tl_sql_value tl_sql_number_in(const tl_sql_value *value)
{
    tl_value number;
    if (value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT)
        return *value;
    if (value->type != SQLITE_TEXT || !tl_text_is_number(value->bytes))
        return tl_sql_null();
    if (tl_value_parse(TL_INT, 0, value->bytes, &number) == 0)
        return tl_sql_int(number.integer);
    return tl_value_parse(TL_DOUBLE, 0, value->bytes, &number) == 0 ? tl_sql_real(number.real)
                                                                    : tl_sql_null();
}

tl_scalar tl_sql_scalar(const tl_sql_value *value)
{
    if (value->type == SQLITE_INTEGER)
        return (tl_scalar){TL_INT, 0, {.integer = value->integer}};
    if (value->type == SQLITE_FLOAT)
        return (tl_scalar){TL_DOUBLE, 0, {.real = value->real}};
    return (tl_scalar){value->type == SQLITE_BLOB ? TL_BYTES : TL_TEXT,
                       0,
                       {.text = value->bytes, .null = value->type == SQLITE_NULL}};
}
