#include "collector/answers/chart/axis.h"

#include <math.h>

#include "proto/base/clock.h"
#include "proto/value/calendar.h"
#include "proto/value/real_text.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

static tl_cell_kind take_real(double value, double *place)
{
    *place = value;
    return isfinite(value) ? TL_CELL_NUMBER : isnan(value) ? TL_CELL_NAN : TL_CELL_INFINITY;
}

static tl_cell_kind take_moment(tl_moment moment, double *place)
{
    tl_int128 instant = tl_moment_instant(&moment), seconds = tl_floor_divide(instant, TL_SECOND);
    *place = (double)(int64_t)seconds + (double)(int64_t)(instant - seconds * TL_SECOND) / 1e9;
    return TL_CELL_MOMENT;
}

static tl_cell_kind read_text(tl_span text, double *place)
{
    while (text.size && text.data[0] == ' ')
        text = tl_span_after(text, 1);
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    if (tl_real_parse(text, false, place) == 0)
        return take_real(*place, place);
    tl_moment moment;
    return tl_moment_parse(text, &moment) == 0 && moment.has_date ? take_moment(moment, place)
                                                                  : TL_CELL_OTHER;
}

tl_cell_kind tl_cell_read(const tl_column *column, size_t row, double *place)
{
    if (tl_column_is_null(column, row))
        return TL_CELL_NULL;
    switch (column->type) {
    case TL_TEXT:
        return read_text(tl_column_text(column, row), place);
    case TL_BOOL:
        return take_real(tl_bit(column->values, row), place);
    case TL_INT:
        return take_real((double)((const int64_t *)column->values)[row], place);
    case TL_UINT:
        return take_real((double)((const uint64_t *)column->values)[row], place);
    case TL_FLOAT:
        return take_real(((const float *)column->values)[row], place);
    case TL_DOUBLE:
        return take_real(((const double *)column->values)[row], place);
    case TL_DECIMAL: {
        double unit = 1;
        for (int i = 0; i < column->scale; i++)
            unit *= 10;
        return take_real((double)((const tl_int128 *)column->values)[row] / unit, place);
    }
    case TL_BYTES:
    case TL_GUID:
        return TL_CELL_OTHER;
    default: {
        tl_value value = tl_column_value(column, row);
        return take_moment(tl_moment_of(column->type, column->scale, &value), place);
    }
    }
}

static bool is_whole(double value)
{
    return fabs(value) >= 0x1p53 || value == (double)(int64_t)value;
}

tl_cell_kind tl_axis_range_add(tl_axis_range *self, const tl_column *column, size_t row,
                               double *place)
{
    tl_cell_kind kind = tl_cell_read(column, row, place);
    bool first = self->counts[kind]++ == 0;
    if (kind > TL_CELL_MOMENT)
        return kind;
    if (first || *place < self->least[kind])
        self->least[kind] = *place;
    if (first || *place > self->most[kind])
        self->most[kind] = *place;
    if (kind == TL_CELL_NUMBER)
        self->fractions = self->fractions || !is_whole(*place);
    else
        self->times = self->times || !is_whole(*place / TL_DAY_SECONDS);
    return kind;
}

tl_cell_kind tl_axis_range_finish(const tl_axis_range *self, tl_axis *axis)
{
    const uint64_t *counts = self->counts;
    bool dated = counts[TL_CELL_MOMENT] > counts[TL_CELL_NUMBER];
    tl_cell_kind kind = dated ? TL_CELL_MOMENT : TL_CELL_NUMBER;
    axis->finite = counts[kind];
    axis->nulls = counts[TL_CELL_NULL];
    axis->nans = counts[TL_CELL_NAN];
    axis->infinities = counts[TL_CELL_INFINITY];
    axis->others = counts[TL_CELL_OTHER] + counts[dated ? TL_CELL_NUMBER : TL_CELL_MOMENT];
    axis->least = self->least[kind];
    axis->most = self->most[kind];
    if (!dated)
        axis->unit = TL_DOUBLE;
    else if (axis->field.type == TL_TIME)
        axis->unit = TL_TIME;
    else
        axis->unit = self->times ? TL_TIMESTAMP : TL_DATE;
    return kind;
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
