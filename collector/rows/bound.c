#include "collector/rows/bound.h"

#include "collector/rows/number.h"

/* Keys and rounded numbers can be equal where the values are not, so a tie rules out nothing. */
static bool is_outside(const tl_bound *self, bool under_all, bool over_all)
{
    return (under_all && !self->above) || (over_all && !self->below);
}

static bool is_outside_keys(const tl_bound *self, const tl_block_column *column, tl_int128 key)
{
    return (column->ranges & TL_RANGE_KEYS) &&
           is_outside(self, column->least_key > key, key > column->greatest_key);
}

static bool is_outside_numbers(const tl_bound *self, const tl_block_column *column)
{
    double number;
    return (column->ranges & TL_RANGE_NUMBERS) && tl_read_number(self->text, &number) &&
           is_outside(self, column->least_number > number, number > column->greatest_number);
}

bool tl_bound_rules_out(const tl_bound *self, const tl_block_column *column, size_t rows)
{
    if (column->nulls == rows)
        return true;
    tl_value value;
    switch (column->type) {
    case TL_TEXT:
        return self->numeric ? is_outside_numbers(self, column)
                             : is_outside_keys(self, column, tl_block_text_key(self->text));
    case TL_INT:
    case TL_UINT:
    case TL_DECIMAL:
    case TL_DOUBLE:
        return is_outside_numbers(self, column);
    case TL_DATE:
    case TL_TIME:
    case TL_TIMESTAMP:
        return tl_value_parse(column->type, column->scale, self->text, &value) == 0 &&
               is_outside_keys(self, column, column->type == TL_DATE ? value.days : value.integer);
    default: /* A float is compared as the digits that it prints as, which can lie outside. */
        return false;
    }
}
