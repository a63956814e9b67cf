/* One profile from those of several passes or processes. Counts add up. Distinct values and
 * quantiles do not, so they become estimates. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/base/hash_table.h"
#include "proto/profile/profile.h"
#include "proto/profile/quantiles.h"
#include "proto/profile/value_counts.h"
#include "proto/value/value.h"

/* The profiles that one column has in the parts, and what is made of them. */
typedef struct {
    tl_column_profile **parts;
    size_t count;
    tl_column_profile *whole;
    tl_arena *arena;
    bool failed;
} merger;

static void *take(merger *self, size_t count, size_t size)
{
    void *memory = tl_arena_array(self->arena, count + 1, size);
    self->failed |= !memory;
    return memory;
}

static void add_counts(merger *self)
{
    tl_column_profile *whole = self->whole;
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        whole->masked |= part->masked;
        whole->rows += part->rows;
        whole->sampled += part->sampled;
        whole->nulls += part->nulls;
        whole->empty += part->empty;
        whole->strays += part->strays;
        whole->zeros += part->zeros;
        whole->negatives += part->negatives;
        whole->repeats += part->repeats;
        if (part->n_traits && !whole->traits &&
            (whole->traits = take(self, TL_TRAITS, sizeof(uint64_t))))
            whole->n_traits = TL_TRAITS;
        for (size_t trait = 0; trait < part->n_traits && whole->traits; trait++)
            whole->traits[trait] += part->traits[trait];
    }
}

/* ---- The reading ---- */

/* Types of one family have quantiles on one scale. */
static tl_type family_of(Tapline__Type read_as)
{
    tl_type type = (tl_type)read_as;
    if (tl_type_is_number(type))
        return TL_DOUBLE;
    return tl_type_is_temporal(type) && type != TL_TIME ? TL_TIMESTAMP : type;
}

/* The family that has most values wins, and in it the widest type. The values of a part that was
 * read as another family would have been strays, had all the rows been read together. */
static void choose_reading(merger *self)
{
    uint64_t values[TL_TYPE_COUNT] = {0};
    tl_type family = family_of(self->parts[0]->read_as);
    for (size_t i = 0; i < self->count; i++)
        values[family_of(self->parts[i]->read_as)] += tl_column_profile_values(self->parts[i]);
    for (tl_type each = 0; each < TL_TYPE_COUNT; each++)
        family = values[each] > values[family] ? each : family;

    tl_column_profile *whole = self->whole;
    const tl_column_profile *chosen = self->parts[0];
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        if (family_of(part->read_as) != family)
            whole->strays += tl_column_profile_values(part);
        else if (tl_column_profile_values(part) &&
                 (family_of(chosen->read_as) != family || !tl_column_profile_values(chosen) ||
                  part->read_as > chosen->read_as))
            chosen = part;
    }
    whole->type = chosen->type;
    whole->read_as = chosen->read_as;
    whole->reading = chosen->reading;
    if (family == TL_TEXT)
        whole->strays = whole->zeros = whole->negatives = 0;
}

/* ---- Quantiles ---- */

typedef struct {
    double number, weight;
} point;

static int compare_points(const void *one, const void *other)
{
    double left = ((const point *)one)->number, right = ((const point *)other)->number;
    return (left > right) - (left < right);
}

/* The numbers between two quantiles are taken to be evenly spread, in this many steps. */
enum { STEPS = 8, POINTS = (TL_QUANTILES - 1) * STEPS };

static point *add_points(point *out, const double *quantiles, uint64_t weight)
{
    for (size_t i = 0; i < POINTS; i++) {
        const double *ends = &quantiles[i / STEPS], *ranks = &tl_quantile_ranks[i / STEPS];
        double along = (double)(i % STEPS) / (STEPS - 1);
        double number = ends[0] * (1 - along) + ends[1] * along;
        *out++ =
            (point){fmin(fmax(number, ends[0]), ends[1]), (ranks[1] - ranks[0]) * (double)weight};
    }
    return out;
}

static void find_quantiles(point *points, size_t count, double *quantiles)
{
    qsort(points, count, sizeof *points, compare_points);
    double total = 0, below = 0;
    for (size_t i = 0; i < count; i++)
        total += points[i].weight;
    for (size_t i = 0, at = 0; i < TL_QUANTILES; i++) {
        while (at + 1 < count && below + points[at].weight < tl_quantile_ranks[i] * total)
            below += points[at++].weight;
        quantiles[i] = points[at].number;
    }
    quantiles[TL_QUANTILES - 1] = points[count - 1].number;
}

static void merge_quantiles(merger *self, point *points)
{
    tl_column_profile *whole = self->whole;
    point *end = points;
    long double sum = 0, total = 0;
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        uint64_t values = tl_column_profile_values(part);
        if (!part->n_quantiles || !values || family_of(part->read_as) != family_of(whole->read_as))
            continue;
        end = add_points(end, part->quantiles, values);
        sum += (long double)part->mean * values;
        total += values;
    }
    if (end == points || !(whole->quantiles = take(self, TL_QUANTILES, sizeof(double))))
        return;
    whole->n_quantiles = TL_QUANTILES;
    whole->mean = (double)(sum / total);
    find_quantiles(points, (size_t)(end - points), whole->quantiles);
    tl_quantiles_round(whole);
}

static void merge_lengths(merger *self, point *points)
{
    tl_column_profile *whole = self->whole;
    point *end = points;
    double lengths[TL_QUANTILES] = {0};
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        for (size_t at = 0; at < part->n_lengths; at++)
            lengths[at] = part->lengths[at];
        if (part->n_lengths)
            end = add_points(end, lengths, part->rows - part->nulls - part->empty);
    }
    if (end == points || !(whole->lengths = take(self, TL_QUANTILES, sizeof(uint32_t))))
        return;
    whole->n_lengths = TL_QUANTILES;
    find_quantiles(points, (size_t)(end - points), lengths);
    for (size_t i = 0; i < TL_QUANTILES; i++)
        whole->lengths[i] = (uint32_t)round(lengths[i]);
}

/* ---- Shapes and groups ---- */

typedef struct {
    uint64_t count;
    char *text;
    uint32_t id;
} tally;

static int compare_tallies(const void *one, const void *other)
{
    const tally *left = one, *right = other;
    if (left->count != right->count)
        return left->count < right->count ? 1 : -1;
    return strcmp(left->text, right->text) ?: (left->id > right->id) - (left->id < right->id);
}

static void add_tally(merger *self, tl_hash_table *table, tl_span key, tally more)
{
    tally *found = tl_hash_table_put(table, key);
    self->failed |= !found;
    if (found)
        *found = (tally){MIN(found->count + more.count, self->whole->rows),
                         found->text && *found->text ? found->text : more.text, more.id};
}

static const tally *largest_first(tl_hash_table *table)
{
    if (table->count)
        qsort(table->values.data, table->count, sizeof(tally), compare_tallies);
    return (const tally *)table->values.data;
}

static void merge_shapes(merger *self)
{
    tl_column_profile *whole = self->whole;
    tl_hash_table table = {sizeof(tally)};
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        for (size_t at = 0; at < part->n_shapes; at++)
            add_tally(self, &table, tl_span_of(part->shapes[at]),
                      (tally){part->shape_counts[at], part->shapes[at]});
    }
    size_t count = MIN(table.count, (size_t)TL_SHAPES_MAX);
    whole->shapes = (char **)take(self, count, sizeof(char *));
    whole->shape_counts = take(self, count, sizeof(uint64_t));
    const tally *shapes = self->failed ? NULL : largest_first(&table);
    for (size_t i = 0; shapes && i < count; i++) {
        whole->shapes[whole->n_shapes++] = shapes[i].text;
        whole->shape_counts[whole->n_shape_counts++] = shapes[i].count;
    }
    tl_hash_table_free(&table);
}

static void merge_groups(merger *self)
{
    tl_column_profile *whole = self->whole;
    tl_hash_table table = {sizeof(tally)};
    whole->all_groups = true;
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        whole->all_groups &= part->all_groups;
        for (size_t at = 0; at < part->n_group_ids; at++)
            add_tally(self, &table, (tl_span){(char *)&part->group_ids[at], sizeof(uint32_t)},
                      (tally){part->group_counts[at], part->group_labels[at], part->group_ids[at]});
    }
    whole->all_groups &= table.count <= TL_GROUPS_MAX;
    size_t count = whole->all_groups ? table.count : MIN(table.count, (size_t)TL_SOME_GROUPS);
    whole->group_ids = take(self, count, sizeof(uint32_t));
    whole->group_counts = take(self, count, sizeof(uint64_t));
    whole->group_labels = (char **)take(self, count, sizeof(char *));
    const tally *groups = self->failed ? NULL : largest_first(&table);
    for (size_t i = 0; groups && i < count && (whole->all_groups || groups[i].count > 1); i++) {
        whole->group_ids[whole->n_group_ids++] = groups[i].id;
        whole->group_counts[whole->n_group_counts++] = groups[i].count;
        whole->group_labels[whole->n_group_labels++] = groups[i].text;
    }
    tl_hash_table_free(&table);
}

static void merge_distinct(merger *self)
{
    tl_column_profile *whole = self->whole;
    uint8_t *sketch = take(self, TL_SKETCH_SIZE, 1);
    if (!sketch)
        return;
    uint64_t most = 0, sum = 0;
    for (size_t i = 0; i < self->count; i++) {
        const tl_column_profile *part = self->parts[i];
        most = MAX(most, part->distinct);
        sum += part->distinct;
        whole->distinct_estimated |= part->distinct_estimated;
        for (size_t at = 0; at < part->sketch.len; at++)
            sketch[at] = MAX(sketch[at], part->sketch.data[at]);
    }
    whole->sketch = (ProtobufCBinaryData){TL_SKETCH_SIZE, sketch};
    uint64_t estimate =
        whole->all_groups ? whole->n_group_ids : tl_sketch_distinct(sketch, TL_SKETCH_SIZE);
    whole->distinct = MIN(MAX(estimate, most), sum);
    whole->distinct_estimated |= !whole->all_groups && most < sum;
}

/* ---- Columns and the path ---- */

static tl_column_profile *merge_column(merger *self)
{
    if (self->count == 1)
        return self->parts[0];
    point *points = malloc(self->count * POINTS * sizeof *points);
    self->whole = points ? take(self, 0, sizeof *self->whole) : NULL;
    if (self->whole) {
        tapline__column_profile__init(self->whole);
        self->whole->name = self->parts[0]->name;
        add_counts(self);
        choose_reading(self);
        merge_quantiles(self, points);
        merge_lengths(self, points);
        merge_shapes(self);
        merge_groups(self);
        merge_distinct(self);
        if (self->whole->masked)
            tl_column_profile_mask(self->whole);
    }
    free(points);
    return self->failed ? NULL : self->whole;
}

/* Gives each name a merger with its parts. A name that one part repeats counts only once there. */
static bool match_columns(tl_profile *const *parts, size_t count, tl_arena *arena,
                          tl_hash_table *table)
{
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < parts[i]->n_columns; at++) {
            merger *column = tl_hash_table_put(table, tl_span_of(parts[i]->columns[at]->name));
            if (!column)
                return false;
            if (!column->parts)
                *column =
                    (merger){(tl_column_profile **)tl_arena_array(arena, count, sizeof(void *)),
                             .arena = arena};
            if (!column->parts)
                return false;
            column->parts[i] = column->parts[i] ?: parts[i]->columns[at];
        }
    merger *columns = (merger *)table->values.data;
    for (size_t at = 0; at < table->count; at++)
        for (size_t i = 0; i < count; i++)
            if (columns[at].parts[i])
                columns[at].parts[columns[at].count++] = columns[at].parts[i];
    return true;
}

tl_profile *tl_profile_merge(tl_profile *const *parts, size_t count, tl_arena *arena)
{
    if (count == 1)
        return parts[0];
    tl_profile *whole = tl_arena_take(arena, sizeof *whole);
    if (!whole)
        return NULL;
    tapline__profile__init(whole);
    whole->last = true;
    for (size_t i = 0; i < count; i++) {
        whole->rows += parts[i]->rows;
        whole->sampled += parts[i]->sampled;
        whole->repeated += parts[i]->repeated;
        whole->fingerprint += parts[i]->fingerprint;
        whole->fingerprinted += parts[i]->fingerprinted;
        whole->last &= parts[i]->last;
    }
    tl_hash_table table = {sizeof(merger)};
    bool sound = match_columns(parts, count, arena, &table) &&
                 (whole->columns =
                      (tl_column_profile **)tl_arena_array(arena, table.count + 1, sizeof(void *)));
    for (merger *columns = (merger *)table.values.data; sound && whole->n_columns < table.count;)
        sound = (whole->columns[whole->n_columns++] = merge_column(columns++));
    tl_hash_table_free(&table);
    return sound ? whole : NULL;
}
