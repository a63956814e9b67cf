#include "collector/query/chart.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "collector/query/chart/scan.h"
#include "collector/query/cursor.h"
#include "proto/calendar.h"
#include "proto/hash.h"
#include "proto/json_text.h"
#include "proto/value_text.h"

enum { DEFAULT_BINS = 20, SAMPLE_ROWS = 256, SAMPLE_COLUMNS = 64 };

const char *const tl_chart_words[TL_CHART_KINDS] = {"histogram", "scatter", "column"};

int tl_chart_make(tl_chart *self, tl_store *store, const tl_rowset *rowset,
                  const tl_chart_request *request, tl_error *error)
{
    tl_chart_kind kind = request->kind;
    *self =
        (tl_chart){kind, .has_y = kind == TL_SCATTER || (kind == TL_COLUMN_CHART && request->sums)};
    const tl_schema *schema = &rowset->schema;
    if (request->x >= schema->width || (self->has_y && request->y >= schema->width))
        return tl_fail(error, -EINVAL, "the rows have no such column to chart");
    self->x.field = schema->fields[request->x];
    self->y.field = schema->fields[self->has_y ? request->y : request->x];
    self->x.field.name = tl_arena_text(&self->arena, self->x.field.name);
    self->y.field.name = tl_arena_text(&self->arena, self->y.field.name);
    if (!self->x.field.name || !self->y.field.name)
        return tl_fail_memory(error);

    tl_scan scan = {store, rowset, *request, self};
    scan.request.x_bins = MIN(request->x_bins ?: DEFAULT_BINS, TL_CHART_BINS_MAX);
    scan.request.y_bins = MIN(request->y_bins ?: DEFAULT_BINS, TL_CHART_BINS_MAX);
    return kind == TL_COLUMN_CHART ? tl_scan_bars(&scan, error) : tl_scan_bins(&scan, error);
}

void tl_chart_free(tl_chart *self)
{
    tl_arena_free(&self->arena);
    *self = (tl_chart){0};
}

/* ---- A first choice of columns ---- */

/* A measure beats a date, and that beats a count that only rises, such as an id. */
static int score_as_measure(const tl_column *column, size_t rows)
{
    tl_survey survey = {0};
    bool rises = true;
    double place = 0, before = -INFINITY;
    for (size_t row = 0; row < rows; row++, before = place)
        rises &= tl_survey_add(&survey, column, row, &place) == TL_CELL_NUMBER && place > before;
    tl_axis axis = {0};
    bool dated = tl_survey_finish(&survey, &axis) == TL_CELL_MOMENT;
    if (axis.finite <= axis.others)
        return 0;
    if (axis.least == axis.most || (rises && !survey.fractions))
        return 1;
    return dated ? 2 : 3 + survey.fractions;
}

/* Few values are best, but for just one. */
static int score_as_category(const tl_column *column, size_t rows)
{
    uint8_t seen[SAMPLE_ROWS * 2] = {0};
    tl_buffer text = {0};
    int distinct = 0;
    for (size_t row = 0; row < rows; row++) {
        tl_value value = tl_column_value(column, row);
        tl_buffer_clear(&text);
        if (!value.null)
            tl_value_print(column->type, column->scale, &value, &text);
        size_t bit = tl_hash(text.data, text.size) % (sizeof seen * 8);
        distinct += !tl_bit(seen, bit);
        seen[bit / 8] |= 1 << bit % 8;
    }
    tl_buffer_free(&text);
    return distinct > 1 ? SAMPLE_ROWS + 1 - distinct : 0;
}

static void choose_columns(tl_chart_request *request, const tl_batch *batch)
{
    int best = -1, second = -1;
    for (size_t i = 0; i < batch->width; i++) {
        int score = request->kind == TL_COLUMN_CHART
                        ? score_as_category(&batch->columns[i], batch->rows)
                        : score_as_measure(&batch->columns[i], batch->rows);
        if (score > best) {
            second = best, request->y = request->x;
            best = score, request->x = i;
        } else if (score > second) {
            second = score, request->y = i;
        }
    }
    if (request->kind == TL_SCATTER) { /* the measure goes upwards */
        size_t measure = request->x;
        request->x = request->y, request->y = measure;
    }
}

int tl_chart_suggest(tl_chart_request *request, tl_store *store, const tl_rowset *rowset,
                     tl_error *error)
{
    size_t columns[SAMPLE_COLUMNS];
    for (size_t i = 0; i < SAMPLE_COLUMNS; i++)
        columns[i] = i;
    request->x = request->y = 0;
    request->sums = false;
    if (rowset->rows == 0)
        return 0;
    const tl_rowset_block *newest = &rowset->blocks[rowset->block_count - 1];
    newest -= newest > rowset->blocks && newest->rows < newest[-1].rows; /* a mere remainder */
    tl_row_query query = {columns, MIN(rowset->schema.width, SAMPLE_COLUMNS),
                          .offset = newest->rows_before, .limit = SAMPLE_ROWS, .limited = true};
    tl_cursor *cursor = NULL;
    tl_rows rows;
    int result = tl_cursor_open(store, rowset, &query, &cursor, error);
    if (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0)
        choose_columns(request, &rows.batch);
    tl_cursor_close(cursor);
    return result;
}

/* ---- Text and JSON ---- */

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
    tl_buffer_add_byte(out, '}');
}
