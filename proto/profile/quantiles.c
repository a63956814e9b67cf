#include "proto/profile/quantiles.h"

#include <math.h>
#include <stdlib.h>

#include "proto/value/value_text.h"

/* Chance keeps the sample from falling into step with data that has a period. */
static uint64_t next_random(tl_quantiles *self)
{
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    return self->random >> 24;
}

void tl_quantiles_keep(tl_quantiles *self, double number)
{
    while (self->count > self->due && !self->sample.failed) {
        if (self->sample.size == self->most * sizeof number) {
            double *kept = (double *)self->sample.data;
            for (size_t i = 0; i < self->most / 2; i++)
                kept[i] = kept[2 * i + (next_random(self) >> 20 & 1)];
            self->sample.size /= 2;
            self->halvings++;
        }
        tl_buffer_add(&self->sample, &number, sizeof number);
        uint64_t stride = UINT64_C(1) << self->halvings;
        self->due = (self->due | (stride - 1)) + 1;
        if (self->halvings)
            self->due += next_random(self) & (stride - 1);
    }
}

/* Moves the numbers below a limit to the front, with no branch to mispredict. Returns how many. */
static size_t partition(double *numbers, size_t count, double limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i];
        numbers[i] = numbers[below];
        numbers[below] = number;
        below += number < limit;
    }
    return below;
}

/* Quickselect: puts the right number at each of some rising places from `first` up to `end`. */
static void select_places(tl_quantiles *self, size_t first, size_t end, const size_t *places,
                          size_t count)
{
    double *numbers = (double *)self->sample.data;
    while (count > 0 && end - first > 1) {
        double pivot = numbers[first + next_random(self) % (end - first)];
        size_t middle = first + partition(numbers + first, end - first, pivot), lower = 0;
        bool all_equal = middle == first;
        if (all_equal)
            middle += partition(numbers + first, end - first, nextafter(pivot, INFINITY));
        while (lower < count && places[lower] < middle)
            lower++;
        if (!all_equal)
            select_places(self, first, middle, places, lower);
        first = middle;
        places += lower;
        count -= lower;
    }
}

void tl_quantiles_get(tl_quantiles *self, double quantiles[TL_QUANTILES])
{
    size_t count = self->sample.size / sizeof(double), places[TL_QUANTILES];
    for (size_t i = 1; i < TL_QUANTILES - 1; i++)
        places[i] = (size_t)ceil(tl_quantile_ranks[i] * (double)count - 1e-9) - 1;
    select_places(self, 0, count, places + 1, TL_QUANTILES - 2);
    for (size_t i = 1; i < TL_QUANTILES - 1; i++)
        quantiles[i] = ((const double *)self->sample.data)[places[i]];
    quantiles[0] = self->least;
    quantiles[TL_QUANTILES - 1] = self->greatest;
}

/* Rounds a number at the third digit of `size`. */
static double round_at(double number, double size)
{
    if (fabs(size) < 1e-300)
        return 0;
    int exponent = (int)floor(log10(fabs(size))) - 2;
    double power = pow(10, abs(exponent));
    double rounded = exponent < 0 ? round(number * power) / power : round(number / power) * power;
    return isfinite(rounded) ? rounded : trunc(number / power) * power;
}

/* Rounds a time down to the largest of a clock's units that its range has a hundred of. */
static double round_time(double seconds, double range)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
    static const double units[] = {1, MINUTE, HOUR, DAY, 10 * DAY, 100 * DAY};
    size_t unit = 0;
    while (unit + 1 < TL_COUNT(units) && units[unit + 1] * 100 <= range)
        unit++;
    return floor(seconds / units[unit]) * units[unit];
}

void tl_quantiles_round(tl_column_profile *column)
{
    if (!column->n_quantiles)
        return;
    double range = column->quantiles[TL_QUANTILES - 1] - column->quantiles[0];
    for (size_t i = 0; i <= TL_QUANTILES; i++) {
        double *number = i < TL_QUANTILES ? &column->quantiles[i] : &column->mean;
        *number = tl_type_is_temporal((tl_type)column->read_as) ? round_time(*number, range)
                                                                : round_at(*number, *number);
    }
}

void tl_quantile_print(tl_type type, double quantile, tl_buffer *out)
{
    enum { DAY = 86400 };
    tl_value value = {.real = quantile};
    tl_type shown = TL_DOUBLE;
    if (tl_type_is_temporal(type) && fabs(quantile) < (double)INT32_MAX * DAY) {
        shown = type;
        value = (tl_value){.zoned = {(int64_t)floor(quantile)}};
        if (type == TL_DATE)
            value = (tl_value){.days = (int32_t)floor(quantile / DAY)};
    } else if (quantile == trunc(quantile) && fabs(quantile) < 1e18) {
        shown = TL_INT;
        value = (tl_value){.integer = (int64_t)quantile};
    }
    tl_value_print(shown, 0, &value, out);
}
