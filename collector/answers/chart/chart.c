#include "collector/answers/chart/chart.h"

#include "collector/rows/cursor.h"
#include "proto/value/json_writer.h"
#include <sys/param.h>

enum { DEFAULT_BINS = 20 };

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

int tl_scan_rows(const tl_scan *self, tl_scan_visitor *visit, void *context, tl_error *error)
{
    tl_row_query query = {(size_t[]){self->request.x, self->request.y}, 1 + self->chart->has_y,
                          self->request.where};
    tl_cursor *cursor = NULL;
    tl_rows rows;
    int result = tl_cursor_open(self->store, self->rowset, &query, &cursor, error);
    while (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0 && rows.batch.rows)
        visit(context, &rows.batch);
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
