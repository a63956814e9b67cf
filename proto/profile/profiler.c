#include "proto/profile/profiler.h"

#include <math.h>

enum { END_TEXT_SIZE = 256 };

/* Moves an end of the range out to a cell that lies on that `side` of it, which is -1 or 1. */
static void widen(tl_range_end *end, int side, const tl_column *cells, size_t cell, double real,
                  uint64_t row)
{
    tl_scalar value = tl_column_scalar(cells, cell);
    if (!end->value.value.null && tl_scalar_compare(&value, &end->value) != side)
        return;
    if (tl_type_is_variable(value.type)) {
        tl_span text = tl_span_first(value.value.text, END_TEXT_SIZE);
        end->text.size = 0;
        tl_buffer_add(&end->text, text.data, text.size);
        value.value.text = tl_buffer_span(&end->text);
    }
    *end = (tl_range_end){row, real, value, end->text};
}

/* A quick test, by the nearest double or the first bytes, spares most cells the exact one. */
static double rough_place(const tl_column *cells, size_t cell, double real)
{
    if (!tl_type_is_variable(cells->type))
        return real;
    tl_span text = tl_column_text(cells, cell);
    return (uint8_t)text.data[0] << 8 | (text.size > 1 ? (uint8_t)text.data[1] : 0);
}

/* A batch of units that fit in 64 bits cannot overflow a sum of 128. */
static bool has_short_units(const tl_column *cells, size_t cell, int64_t *units)
{
    if (cells->type != TL_INT && cells->type != TL_DECIMAL)
        return false;
    tl_int128 whole = cells->type == TL_INT ? ((const int64_t *)cells->values)[cell]
                                            : ((const tl_int128 *)cells->values)[cell];
    *units = (int64_t)whole;
    return *units == whole;
}

static void add_to_sum(tl_sum *sum, const tl_scalar *value, uint32_t times)
{
    if (times & 1)
        tl_sum_add(sum, value);
    if (times == 1)
        return;
    tl_sum doubled = {0};
    tl_sum_add(&doubled, value);
    while (times >>= 1) {
        tl_sum half = doubled;
        tl_sum_merge(&doubled, &half);
        if (times & 1)
            tl_sum_merge(sum, &doubled);
    }
}

static void add_up(tl_sum *sum, const tl_column *cells, const tl_tally *tally)
{
    tl_sum short_ones = {.scale = cells->scale};
    for (size_t i = 0; i < tally->count; i++) {
        int64_t units;
        if (tl_column_is_null(cells, i))
            continue;
        if (has_short_units(cells, i, &units)) {
            short_ones.units += (tl_int128)units * tally->times[i];
            short_ones.count += tally->times[i];
        } else {
            tl_scalar value = tl_column_scalar(cells, i);
            add_to_sum(sum, &value, tally->times[i]);
        }
    }
    tl_sum_merge(sum, &short_ones);
}

static void add_to_range(tl_profiler *self, const tl_column *cells, size_t cell, double real,
                         uint64_t row)
{
    double place = rough_place(cells, cell, real);
    if (!(place > self->least.real))
        widen(&self->least, -1, cells, cell, place, row);
    if (!(place < self->greatest.real))
        widen(&self->greatest, 1, cells, cell, place, row);
}

static void add_real(tl_profiler *self, double real, uint32_t times)
{
    if (!isfinite(real))
        return;
    tl_quantiles_add(&self->quantiles, real, times);
    self->total += (long double)real * times;
    if (tl_type_is_number(self->reading.type)) {
        self->zeros += real == 0 ? times : 0;
        self->negatives += real < 0 ? times : 0;
    }
}

/* Leaves in `hashes` what each cell counts as among the distinct values. */
static void add_cells(tl_profiler *self, const tl_tally *tally, const tl_typed_column *typed,
                      uint64_t *hashes, const double *reals)
{
    const tl_column *cells = &typed->column;
    bool is_text = tl_type_is_variable(cells->type);
    /* Only the ends of the batch can move the range, as every cell of a sorted column would. */
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; self->exact && reals && i < tally->count; i++) {
        least = reals[i] < least ? reals[i] : least;
        greatest = reals[i] > greatest ? reals[i] : greatest;
    }
    for (size_t i = 0; i < tally->count; i++) {
        uint32_t times = tally->times[i];
        uint64_t row = self->rows + tally->first_rows[i];
        bool stray = typed->strays && tl_bit(typed->strays, i);
        if (!stray && (is_text ? !tl_column_text(cells, i).size : tl_column_is_null(cells, i))) {
            self->empty += times;
            hashes[i] = is_text && self->exact ? hashes[i] : TL_NULL_HASH;
            continue;
        }
        if (stray) {
            self->strays += times;
            hashes[i] = tally->hashes[i];
            continue;
        }
        double real = reals ? reals[i] : NAN;
        if (self->exact && self->values == 0)
            self->least = self->greatest = (tl_range_end){.real = NAN, .value.value.null = true};
        if (self->exact && !(real > least && real < greatest))
            add_to_range(self, cells, i, real, row);
        add_real(self, real, times);
        self->values += times;
    }
    if (self->exact && tl_type_is_number(cells->type))
        add_up(&self->sum, cells, tally);
}

int tl_profiler_add(tl_profiler *self, const tl_tally *tally, tl_profiler_scratch *scratch)
{
    size_t count = tally->count;
    double *reals = (double *)tl_buffer_room(&scratch->reals, count * sizeof *reals);
    uint64_t *hashes = (uint64_t *)tl_buffer_room(&scratch->hashes, count * sizeof *hashes);
    if (!reals || !hashes ||
        tl_typed_column_read(&scratch->typed, &tally->cells, count, &self->reading) < 0)
        return -ENOMEM;

    /* Cells that were written differently, as 1.5 and 1.50 are, may be one value. */
    const tl_column *cells = &scratch->typed.column;
    bool retyped = cells->type != tally->cells.type;
    bool measured = tl_type_is_number(cells->type) || tl_type_is_temporal(cells->type);
    if (retyped)
        tl_column_hash(cells, count, 0, hashes);
    else
        memcpy(hashes, tally->hashes, count * sizeof *hashes);
    if (measured)
        tl_column_reals(cells, count, reals);
    add_cells(self, tally, &scratch->typed, hashes, measured ? reals : NULL);
    int result = tl_value_counts_add_batch(
        &self->distinct, &(tl_counted_batch){tally->rows, count, hashes, tally->times,
                                             tally->first_rows, self->rows});
    self->rows += tally->rows;
    self->nulls += tally->nulls;
    bool failed =
        self->quantiles.sample.failed || self->least.text.failed || self->greatest.text.failed;
    return failed ? -ENOMEM : result;
}

void tl_profiler_free(tl_profiler *self)
{
    tl_value_counts_free(&self->distinct);
    tl_buffer_free(&self->quantiles.sample);
    tl_buffer_free(&self->least.text);
    tl_buffer_free(&self->greatest.text);
}

void tl_profiler_scratch_free(tl_profiler_scratch *self)
{
    tl_typed_column_free(&self->typed);
    tl_buffer_free(&self->reals);
    tl_buffer_free(&self->hashes);
}
