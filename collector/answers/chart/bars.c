/* bars.c - column charts. Values are counted in a table of fixed size. If that fills, it keeps the
 * heavy ones as Misra and Gries do, and a second pass counts those exactly. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "proto/base/escape.h"
#include "proto/base/hash.h"
#include "proto/value/value_text.h"

enum { VALUES_MAX = 16384, SLOTS = 2 * VALUES_MAX, SAMPLE = 127 };

typedef struct {
    uint64_t hash; /* of the whole value, and stands for it */
    uint64_t rows;
    double weight;
    long double sum;
    size_t size;
    char start[TL_CHART_LABEL_MAX];
} entry;

typedef struct {
    tl_chart *chart;
    tl_axis_range x, y;
    bool closed; /* to new values */
    entry rest;
    size_t count;
    uint16_t slots[SLOTS]; /* an entry's index, from 1 */
    entry entries[VALUES_MAX];
} tally;

static uint16_t *slot_of(tally *self, uint64_t hash)
{
    size_t at = hash % SLOTS;
    while (self->slots[at] && self->entries[self->slots[at] - 1].hash != hash)
        at = (at + 1) % SLOTS;
    return &self->slots[at];
}

static int by_size(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Takes about the median weight off every value, and forgets those that have none left. */
static void thin_out(tally *self)
{
    double sample[SAMPLE];
    for (size_t i = 0; i < SAMPLE; i++)
        sample[i] = self->entries[i * (VALUES_MAX / SAMPLE)].weight;
    qsort(sample, SAMPLE, sizeof *sample, by_size);
    memset(self->slots, 0, sizeof self->slots);
    self->count = 0;
    for (size_t i = 0; i < VALUES_MAX; i++) {
        self->entries[i].weight -= sample[SAMPLE / 2];
        if (self->entries[i].weight > 0) {
            self->entries[self->count++] = self->entries[i];
            *slot_of(self, self->entries[i].hash) = (uint16_t)self->count;
        }
    }
    self->chart->crowded = true;
}

static entry *entry_of(tally *self, const tl_column *column, size_t row)
{
    tl_value value = tl_column_value(column, row);
    tl_span bytes = tl_type_is_variable(column->type)
                        ? value.text
                        : (tl_span){(const char *)&value, MAX(tl_type_width(column->type), 1)};
    uint64_t hash = tl_hash(bytes.data, bytes.size);
    uint16_t *slot = slot_of(self, hash);
    if (*slot || self->closed)
        return *slot ? &self->entries[*slot - 1] : &self->rest;
    if (self->count == VALUES_MAX) {
        thin_out(self);
        slot = slot_of(self, hash);
    }
    entry *fresh = &self->entries[self->count++];
    *slot = (uint16_t)self->count;
    *fresh = (entry){hash, .size = bytes.size};
    memcpy(fresh->start, bytes.data, MIN(bytes.size, sizeof fresh->start));
    return fresh;
}

/* Any value can name a bar, but for NULL and the floats that are not finite. */
static bool names_a_bar(tally *self, const tl_column *column, size_t row)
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
    tally *self = context;
    tl_chart *chart = self->chart;
    chart->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        double amount = 1;
        bool summable = !chart->has_y || tl_axis_range_add(&self->y, &batch->columns[1], row,
                                                           &amount) == TL_CELL_NUMBER;
        if (!names_a_bar(self, &batch->columns[0], row) || !summable)
            continue;
        entry *found = entry_of(self, &batch->columns[0], row);
        found->rows++;
        found->sum += amount;
        found->weight += fabs(amount);
        chart->drawn++;
    }
}

static int count_again(tally *self, const tl_scan *scan, tl_error *error)
{
    self->closed = true;
    self->x = self->y = (tl_axis_range){0};
    self->chart->rows = self->chart->drawn = 0;
    for (size_t i = 0; i < self->count; i++)
        self->entries[i].sum = self->entries[i].rows = 0;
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

static int make_bars(tally *self, size_t most)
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
    tally *values = calloc(1, sizeof *values);
    if (!values)
        return tl_fail_memory(error);
    values->chart = self->chart;
    int result = tl_scan_rows(self, add_batch, values, error);
    if (result == 0 && self->chart->crowded)
        result = count_again(values, self, error);
    if (result == 0 && make_bars(values, self->request.x_bins) < 0)
        result = tl_fail_memory(error);
    free(values);
    return result;
}
