/* bars.c - column charts. One pass is enough while every value can be counted. With more values
 * than that, it only finds the heavy ones, and a second pass counts those exactly. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "proto/base/escape.h"
#include "proto/base/hash.h"
#include "proto/profile/value_counts.h"
#include "proto/value/value_text.h"

enum { VALUES_MAX = 16384, SLOTS = 2 * VALUES_MAX };

typedef struct {
    uint64_t rows;
    long double sum;
    size_t size;
    char start[TL_CHART_LABEL_MAX];
} entry;

typedef struct {
    tl_chart *chart;
    tl_axis_range x, y;
    tl_value_counts values; /* Each is tagged with the index of its entry. */
    bool second_pass, failed;
    entry rest;
    size_t count;
    entry entries[VALUES_MAX + 1];
} bar_maker;

static entry *entry_of(bar_maker *self, const tl_column *column, size_t row, double amount)
{
    tl_value value = tl_column_value(column, row);
    tl_span bytes = tl_type_is_variable(column->type)
                        ? value.text
                        : (tl_span){(const char *)&value, MAX(tl_type_width(column->type), 1)};
    uint64_t hash = tl_hash(bytes.data, bytes.size);
    /* A value whose amounts are all 0 has a bar too, so it needs some weight. */
    const tl_value_count *found =
        self->second_pass
            ? tl_value_counts_find(&self->values, hash)
            : tl_value_counts_add(&self->values, hash, fabs(amount) + DBL_MIN, self->count);
    self->failed |= !found;
    if (!found || found->weight == 0 ||
        !(self->second_pass || tl_value_counts_are_exact(&self->values)))
        return &self->rest;
    entry *own = &self->entries[found->tag];
    self->count += found->tag == self->count;
    if (own->rows == 0) {
        own->size = bytes.size;
        memcpy(own->start, bytes.data, MIN(bytes.size, sizeof own->start));
    }
    return own;
}

/* Any value can name a bar, but for NULL and the floats that are not finite. */
static bool names_a_bar(bar_maker *self, const tl_column *column, size_t row)
{
    double place;
    tl_cell_kind kind = tl_column_is_null(column, row) ? TL_CELL_NULL : TL_CELL_NUMBER;
    if (column->type == TL_FLOAT || column->type == TL_DOUBLE)
        kind = tl_cell_read(column, row, &place);
    self->x.counts[kind]++;
    return kind == TL_CELL_NUMBER;
}

static void add_batch(void *context, const tl_batch *batch)
{
    bar_maker *self = context;
    tl_chart *chart = self->chart;
    chart->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        double amount = 1;
        bool summable = !chart->has_y || tl_axis_range_add(&self->y, &batch->columns[1], row,
                                                           &amount) == TL_CELL_NUMBER;
        if (!names_a_bar(self, &batch->columns[0], row) || !summable)
            continue;
        entry *found = entry_of(self, &batch->columns[0], row, amount);
        found->rows++;
        found->sum += amount;
        chart->drawn++;
    }
}

static int count_again(bar_maker *self, const tl_scan *scan, tl_error *error)
{
    self->second_pass = self->chart->crowded = true;
    self->x = self->y = (tl_axis_range){0};
    self->chart->rows = self->chart->drawn = self->count = 0;
    self->rest = (entry){0};
    memset(self->entries, 0, sizeof self->entries);
    for (size_t i = 0; i < self->values.size; i++)
        if (self->values.slots[i].weight > 0)
            self->values.slots[i].tag = self->count++;
    return tl_scan_rows(scan, add_batch, self, error);
}

static int tallest_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (fabsl(a->sum) != fabsl(b->sum))
        return fabsl(a->sum) < fabsl(b->sum) ? 1 : -1;
    return memcmp(a->start, b->start, sizeof a->start);
}

static tl_span label_of(const entry *self, const tl_field *field, tl_arena *arena)
{
    tl_value value = {.text = {self->start, MIN(self->size, sizeof self->start)}};
    bool cut = self->size > sizeof self->start;
    if (!tl_type_is_variable(field->type))
        memcpy(&value, self->start, self->size);
    /* The last character may have been cut in two. */
    while (cut && value.text.size && tl_utf8_continues(self->start[--value.text.size]))
        ;
    tl_buffer text = {0};
    tl_value_print(field->type, field->scale, &value, &text);
    tl_buffer_add_text(&text, cut ? "…" : "");
    tl_span label = {text.failed ? NULL : tl_arena_copy(arena, tl_buffer_text(&text), text.size),
                     text.size};
    tl_buffer_free(&text);
    return label;
}

static int make_bars(bar_maker *self, size_t most)
{
    tl_chart *chart = self->chart;
    tl_axis_range_finish(&self->x, &chart->x);
    self->y.counts[TL_CELL_OTHER] += self->y.counts[TL_CELL_MOMENT]; /* dates have no sum */
    self->y.counts[TL_CELL_MOMENT] = 0;
    tl_axis_range_finish(&self->y, &chart->y);

    qsort(self->entries, self->count, sizeof *self->entries, tallest_first);
    if (!(chart->bars = tl_arena_array(&chart->arena, most, sizeof *chart->bars)))
        return -ENOMEM;
    for (const entry *value = self->entries; value < self->entries + self->count; value++) {
        if (chart->bar_count == most) {
            self->rest.rows += value->rows;
            self->rest.sum += value->sum;
            continue;
        }
        tl_span label = label_of(value, &chart->x.field, &chart->arena);
        if (!label.data)
            return -ENOMEM;
        chart->bars[chart->bar_count++] = (tl_bar){label, value->rows, (double)value->sum};
    }
    chart->rest = (tl_bar){tl_span_of(""), self->rest.rows, (double)self->rest.sum};
    return 0;
}

int tl_scan_bars(const tl_scan *self, tl_error *error)
{
    bar_maker *maker = calloc(1, sizeof *maker);
    if (!maker)
        return tl_fail_memory(error);
    maker->chart = self->chart;
    maker->values = (tl_value_counts){SLOTS, SLOTS};
    int result = tl_scan_rows(self, add_batch, maker, error);
    if (result == 0 && !tl_value_counts_are_exact(&maker->values))
        result = count_again(maker, self, error);
    if (result == 0 && (maker->failed || make_bars(maker, self->request.x_bins) < 0))
        result = tl_fail_memory(error);
    tl_value_counts_free(&maker->values);
    free(maker);
    return result;
}
