#include "collector/answers/chart/chart.h"

#include <math.h>
#include <sys/param.h>

#include "collector/answers/notes.h"
#include "proto/value/json_writer.h"

enum { DEFAULT_BINS = 20 };

const char *const tl_chart_words[TL_CHART_KINDS] = {"histogram", "scatter", "column"};

static int note_readings(const tl_scan *scan, tl_error *error)
{
    tl_chart *chart = scan->chart;
    tl_buffer lines = {0};
    int result = 0;
    for (int is_y = 0; is_y <= chart->has_y && result == 0; is_y++) {
        size_t column = is_y ? scan->request.y : scan->request.x;
        tl_reading reading;
        result = tl_rowset_reading(scan->rowset, scan->store, column, &reading, error);
        if (result == 0)
            tl_reading_note(&reading, scan->rowset->schema.fields[column].name,
                            chart->kind == TL_COLUMN_CHART && !is_y ? TL_USE_MATCH : TL_USE_MEASURE,
                            &lines);
        const tl_field *field = &scan->rowset->schema.fields[column];
        if (result == 0 && chart->kind != TL_COLUMN_CHART &&
            (field->type == TL_TEXT ? reading.type : field->type) == TL_TIMESTAMPTZ)
            tl_buffer_printf(&lines, "the axis of %s is in UTC\n", field->name);
    }
    tl_remark_lines(&chart->notes, &lines);
    tl_buffer_free(&lines);
    return result ?: tl_table_check(&chart->notes, scan->store, error);
}

int tl_chart_make(tl_chart *self, tl_store *store, const tl_rowset *rowset,
                  const tl_chart_request *request, tl_error *error)
{
    tl_chart_kind kind = request->kind;
    *self =
        (tl_chart){kind, .has_y = kind == TL_SCATTER || (kind == TL_COLUMN_CHART && request->sums),
                   .x.unit = TL_DOUBLE, .y.unit = TL_DOUBLE, .notes = {&tl_remark_schema}};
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
    return note_readings(&scan, error)
               ?: (kind == TL_COLUMN_CHART ? tl_scan_bars : tl_scan_bins)(&scan, error);
}

void tl_chart_free(tl_chart *self)
{
    tl_table_free(&self->notes);
    tl_arena_free(&self->arena);
    *self = (tl_chart){0};
}

int tl_scan_rows(const tl_scan *self, tl_scan_visitor *visit, void *context, tl_error *error)
{
    tl_row_query query = {(size_t[]){self->request.x, self->request.y}, 1 + self->chart->has_y,
                          self->request.where, .typed = true,
                          .recorded = self->chart->kind == TL_COLUMN_CHART};
    tl_cursor *cursor = NULL;
    tl_buffer scratch = {0};
    tl_rows rows;
    int result = tl_cursor_open(self->store, self->rowset, &query, &cursor, error);
    while (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0 && rows.batch.rows) {
        void *room = tl_buffer_room(&scratch, rows.batch.rows * rows.batch.width * sizeof(double));
        if (room)
            visit(context, &rows, room);
        else
            result = tl_fail_memory(error);
    }
    tl_buffer_free(&scratch);
    tl_cursor_close(cursor);
    return result;
}

/* ---- A first choice of columns ---- */

enum { SAMPLE_ROWS = 256, SAMPLE_COLUMNS = 64 };

/* A measure beats a date, and that beats a count that only rises, such as an id. */
static int score_as_measure(const tl_column *column, size_t rows)
{
    tl_rows one = {{column, 1, rows}, .strays = (const uint8_t *[]){NULL}};
    tl_axis axis = {0};
    double places[SAMPLE_ROWS];
    tl_axis_places(&one, 0, places);
    tl_axis_survey(&axis, &one, 0, places);
    bool dated = tl_type_is_temporal(column->type), rises = !dated && !axis.fractions;
    for (size_t row = 1; row < rows; row++)
        rises &= places[row] > places[row - 1];
    if (axis.finite == 0)
        return 0;
    if (axis.least == axis.most || rises)
        return 1;
    return dated ? 2 : 3 + axis.fractions;
}

/* Few values are best, but for just one. */
static int score_as_category(const tl_column *column, size_t rows)
{
    uint8_t seen[SAMPLE_ROWS * 2] = {0};
    uint64_t hashes[SAMPLE_ROWS];
    int distinct = 0;
    tl_column_hash(column, rows, 0, hashes);
    for (size_t row = 0; row < rows; row++) {
        size_t bit = hashes[row] % (sizeof seen * 8);
        distinct += !tl_bit(seen, bit);
        seen[bit / 8] |= 1 << bit % 8;
    }
    return distinct > 1 ? SAMPLE_ROWS + 1 - distinct : 0;
}

/* A guess can go by the sample's own reading, which saves a pass over every column. */
static int score_column(tl_chart_kind kind, const tl_column *recorded, size_t rows, char separator)
{
    if (kind == TL_COLUMN_CHART)
        return score_as_category(recorded, rows);
    if (recorded->type != TL_TEXT)
        return score_as_measure(recorded, rows);
    tl_evidence evidence = {0};
    tl_evidence_add_column(&evidence, recorded, rows);
    tl_reading reading = tl_reading_of(&evidence, separator);
    tl_typed_column typed = {0};
    int score = tl_typed_column_read(&typed, recorded, rows, &reading) < 0
                    ? 0
                    : score_as_measure(&typed.column, rows);
    tl_typed_column_free(&typed);
    return score;
}

static void choose_columns(tl_chart_request *request, const tl_batch *batch, char separator)
{
    int best = -1, second = -1;
    for (size_t i = 0; i < batch->width; i++) {
        int score = score_column(request->kind, &batch->columns[i], batch->rows, separator);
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
        choose_columns(request, &rows.batch, rowset->schema.separator);
    tl_cursor_close(cursor);
    return result;
}

/* ---- JSON ---- */

static void add_bins(const tl_axis *self, tl_buffer *out)
{
    tl_json_text(out, "unit", self->unit == TL_DOUBLE ? "number" : tl_type_name(self->unit));
    tl_json_real(out, "min", self->least);
    tl_json_real(out, "max", self->most);
    tl_json_begin_array(out, "edges");
    for (size_t i = 0; i <= self->bins; i++)
        tl_json_real(out, NULL, self->edges[i]);
    tl_json_end_array(out);
    tl_buffer label = {0};
    tl_json_begin_array(out, "labels");
    for (size_t i = 0; i <= self->bins; i++, label.size = 0) {
        tl_axis_label(self, self->edges[i], &label);
        tl_json_span(out, NULL, tl_buffer_span(&label));
    }
    tl_json_end_array(out);
    out->failed |= label.failed;
    tl_buffer_free(&label);
}

static void add_axis(const char *key, const tl_axis *self, tl_buffer *out)
{
    tl_json_begin_object(out, key);
    tl_json_text(out, "column", self->field.name);
    tl_json_uint(out, "finite", self->finite);
    tl_json_uint(out, "nulls", self->nulls);
    tl_json_uint(out, "nans", self->nans);
    tl_json_uint(out, "infinities", self->infinities);
    tl_json_uint(out, "others", self->others);
    if (self->bins)
        add_bins(self, out);
    tl_json_end_object(out);
}

static void add_bar(const tl_chart *self, const char *key, const tl_bar *bar, tl_buffer *out)
{
    tl_json_begin_object(out, key);
    tl_json_span(out, "label", bar->label);
    tl_json_uint(out, "rows", bar->rows);
    if (self->has_y)
        tl_json_real(out, "sum", bar->sum);
    tl_json_end_object(out);
}

/* A scatter plot lists [x bin, y bin, rows] for each cell that has any. */
static void add_counts(const tl_chart *self, tl_buffer *out)
{
    tl_json_begin_array(out, self->has_y ? "cells" : "counts");
    for (size_t i = 0; i < self->x.bins * (self->has_y ? self->y.bins : 1); i++) {
        if (!self->has_y) {
            tl_json_uint(out, NULL, self->counts[i]);
        } else if (self->counts[i]) {
            tl_json_begin_array(out, NULL);
            tl_json_uint(out, NULL, i % self->x.bins);
            tl_json_uint(out, NULL, i / self->x.bins);
            tl_json_uint(out, NULL, self->counts[i]);
            tl_json_end_array(out);
        }
    }
    tl_json_end_array(out);
}

void tl_chart_json(const tl_chart *self, tl_buffer *out)
{
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "chart", tl_chart_words[self->kind]);
    tl_json_uint(out, "rows", self->rows);
    tl_json_uint(out, "drawn", self->drawn);
    add_axis("x", &self->x, out);
    if (self->has_y)
        add_axis("y", &self->y, out);
    if (self->kind != TL_COLUMN_CHART) {
        add_counts(self, out);
        return;
    }
    tl_json_begin_array(out, "bars");
    for (size_t i = 0; i < self->bar_count; i++)
        add_bar(self, NULL, &self->bars[i], out);
    tl_json_end_array(out);
    add_bar(self, "rest", &self->rest, out);
    tl_json_bool(out, "crowded", self->crowded);
}
