#include "agent/runtime/components/transforms/measure.h"

#include <sys/param.h>

#include "proto/value/digits.h"

enum { AVERAGE_PLACES = 6, AVERAGE_PLACES_MAX = 18 }; /* more than the input has */

typedef struct {
    union {
        tl_int128 exact;
        double real[2]; /* the sum, and what its rounding has lost */
    };
    int64_t count;
    bool overflowed;
} total;

typedef struct {
    tl_buffer bytes; /* the value's key, then its text if it has any; empty until there is one */
    size_t key_size;
    tl_value value;
} extreme;

static bool is_extreme(const tl_measure *self)
{
    return self->kind == TL_MEASURE_MIN || self->kind == TL_MEASURE_MAX;
}

static bool is_real(const tl_measure *self)
{
    return self->input.type == TL_FLOAT || self->input.type == TL_DOUBLE;
}

int tl_measure_open(tl_measure *self, const tl_step *step, tl_measure_kind kind, int column,
                    tl_error *error)
{
    tl_schema columns = tl_step_input(step, 0);
    *self = (tl_measure){kind, column, .result.type = TL_INT};
    if (column < 0)
        return 0;
    tl_field input = self->input = columns.fields[column];
    if (kind == TL_MEASURE_SUM || kind == TL_MEASURE_AVERAGE) {
        if (input.type < TL_INT || input.type > TL_DECIMAL)
            return tl_fail(error, -EINVAL,
                           "column '%s' is %s, and cannot be added up; give it a type such as "
                           "decimal(12,2) in its source, or with a data conversion",
                           input.name, tl_type_name(input.type));
        int scale = input.scale + AVERAGE_PLACES;
        self->result = is_real(self) ? (tl_field){.type = TL_DOUBLE}
                       : kind == TL_MEASURE_SUM
                           ? input
                           : (tl_field){NULL, TL_DECIMAL,
                                        scale < TL_DECIMAL_DIGITS ? scale : TL_DECIMAL_DIGITS};
        return 0;
    }
    if (is_extreme(self))
        self->result = input;
    int result = tl_keys_open(&self->keys, step, 1, error);
    if (result < 0)
        return result;
    self->keys.order->descending = kind == TL_MEASURE_MAX;
    return tl_keys_add(&self->keys, columns, (size_t)column, false, error);
}

void tl_measure_aim_at(tl_measure *self, tl_field wanted)
{
    int least = self->input.scale;
    if (wanted.type == TL_FLOAT || wanted.type == TL_DOUBLE)
        self->result = (tl_field){.type = TL_DOUBLE};
    else if (wanted.type == TL_DECIMAL && !is_real(self))
        self->result.scale = MAX(least, MIN(wanted.scale, least + AVERAGE_PLACES_MAX));
}

/* Neumaier's sum, so that the order of the rows hardly matters. */
static inline void add_real(double sum[2], double value)
{
    double next = sum[0] + value;
    if (__builtin_isfinite(next))
        sum[1] += __builtin_fabs(sum[0]) >= __builtin_fabs(value) ? (sum[0] - next) + value
                                                                  : (value - next) + sum[0];
    sum[0] = next;
}

static void add_up(const tl_column *column, const uint32_t *groups, size_t rows, total *totals)
{
    const void *values = column->values;
    tl_type type = column->type;
    for (size_t row = 0; row < rows; row++) {
        if (tl_column_is_null(column, row))
            continue;
        total *sum = &totals[groups[row]];
        sum->count++;
        if (type == TL_DECIMAL)
            sum->overflowed |=
                __builtin_add_overflow(sum->exact, ((const tl_int128 *)values)[row], &sum->exact);
        else if (type == TL_INT)
            sum->exact += ((const int64_t *)values)[row];
        else if (type == TL_UINT)
            sum->exact += ((const uint64_t *)values)[row];
        else
            add_real(sum->real, type == TL_FLOAT ? ((const float *)values)[row]
                                                 : ((const double *)values)[row]);
    }
}

static int count_distinct(tl_measure *self, const tl_batch *batch, const uint32_t *groups)
{
    tl_span *keys = tl_keys_pack(&self->keys, batch);
    if (!keys)
        return -ENOMEM;
    /* Each key follows its record's header, whose last bytes can now hold the group. */
    for (size_t row = 0; row < batch->rows; row++) {
        keys[row] = (tl_span){keys[row].data - sizeof *groups, keys[row].size + sizeof *groups};
        memcpy((char *)keys[row].data, &groups[row], sizeof *groups);
    }
    if (!tl_hash_table_add_all(&self->seen, keys, batch->rows))
        return -ENOMEM;
    size_t count;
    const uint32_t *fresh = tl_hash_table_fresh(&self->seen, &count);
    for (size_t i = 0; i < count; i++)
        ((total *)self->states.data)[groups[fresh[i]]].count +=
            !tl_column_is_null(&batch->columns[self->column], fresh[i]);
    return 0;
}

static int find_extremes(tl_measure *self, const tl_batch *batch, const uint32_t *groups)
{
    const tl_column *column = &batch->columns[self->column];
    const tl_span *keys = tl_keys_pack(&self->keys, batch);
    if (!keys)
        return -ENOMEM;
    for (size_t row = 0; row < batch->rows; row++) {
        extreme *best = (extreme *)self->states.data + groups[row];
        if (tl_column_is_null(column, row) ||
            (best->key_size &&
             tl_key_compare(keys[row], (tl_span){best->bytes.data, best->key_size}) >= 0))
            continue;
        best->value = tl_column_value(column, row);
        best->key_size = keys[row].size;
        best->bytes.size = 0;
        tl_buffer_add(&best->bytes, keys[row].data, keys[row].size);
        if (tl_type_is_variable(column->type))
            tl_buffer_add(&best->bytes, best->value.text.data, best->value.text.size);
        if (best->bytes.failed)
            return -ENOMEM;
    }
    return 0;
}

int tl_measure_add(tl_measure *self, const tl_batch *batch, const uint32_t *groups,
                   size_t group_count)
{
    size_t lacking =
        group_count * (is_extreme(self) ? sizeof(extreme) : sizeof(total)) - self->states.size;
    void *fresh = tl_buffer_extend(&self->states, lacking);
    if (!fresh)
        return -ENOMEM;
    memset(fresh, 0, lacking);
    total *totals = (total *)self->states.data;
    if (is_extreme(self))
        return find_extremes(self, batch, groups);
    if (self->kind == TL_MEASURE_COUNT_DISTINCT)
        return count_distinct(self, batch, groups);
    if (self->kind != TL_MEASURE_COUNT) {
        add_up(&batch->columns[self->column], groups, batch->rows, totals);
        return 0;
    }
    for (size_t row = 0; row < batch->rows; row++)
        totals[groups[row]].count +=
            self->column < 0 || !tl_column_is_null(&batch->columns[self->column], row);
    return 0;
}

/* Rounds half away from zero. */
static bool divide(const total *sum, int places, tl_int128 *quotient)
{
    tl_int128 unit = tl_power_of_ten(places), rest = sum->exact % sum->count * unit;
    tl_int128 fraction = (2 * rest + (rest < 0 ? -sum->count : sum->count)) / sum->count / 2;
    return !__builtin_mul_overflow(sum->exact / sum->count, unit, quotient) &&
           !__builtin_add_overflow(*quotient, fraction, quotient);
}

static bool give_total(const tl_measure *self, const total *sum, tl_value *value)
{
    bool average = self->kind == TL_MEASURE_AVERAGE;
    tl_int128 exact = sum->exact, limit = tl_power_of_ten(TL_DECIMAL_DIGITS);
    if (is_real(self)) {
        value->real = (sum->real[0] + sum->real[1]) / (average ? (double)sum->count : 1);
        return true;
    }
    if (self->result.type == TL_DOUBLE) {
        value->real =
            (double)((long double)exact / (long double)tl_power_of_ten(self->input.scale) /
                     (long double)sum->count);
        return !sum->overflowed;
    }
    if (sum->overflowed ||
        (average && !divide(sum, self->result.scale - self->input.scale, &exact)))
        return false;
    if (self->result.type == TL_INT)
        return !__builtin_add_overflow(exact, 0, &value->integer);
    if (self->result.type == TL_UINT)
        return !__builtin_add_overflow(exact, 0, &value->unsigned_integer);
    value->decimal = exact;
    return -limit < exact && exact < limit;
}

bool tl_measure_result(const tl_measure *self, size_t group, tl_value *value)
{
    bool counts = self->kind == TL_MEASURE_COUNT || self->kind == TL_MEASURE_COUNT_DISTINCT;
    *value = (tl_value){.null = !counts};
    if (!self->states.size) /* the one group of an input with no rows */
        return true;
    if (is_extreme(self)) {
        const extreme *best = (const extreme *)self->states.data + group;
        if (best->key_size)
            *value = best->value;
        if (best->key_size && tl_type_is_variable(self->result.type))
            value->text.data = best->bytes.data + best->key_size;
        return true;
    }
    const total *sum = (const total *)self->states.data + group;
    *value = (tl_value){.integer = sum->count, .null = !counts && !sum->count};
    return counts || sum->count == 0 || give_total(self, sum, value);
}

void tl_measure_free(tl_measure *self)
{
    for (size_t i = 0; is_extreme(self) && i < self->states.size / sizeof(extreme); i++)
        tl_buffer_free(&((extreme *)self->states.data)[i].bytes);
    tl_buffer_free(&self->states);
    tl_keys_free(&self->keys);
    tl_hash_table_free(&self->seen);
}
