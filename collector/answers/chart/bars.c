/* bars.c - column charts. One pass is enough while every value can be counted. With more values
 * than that, it only finds the heavy ones, and a second pass counts those exactly. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "proto/base/escape.h"
#include "proto/profile/value_counts.h"
#include "proto/value/value_text.h"

enum { VALUES_MAX = 16384, SLOTS = 2 * VALUES_MAX };

typedef struct {
    uint64_t rows;
    tl_sum sum;
    double height;
    size_t size;
    char start[TL_CHART_LABEL_MAX];
} entry;

typedef struct {
    tl_chart *chart;
    tl_value_counts values; /* Each is tagged with the index of its entry. */
    bool second_pass, failed;
    entry rest;
    size_t count;
    entry entries[VALUES_MAX + 1];
} bar_maker;

/* A bar is labelled with its value as it was first recorded. */
static void name_entry(entry *self, const tl_column *recorded, size_t row)
{
    tl_value value = tl_column_value(recorded, row);
    tl_span bytes = tl_type_is_variable(recorded->type)
                        ? value.text
                        : (tl_span){(const char *)&value, MAX(tl_type_width(recorded->type), 1)};
    self->size = bytes.size;
    memcpy(self->start, bytes.data, MIN(bytes.size, sizeof self->start));
}

static inline entry *entry_of(bar_maker *self, uint64_t hash, double amount)
{
    /* Most rows only add to a value that is known, which needs no call. */
    if (self->count && !self->second_pass && tl_value_counts_are_exact(&self->values)) {
        tl_value_count *known = tl_value_counts_find(&self->values, hash);
        if (known->weight > 0) {
            known->weight += fabs(amount);
            return &self->entries[known->tag];
        }
    }
    /* A value whose amounts are all 0 has a bar too, so it needs some weight. */
    const tl_value_count *found =
        self->second_pass
            ? tl_value_counts_find(&self->values, hash)
            : tl_value_counts_add(&self->values, hash, fabs(amount) + DBL_MIN, self->count);
    self->failed |= !found;
    if (!found || found->weight == 0 ||
        !(self->second_pass || tl_value_counts_are_exact(&self->values)))
        return &self->rest;
    self->count += found->tag == self->count;
    return &self->entries[found->tag];
}

/* Gives TL_NULL_HASH to the cells that name no bar: NULL, and the floats that are not finite. A
 * stray has a bar of its own. */
static void hash_names(tl_axis *axis, const tl_rows *rows, uint64_t *hashes)
{
    const tl_column *column = rows->batch.columns;
    size_t count = rows->batch.rows;
    tl_column_hash(column, count, 0, hashes);
    axis->finite += count;
    for (size_t row = 0; (column->validity || tl_type_is_real(column->type)) && row < count;
         row++) {
        if (hashes[row] != TL_NULL_HASH && !tl_type_is_real(column->type))
            continue;
        bool stray = rows->strays[0] && tl_bit(rows->strays[0], row);
        tl_scalar cell = tl_column_scalar(stray ? rows->recorded : column, row);
        if (stray) {
            hashes[row] = tl_scalar_hash(&cell, 0);
        } else if (cell.value.null || !isfinite(tl_scalar_real(&cell))) {
            hashes[row] = TL_NULL_HASH;
            tl_axis_leave_out(axis, rows, 0, row);
            axis->finite--;
        }
    }
}

static void add_rows(void *context, const tl_rows *rows, void *scratch)
{
    bar_maker *self = context;
    tl_chart *chart = self->chart;
    size_t count = rows->batch.rows, drawn = 0;
    uint64_t *hashes = scratch;
    double *amounts = chart->has_y ? (double *)scratch + count : NULL;
    chart->rows += count;
    hash_names(&chart->x, rows, hashes);
    if (amounts) {
        tl_axis_places(rows, 1, amounts);
        for (size_t row = 0; tl_type_is_temporal(rows->batch.columns[1].type) && row < count; row++)
            amounts[row] = NAN; /* dates have no sum */
        tl_axis_survey(&chart->y, rows, 1, amounts);
        chart->y.unit = TL_DOUBLE;
    }
    for (size_t row = 0; row < count; row++) {
        if (hashes[row] == TL_NULL_HASH || (amounts && !isfinite(amounts[row])))
            continue;
        entry *found = entry_of(self, hashes[row], amounts ? amounts[row] : 1);
        if (found->rows++ == 0)
            name_entry(found, rows->recorded, row);
        if (amounts) {
            tl_scalar amount = tl_column_scalar(&rows->batch.columns[1], row);
            tl_sum_add(&found->sum, &amount);
        }
        drawn++;
    }
    chart->drawn += drawn;
}

static int count_again(bar_maker *self, const tl_scan *scan, tl_error *error)
{
    self->second_pass = self->chart->crowded = true;
    self->chart->x = (tl_axis){self->chart->x.field, .unit = TL_DOUBLE};
    self->chart->y = (tl_axis){self->chart->y.field, .unit = TL_DOUBLE};
    self->chart->rows = self->chart->drawn = self->count = 0;
    self->rest = (entry){0};
    memset(self->entries, 0, sizeof self->entries);
    for (size_t i = 0; i < self->values.size; i++)
        if (self->values.slots[i].weight > 0)
            self->values.slots[i].tag = self->count++;
    return tl_scan_rows(scan, add_rows, self, error);
}

static int tallest_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->height != b->height)
        return a->height < b->height ? 1 : -1;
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

static tl_bar bar_of(const entry *self, tl_span label)
{
    tl_scalar total = self->sum.count ? tl_sum_total(&self->sum)
                                      : (tl_scalar){TL_UINT, .value.unsigned_integer = self->rows};
    return (tl_bar){label, self->rows, tl_scalar_real(&total), total};
}

static int make_bars(bar_maker *self, size_t most)
{
    tl_chart *chart = self->chart;
    for (entry *each = self->entries; each < self->entries + self->count; each++)
        each->height = fabs(bar_of(each, (tl_span){0}).sum);
    qsort(self->entries, self->count, sizeof *self->entries, tallest_first);
    if (!(chart->bars = tl_arena_array(&chart->arena, most, sizeof *chart->bars)))
        return -ENOMEM;
    for (const entry *value = self->entries; value < self->entries + self->count; value++) {
        if (chart->bar_count == most) {
            self->rest.rows += value->rows;
            tl_sum_merge(&self->rest.sum, &value->sum);
            continue;
        }
        tl_span label = label_of(value, &chart->x.field, &chart->arena);
        if (!label.data)
            return -ENOMEM;
        chart->bars[chart->bar_count++] = bar_of(value, label);
    }
    chart->rest = bar_of(&self->rest, tl_span_of(""));
    return 0;
}

int tl_scan_bars(const tl_scan *self, tl_error *error)
{
    bar_maker *maker = calloc(1, sizeof *maker);
    if (!maker)
        return tl_fail_memory(error);
    maker->chart = self->chart;
    maker->values = (tl_value_counts){SLOTS, SLOTS};
    int result = tl_scan_rows(self, add_rows, maker, error);
    if (result == 0 && !tl_value_counts_are_exact(&maker->values))
        result = count_again(maker, self, error);
    if (result == 0 && (maker->failed || make_bars(maker, self->request.x_bins) < 0))
        result = tl_fail_memory(error);
    tl_value_counts_free(&maker->values);
    free(maker);
    return result;
}
