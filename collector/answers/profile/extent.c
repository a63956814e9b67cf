#include "collector/answers/profile/extent.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "collector/rows/cells.h"
#include "collector/rows/number.h"
#include "proto/value/value_text.h"

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

static inline int compare_text(tl_span one, tl_span other)
{
    if (one.data[0] != other.data[0])
        return ORDER((uint8_t)one.data[0], (uint8_t)other.data[0]);
    return memcmp(one.data, other.data, MIN(one.size, other.size)) ?: ORDER(one.size, other.size);
}

/* NaN comes after every number. */
static int compare_reals(double one, double other)
{
    return isnan(one) || isnan(other) ? ORDER(!isnan(other), !isnan(one)) : ORDER(one, other);
}

static int compare(tl_type type, const tl_value *one, const tl_value *other)
{
    switch (type) {
    case TL_BOOL:
        return ORDER(one->boolean, other->boolean);
    case TL_UINT:
        return ORDER(one->unsigned_integer, other->unsigned_integer);
    case TL_FLOAT:
        return compare_reals(one->single, other->single);
    case TL_DOUBLE:
        return compare_reals(one->real, other->real);
    case TL_DECIMAL:
        return ORDER(one->decimal, other->decimal);
    case TL_DATE:
        return ORDER(one->days, other->days);
    case TL_GUID:
        return memcmp(one->guid, other->guid, sizeof one->guid);
    default:
        return ORDER(one->integer, other->integer);
    }
}

static double units_of(tl_type type, const tl_value *value)
{
    return type == TL_INT      ? (double)value->integer
           : type == TL_UINT   ? (double)value->unsigned_integer
           : type == TL_FLOAT  ? value->single
           : type == TL_DOUBLE ? value->real
                               : (double)value->decimal;
}

static void add_values(tl_extent *self, const tl_column *column, size_t rows)
{
    long double units = 0;
    for (size_t row = 0; row < rows; row++) {
        tl_value value = tl_column_value(column, row);
        self->nulls += value.null;
        if (value.null)
            continue;
        if (!self->values || compare(column->type, &value, &self->least.value) < 0)
            self->least.value = value;
        if (!self->values || compare(column->type, &value, &self->greatest.value) > 0)
            self->greatest.value = value;
        self->values++;
        if (tl_type_is_number(column->type)) {
            units += units_of(column->type, &value);
            self->numbers++;
        }
    }
    self->sum += units / powl(10, column->scale);
}

static void set_end(tl_extent_end *end, tl_span text, double number)
{
    end->text.size = 0;
    tl_buffer_add(&end->text, text.data, MIN(text.size, TL_EXTENT_TEXT_MAX));
    end->value.text = end->text.failed ? tl_span_of("?") : tl_buffer_span(&end->text);
    end->number = number;
}

/* Only numbers with more digits than a double has can differ where their doubles do not. */
static int compare_number(tl_span text, double number, const tl_extent_end *end)
{
    return number == end->number && text.size > DBL_DIG && end->text.size < TL_EXTENT_TEXT_MAX
               ? tl_number_text_compare(text, end->value.text)
               : ORDER(number, end->number);
}

static void add_number(tl_extent *self, tl_span text)
{
    double number;
    if (!tl_read_number(text, &number))
        return;
    if (!self->numbers || compare_number(text, number, &self->least_number) < 0)
        set_end(&self->least_number, text, number);
    if (!self->numbers || compare_number(text, number, &self->greatest_number) > 0)
        set_end(&self->greatest_number, text, number);
    self->sum += number;
    self->numbers++;
}

static void add_texts(tl_extent *self, const tl_column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        bool null = tl_column_is_null(column, row);
        tl_span text = tl_column_text(column, row);
        if (null || text.size == 0) {
            (*(null ? &self->nulls : &self->empty))++;
            continue;
        }
        if (!self->values || compare_text(text, self->least.value.text) < 0)
            set_end(&self->least, text, 0);
        if (!self->values || compare_text(text, self->greatest.value.text) > 0)
            set_end(&self->greatest, text, 0);
        if (self->numbers == self->values && column->type == TL_TEXT)
            add_number(self, text);
        self->values++;
    }
}

int tl_extent_add(tl_extent *self, const tl_column *column, size_t rows)
{
    (tl_type_is_variable(column->type) ? add_texts : add_values)(self, column, rows);
    return self->least.text.failed || self->greatest.text.failed ||
                   self->least_number.text.failed || self->greatest_number.text.failed
               ? -ENOMEM
               : 0;
}

bool tl_extent_range(const tl_extent *self, const tl_field *field, tl_buffer *least,
                     tl_buffer *greatest)
{
    if (self->values == 0)
        return false;
    bool as_numbers = field->type == TL_TEXT && tl_extent_is_numeric(self);
    tl_value_print(field->type, field->scale,
                   as_numbers ? &self->least_number.value : &self->least.value, least);
    tl_value_print(field->type, field->scale,
                   as_numbers ? &self->greatest_number.value : &self->greatest.value, greatest);
    return true;
}

void tl_extent_free(tl_extent *self)
{
    tl_buffer_free(&self->least.text);
    tl_buffer_free(&self->greatest.text);
    tl_buffer_free(&self->least_number.text);
    tl_buffer_free(&self->greatest_number.text);
}
