#include "collector/answers/chart/axis.h"

#include <math.h>

#include "proto/rows/typed.h"
#include "proto/value/calendar.h"
#include "proto/value/value_text.h"

void tl_axis_leave_out(tl_axis *self, const tl_rows *rows, size_t index, size_t row)
{
    tl_scalar cell = tl_column_scalar(&rows->batch.columns[index], row);
    bool stray = rows->strays[index] && tl_bit(rows->strays[index], row);
    if (cell.value.null && !stray)
        self->nulls++;
    else if (stray || !tl_type_is_real(cell.type))
        self->others++;
    else if (isnan(tl_scalar_real(&cell)))
        self->nans++;
    else
        self->infinities++;
}

void tl_axis_places(const tl_rows *rows, size_t index, double *places)
{
    const tl_column *column = &rows->batch.columns[index];
    tl_column_reals(column, rows->batch.rows, places);
    for (size_t row = 0; column->validity && row < rows->batch.rows; row++)
        if (tl_column_is_null(column, row))
            places[row] = NAN;
}

static bool is_whole(double value)
{
    return fabs(value) >= 0x1p53 || value == (double)(int64_t)value;
}

void tl_axis_survey(tl_axis *self, const tl_rows *rows, size_t index, const double *places)
{
    tl_type type = rows->batch.columns[index].type;
    double whole = tl_type_is_temporal(type) ? TL_DAY_SECONDS : 1;
    for (size_t row = 0; row < rows->batch.rows; row++) {
        double place = places[row];
        if (!isfinite(place)) {
            tl_axis_leave_out(self, rows, index, row);
            continue;
        }
        if (self->finite == 0 || place < self->least)
            self->least = place;
        if (self->finite++ == 0 || place > self->most)
            self->most = place;
        self->fractions = self->fractions || !is_whole(place / whole);
    }
    if (tl_type_is_temporal(type))
        self->unit = type == TL_TIME ? TL_TIME : self->fractions ? TL_TIMESTAMP : TL_DATE;
}

void tl_axis_label(const tl_axis *self, double value, tl_buffer *out)
{
    tl_type unit = self->unit;
    if (unit == TL_TIMESTAMP && self->bins && self->edges[1] - self->edges[0] >= TL_DAY_SECONDS &&
        fmod(value, TL_DAY_SECONDS) == 0)
        unit = TL_DATE;
    bool whole = value == floor(value);
    if (unit == TL_DOUBLE || fabs(value) > 1e14)
        tl_buffer_printf(out, whole && fabs(value) < 1e19 ? "%.0f" : "%.15g", value);
    else if (unit == TL_DATE)
        tl_value_print(unit, 0, &(tl_value){.days = (int32_t)floor(value / TL_DAY_SECONDS)}, out);
    else if (unit == TL_TIME && value >= TL_DAY_SECONDS)
        tl_buffer_add_text(out, "24:00:00");
    else
        tl_value_print(unit, whole ? 0 : 3,
                       &(tl_value){.integer = llround(value * (whole ? 1 : 1e3))}, out);
}
