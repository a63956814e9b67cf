#include "collector/sql/condition.h"

#include <math.h>

#include "collector/sql/order.h"

/* SQLite keeps 15 digits of a number that it compares with text. */
#define TOLERANCE 1e-14

enum { DATE_SIZE = 10 };

static bool is_numeric(const tl_sql_condition *self)
{
    return self->kind <= TL_IN_NUMERAL;
}

bool tl_sql_condition_make(tl_sql_condition *self, const tl_tapped *table, size_t column,
                           bool below, bool above, const tl_sql_value *value)
{
    *self = (tl_sql_condition){column, table->columns[column].kind};
    if (!is_numeric(self)) {
        self->bound = (tl_bound){.text = value->bytes, .below = below, .above = above};
        return value->type == SQLITE_TEXT && self->kind != TL_IN_BLOB;
    }
    double number;
    if (!tl_sql_read_number(value, &number) || isinf(number))
        return false;
    self->least = below ? -INFINITY : number - fabs(number) * TOLERANCE;
    self->greatest = above ? INFINITY : number + fabs(number) * TOLERANCE;
    return true;
}

static bool is_outside(const tl_sql_condition *self, double least, double greatest)
{
    return greatest < self->least || least > self->greatest;
}

bool tl_sql_condition_rules_out(const tl_sql_condition *self, const tl_tapped *table,
                                const tl_tapped_block *block)
{
    const tl_stored_block *reader = &table->reader;
    if (self->column == tl_tapped_row_column(table)) {
        double first = (double)block->rows_in_earlier_openings + (double)reader->first_position + 1;
        return !reader->positioned && is_outside(self, first, first + (double)reader->rows);
    }
    int place = tl_tapped_place(block, self->column);
    if (place < 0)
        return !block->siblings;
    tl_block_column stored = tl_stored_block_column(reader, (size_t)place);
    if (is_numeric(self)) /* A float's digits can lie outside its range. */
        return (stored.ranges & TL_RANGE_NUMBERS) && stored.type != TL_FLOAT &&
               is_outside(self, stored.least_number, stored.greatest_number);
    bool ordered_alike = self->kind == TL_IN_INSTANT
                             ? stored.type == TL_TIMESTAMP
                             : stored.type == TL_TEXT ||
                                   (stored.type == TL_DATE && self->bound.text.size == DATE_SIZE);
    return ordered_alike && tl_bound_rules_out(&self->bound, &stored, reader->rows);
}

bool tl_sql_condition_admits(const tl_sql_condition *self, const tl_sql_value *value)
{
    double number;
    if (value->type == SQLITE_NULL)
        return false;
    if (is_numeric(self))
        return !tl_sql_read_number(value, &number) || !is_outside(self, number, number);
    if (self->kind == TL_IN_INSTANT)
        return true;
    int order = tl_sql_compare_bytes(value->bytes, self->bound.text);
    return order == 0 || (order < 0 ? self->bound.below : self->bound.above);
}
