/* text.c - a chart's labels, and the whole of it as JSON. */
#include <inttypes.h>
#include <math.h>

#include "collector/answers/chart/chart.h"
#include "proto/value/calendar.h"
#include "proto/value/json_text.h"
#include "proto/value/value_text.h"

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

static void add_real(double value, tl_buffer *out)
{
    tl_json_scalar(TL_DOUBLE, 0, &(tl_value){.real = value}, out);
}

static void add_bins(const tl_axis *self, tl_buffer *out)
{
    tl_buffer_printf(out, ",\"unit\":\"%s\",\"min\":",
                     self->unit == TL_DOUBLE ? "number" : tl_type_name(self->unit));
    add_real(self->least, out);
    tl_buffer_add_text(out, ",\"max\":");
    add_real(self->most, out);
    tl_buffer_add_text(out, ",\"edges\":[");
    for (size_t i = 0; i <= self->bins; i++) {
        tl_buffer_add(out, ",", i > 0);
        add_real(self->edges[i], out);
    }
    tl_buffer_add_text(out, "],\"labels\":[");
    for (size_t i = 0; i <= self->bins; i++) {
        tl_buffer_add_text(out, i ? ",\"" : "\"");
        tl_axis_label(self, self->edges[i], out);
        tl_buffer_add_byte(out, '"');
    }
    tl_buffer_add_byte(out, ']');
}

static void add_axis(const char *key, const tl_axis *self, tl_buffer *out)
{
    tl_buffer_printf(out, ",\"%s\":{\"column\":", key);
    tl_json_string(tl_span_of(self->field.name), out);
    tl_buffer_printf(out,
                     ",\"finite\":%" PRIu64 ",\"nulls\":%" PRIu64 ",\"nans\":%" PRIu64
                     ",\"infinities\":%" PRIu64 ",\"others\":%" PRIu64,
                     self->finite, self->nulls, self->nans, self->infinities, self->others);
    if (self->bins)
        add_bins(self, out);
    tl_buffer_add_byte(out, '}');
}

static void add_bar(const tl_chart *self, const tl_bar *bar, tl_buffer *out)
{
    tl_buffer_add_text(out, "{\"label\":");
    tl_json_string(bar->label, out);
    tl_buffer_printf(out, ",\"rows\":%" PRIu64, bar->rows);
    if (self->has_y) {
        tl_buffer_add_text(out, ",\"sum\":");
        add_real(bar->sum, out);
    }
    tl_buffer_add_byte(out, '}');
}

/* A scatter plot lists [x bin, y bin, rows] for each cell that has any. */
static void add_counts(const tl_chart *self, tl_buffer *out)
{
    tl_buffer_add_text(out, self->has_y ? ",\"cells\":[" : ",\"counts\":[");
    const char *comma = "";
    for (size_t i = 0; i < self->x.bins * (self->has_y ? self->y.bins : 1); i++) {
        if (!self->has_y)
            tl_buffer_printf(out, "%s%" PRIu64, comma, self->counts[i]);
        else if (self->counts[i])
            tl_buffer_printf(out, "%s[%zu,%zu,%" PRIu64 "]", comma, i % self->x.bins,
                             i / self->x.bins, self->counts[i]);
        else
            continue;
        comma = ",";
    }
    tl_buffer_add_byte(out, ']');
}

void tl_chart_json(const tl_chart *self, tl_buffer *out)
{
    tl_buffer_printf(out, "{\"chart\":\"%s\",\"rows\":%" PRIu64 ",\"drawn\":%" PRIu64,
                     tl_chart_words[self->kind], self->rows, self->drawn);
    add_axis("x", &self->x, out);
    if (self->has_y)
        add_axis("y", &self->y, out);
    if (self->kind == TL_COLUMN_CHART) {
        tl_buffer_add_text(out, ",\"bars\":[");
        for (size_t i = 0; i < self->bar_count; i++) {
            tl_buffer_add(out, ",", i > 0);
            add_bar(self, &self->bars[i], out);
        }
        tl_buffer_add_text(out, "],\"rest\":");
        add_bar(self, &self->rest, out);
        tl_buffer_printf(out, ",\"crowded\":%s", self->crowded ? "true" : "false");
    } else {
        add_counts(self, out);
    }
}
