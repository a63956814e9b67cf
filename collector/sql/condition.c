#include "collector/sql/condition.h"

#include <math.h>

#include "proto/value/digits.h"
#include "proto/value/reading.h"
#include "proto/value/value_text.h"

static bool is_number(const tl_sql_value *value)
{
    return value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT;
}

/* Codes such as 007, +47 and 1E3 are not plain, nor is a whole number that a real would round. */
static tl_sql_value plain_number_in(const tl_sql_value *value)
{
    tl_sql_value number = tl_sql_number_in(value);
    if (value->type != SQLITE_TEXT || number.type == SQLITE_NULL)
        return number;
    const char *at = value->bytes.data, *end = at + value->bytes.size;
    at += *at == '-';
    bool plain = *at != '0' || at + 1 == end || at[1] == '.', point = false;
    for (; at < end; at++) {
        plain &= tl_is_digit(*at) || *at == '.';
        point |= *at == '.';
    }
    return plain && (point || number.type == SQLITE_INTEGER) ? number : tl_sql_null();
}

/* Whether it only asks if two values are the same. */
static bool tests_equality(unsigned accepts)
{
    return !(accepts & TL_LESS) == !(accepts & TL_GREATER);
}

static tl_sql_value number_for(unsigned accepts, const tl_sql_value *value)
{
    return tests_equality(accepts) ? plain_number_in(value) : tl_sql_number_in(value);
}

tl_sql_condition tl_sql_condition_of(size_t column, unsigned accepts, tl_sql_order order,
                                     const tl_sql_value *value)
{
    return (tl_sql_condition){column, accepts, order, *value, number_for(accepts, value)};
}

void tl_sql_condition_take_boolean(tl_sql_condition *self)
{
    tl_value word;
    if (self->value.type == SQLITE_TEXT &&
        tl_reading_read(&(tl_reading){TL_BOOL}, self->value.bytes, &word) && !word.null)
        self->number = tl_sql_int(word.boolean);
}

/* ---- The set of an IN ---- */

/* A key's value has a bit for each way in which its bytes are in the set. */
enum { AS_INTEGER = 1, AS_REAL = 2, QUOTED_SHIFT = 2, AS_TEXT = 16, AS_BLOB = 32 };

/* Gives equal numbers the same key, which lies in `number`. */
static unsigned key_of(tl_sql_value *number, tl_span *key)
{
    if (number->type == SQLITE_FLOAT && fabs(number->real) < 0x1p63 &&
        number->real == trunc(number->real))
        *number = tl_sql_int(number->real);
    *key = (tl_span){(const char *)&number->integer, sizeof number->integer};
    return number->type == SQLITE_INTEGER ? AS_INTEGER : AS_REAL;
}

static bool put(tl_hash_table *set, tl_span key, unsigned way)
{
    uint8_t *ways = tl_hash_table_put(set, key);
    if (ways)
        *ways |= way;
    return ways;
}

bool tl_sql_set_add(tl_hash_table *set, const tl_sql_value *item)
{
    set->value_size = sizeof(uint8_t);
    tl_sql_value number = plain_number_in(item);
    if (number.type != SQLITE_NULL) {
        tl_span key;
        unsigned way = key_of(&number, &key);
        if (!put(set, key, is_number(item) ? way : way << QUOTED_SHIFT))
            return false;
    }
    return is_number(item) || item->type == SQLITE_NULL ||
           put(set, item->bytes, item->type == SQLITE_TEXT ? AS_TEXT : AS_BLOB);
}

static bool has(const tl_hash_table *set, tl_span key, unsigned wanted)
{
    const uint8_t *ways = tl_hash_table_get(set, key);
    return ways && (*ways & wanted);
}

static bool is_in(const tl_hash_table *set, const tl_sql_value *cell)
{
    if (!is_number(cell) && has(set, cell->bytes, cell->type == SQLITE_TEXT ? AS_TEXT : AS_BLOB))
        return true;
    tl_sql_value number = plain_number_in(cell);
    if (number.type == SQLITE_NULL)
        return false;
    tl_span key;
    unsigned way = key_of(&number, &key);
    return has(set, key, is_number(cell) ? way | way << QUOTED_SHIFT : way);
}

/* ---- Comparing ---- */

/* TL_LESS, TL_EQUAL or TL_GREATER, with no branch. */
static unsigned outcome_of(int order)
{
    return 1U << (1 + (order > 0) - (order < 0));
}

/* A long double holds every integer and every real. */
static unsigned compare_numbers(const tl_sql_value *left, const tl_sql_value *right)
{
    long double one = left->type == SQLITE_INTEGER ? (long double)left->integer : left->real;
    long double other = right->type == SQLITE_INTEGER ? (long double)right->integer : right->real;
    return outcome_of((one > other) - (one < other));
}

bool tl_sql_condition_admits(const tl_sql_condition *self, const tl_sql_value *cell)
{
    if (self->set)
        return cell->type != SQLITE_NULL && is_in(self->set, cell);
    if (cell->type == SQLITE_NULL || self->value.type == SQLITE_NULL)
        return cell->type == self->value.type && (self->accepts & TL_BOTH_NULL);
    if (is_number(cell) || is_number(&self->value)) {
        tl_sql_value number = is_number(cell) ? *cell : number_for(self->accepts, cell);
        if (number.type == SQLITE_NULL || self->number.type == SQLITE_NULL)
            return self->accepts == (TL_LESS | TL_GREATER);
        return self->accepts & compare_numbers(&number, &self->number);
    }
    if (cell->type != self->value.type) /* Text comes before blobs. */
        return self->accepts & outcome_of(cell->type - self->value.type);
    tl_sql_order order = cell->type == SQLITE_TEXT ? self->order : TL_BY_BYTES;
    return self->accepts & outcome_of(tl_sql_order_compare(order, cell->bytes, self->value.bytes));
}

bool tl_sql_condition_bound(const tl_sql_condition *self, tl_type type, tl_scalar *bound)
{
    if (self->set || (self->accepts & TL_LESS && self->accepts & TL_GREATER))
        return false;
    if (tl_type_is_number(type)) {
        *bound = tl_sql_scalar(&self->number);
        return !bound->value.null;
    }
    if (self->value.type != SQLITE_TEXT)
        return false;
    if (self->order == TL_BY_INSTANT)
        return tl_type_is_temporal(type) && type != TL_TIME &&
               tl_sql_read_instant(self->value.bytes, bound);
    *bound = (tl_scalar){type};
    bool is_day = type == TL_DATE && self->value.bytes.size == strlen("2026-01-31");
    return self->order == TL_BY_BYTES && (type == TL_TEXT || is_day) &&
           tl_value_parse(type, 0, self->value.bytes, &bound->value) == 0;
}

/* ---- A column at a time ---- */

/* The value as a whole number of a column's own units, if it is one. */
static bool find_units(const tl_sql_condition *self, const tl_column *column, tl_int128 *units)
{
    tl_scalar bound;
    if (!tl_sql_condition_bound(self, column->type, &bound))
        return false;
    if (bound.type == TL_DATE) {
        *units = bound.value.days;
        return true;
    }
    if (!tl_type_is_number(bound.type) || (column->type != TL_INT && column->type != TL_DECIMAL))
        return false;
    /* A real may stand for several whole numbers, or for the digits of several decimals. */
    char digits[TL_VALUE_TEXT_MAX];
    tl_span text = {digits, tl_value_format(bound.type, 0, &bound.value, digits)};
    tl_value exact;
    if ((bound.type == TL_DOUBLE && fabs(bound.value.real) >= 0x1p53) ||
        tl_value_parse(TL_DECIMAL, column->scale, text, &exact) != 0)
        return false;
    *units = exact.decimal;
    return true;
}

static int compare_cell(const tl_column *column, size_t row, tl_int128 units, tl_span text)
{
    if (column->type == TL_TEXT)
        return tl_sql_order_compare(TL_BY_BYTES, tl_column_text(column, row), text);
    tl_int128 own = column->type == TL_DECIMAL ? ((const tl_int128 *)column->values)[row]
                    : column->type == TL_INT   ? ((const int64_t *)column->values)[row]
                                               : ((const int32_t *)column->values)[row];
    return (own > units) - (own < units);
}

bool tl_sql_condition_select(const tl_sql_condition *self, const tl_column *column,
                             const uint32_t *chosen, uint32_t *kept, size_t *count)
{
    tl_int128 units = 0;
    bool of_bytes = column->type == TL_TEXT && self->value.type == SQLITE_TEXT && !self->set &&
                    self->order == TL_BY_BYTES;
    if (!of_bytes && !find_units(self, column, &units))
        return false;
    size_t found = 0;
    for (size_t row = 0; row < *count; row++) {
        kept[found] = chosen ? chosen[row] : (uint32_t)row;
        found += !tl_column_is_null(column, row) &&
                 (self->accepts & outcome_of(compare_cell(column, row, units, self->value.bytes)));
    }
    *count = found;
    return true;
}
