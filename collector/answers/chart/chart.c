#include "collector/answers/chart/chart.h"

#include <sys/param.h>

#include "collector/answers/chart/axis.h"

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
