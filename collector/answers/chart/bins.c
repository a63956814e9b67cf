/* bins.c - histograms and scatter plots: one pass finds the range, and a second counts. */
#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "proto/value/calendar.h"

typedef struct {
    tl_chart *chart;
    double bins_per_unit[2];
} binning;

/* A bin's width, as a fraction, so that an edge such as 3/10 is the double that 0.3 reads as. */
typedef struct {
    double times, over;
} step;

static double edge_at(step width, double index)
{
    return fmax(-DBL_MAX, fmin(DBL_MAX, index * width.times / width.over)) + 0.0;
}

static double index_of(step width, double value)
{
    double index = floor(value / width.times * width.over);
    if (edge_at(width, index) > value)
        return index - 1;
    return edge_at(width, index + 1) <= value && value < DBL_MAX ? index + 1 : index;
}

/* Zero is always an edge, so values on both sides of it need two bins however wide they are. */
static bool fits(const tl_axis *axis, step width, size_t most)
{
    return index_of(width, axis->most) - index_of(width, axis->least) < (double)MAX(most, 2);
}

/* The narrowest of 1, 2 or 5 times a power of ten, in `unit`s, from about `narrowest` on. */
static step decimal_step(const tl_axis *axis, size_t most, double unit, double narrowest)
{
    static const double leads[] = {1, 2, 5};
    double size = fmax(fabs(axis->least), fabs(axis->most));
    narrowest = fmax(narrowest, size * 1e-14 / unit); /* edges must differ as doubles */
    for (int power = (int)floor(log10(narrowest)); power < DBL_MAX_10_EXP; power++) {
        for (size_t i = 0; i < TL_COUNT(leads); i++) {
            step width = {unit * leads[i] * pow(10, MAX(power, 0)), pow(10, MAX(-power, 0))};
            if (fits(axis, width, most))
                return width;
        }
    }
    return (step){DBL_MAX, 1};
}

static step choose_step(const tl_axis *axis, size_t most)
{
    static const double seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                     600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    double span = axis->most - axis->least;
    if (axis->unit == TL_DOUBLE && !axis->fractions)
        return decimal_step(axis, most, 1, 1);
    if (axis->unit == TL_DOUBLE)
        return decimal_step(
            axis, most, 1,
            fmax(1e-300, fmin(1e300, span > 0 ? span : fabs(axis->most)) / (double)most));
    if (axis->unit != TL_DATE && span > 0 && span < (double)most / 2)
        return decimal_step(axis, most, 1, 1e-3);
    for (size_t i = 0; axis->unit != TL_DATE && i < TL_COUNT(seconds); i++)
        if (fits(axis, (step){seconds[i], 1}, most))
            return (step){seconds[i], 1};
    return decimal_step(axis, most, TL_DAY_SECONDS, 1);
}

static int lay_out(binning *self, size_t which, size_t most)
{
    tl_axis *axis = which ? &self->chart->y : &self->chart->x;
    if (axis->finite == 0)
        return 0;
    step width = choose_step(axis, most);
    double first = index_of(width, axis->least);
    axis->bins = (size_t)(index_of(width, axis->most) - first) + 1;
    axis->edges = tl_arena_array(&self->chart->arena, axis->bins + 1, sizeof *axis->edges);
    if (!axis->edges)
        return -ENOMEM;
    for (size_t i = 0; i <= axis->bins; i++)
        axis->edges[i] = edge_at(width, first + (double)i);
    self->bins_per_unit[which] = width.over / width.times;
    return 0;
}

static void survey_rows(void *context, const tl_rows *rows, void *scratch)
{
    tl_chart *chart = ((binning *)context)->chart;
    chart->rows += rows->batch.rows;
    for (size_t i = 0; i < rows->batch.width; i++) {
        tl_axis_places(rows, i, scratch);
        tl_axis_survey(i ? &chart->y : &chart->x, rows, i, scratch);
    }
}

/* Arithmetic comes within a bin of the answer, and the edges settle it. */
static bool find_bin(const binning *self, size_t which, double place, size_t *bin)
{
    const tl_axis *axis = which ? &self->chart->y : &self->chart->x;
    if (!isfinite(place))
        return false;
    double guess = (place - axis->edges[0]) * self->bins_per_unit[which];
    size_t last = axis->bins - 1, found = guess < (double)last ? (size_t)MAX(guess, 0) : last;
    while (found > 0 && place < axis->edges[found])
        found--;
    while (found < last && place >= axis->edges[found + 1])
        found++;
    *bin = found;
    return true;
}

static void count_rows(void *context, const tl_rows *rows, void *scratch)
{
    const binning *self = context;
    tl_chart *chart = self->chart;
    size_t count = rows->batch.rows;
    double *places = scratch;
    for (size_t i = 0; i < rows->batch.width; i++)
        tl_axis_places(rows, i, places + i * count);
    for (size_t row = 0, x = 0, y = 0; row < count; row++) {
        if (find_bin(self, 0, places[row], &x) &&
            (!chart->has_y || find_bin(self, 1, places[count + row], &y))) {
            chart->counts[y * chart->x.bins + x]++;
            chart->drawn++;
        }
    }
}

int tl_scan_bins(const tl_scan *self, tl_error *error)
{
    tl_chart *chart = self->chart;
    binning bins = {chart};
    int result = tl_scan_rows(self, survey_rows, &bins, error);
    if (result < 0)
        return result;
    if (lay_out(&bins, 0, self->request.x_bins) < 0 ||
        (chart->has_y && lay_out(&bins, 1, self->request.y_bins) < 0))
        return tl_fail_memory(error);
    size_t cells = chart->x.bins * (chart->has_y ? chart->y.bins : 1);
    if (cells == 0)
        return 0;
    chart->counts = tl_arena_array(&chart->arena, cells, sizeof *chart->counts);
    return chart->counts ? tl_scan_rows(self, count_rows, &bins, error) : tl_fail_memory(error);
}
