#include "proto/profile/sample.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/base/hash_table.h"
#include "proto/profile/label.h"
#include "proto/profile/profiler.h"
#include "proto/profile/shape.h"
#include "proto/value/value_text.h"

enum {
    SLOTS = 1 << 20,   /* for a column's values, which only a huge sample would fill */
    SOME_EXAMPLES = 2, /* of one kind */
    RARE = 4,          /* A shape is rare if fewer than one text in so many has it. */
};

/* Columns are profiled one after another, so that they share their memory. */
typedef struct {
    const tl_sampled_rows *sample;
    tl_arena *arena;
    bool failed;
    tl_examples examples;
    uint64_t *row_hashes;

    /* These are of the column at hand. */
    size_t index, first_example;
    tl_column_profile *column;
    tl_tally tally;
    tl_profiler profiler;
    tl_profiler_scratch scratch;
    tl_buffer text;
} maker;

static void *take(maker *self, size_t count, size_t size)
{
    void *memory = tl_arena_array(self->arena, MAX(count, 1), size);
    self->failed |= !memory;
    return memory;
}

static char *copy_text(maker *self, tl_span text)
{
    char *copy = tl_arena_copy(self->arena, text.data, text.size);
    self->failed |= !copy;
    return copy;
}

/* What a count in the sample stands for. It is rounded down, so that parts never exceed a whole. */
static uint64_t scaled(const maker *self, uint64_t count)
{
    const tl_sampled_rows *sample = self->sample;
    return count ? (uint64_t)((tl_int128)count * sample->rows / sample->batch.rows) : 0;
}

/* ---- Examples ---- */

static void add_example(maker *self, uint32_t row)
{
    tl_examples *examples = &self->examples;
    for (size_t i = self->first_example; i < examples->count; i++)
        if (examples->list[i].row == row)
            return;
    if (examples->count - self->first_example < TL_COLUMN_EXAMPLES)
        examples->list[examples->count++] = (tl_example){row, (uint32_t)self->index};
}

static void add_stray_examples(maker *self)
{
    const uint8_t *strays = self->scratch.typed.strays;
    for (size_t i = 0, found = 0; strays && i < self->tally.count && found < SOME_EXAMPLES; i++)
        if (tl_bit(strays, i)) {
            add_example(self, self->tally.first_rows[i]);
            found++;
        }
}

/* One each of NULL, empty and zero. */
static void add_gap_examples(maker *self)
{
    const tl_tally *tally = &self->tally;
    const double *reals = (const double *)self->scratch.reals.data;
    for (uint32_t row = 0; tally->nulls; row++)
        if (tally->row_hashes[row] == TL_NULL_HASH) {
            add_example(self, row);
            break;
        }
    for (size_t i = 0; self->profiler.empty && i < tally->count; i++)
        if (tl_span_trimmed(tl_column_text(&tally->cells, i)).size == 0) {
            add_example(self, tally->first_rows[i]);
            break;
        }
    for (size_t i = 0; self->profiler.zeros && i < tally->count; i++)
        if (!tl_column_is_null(&self->scratch.typed.column, i) && reals[i] == 0) {
            add_example(self, tally->first_rows[i]);
            break;
        }
}

/* ---- Text ---- */

typedef struct {
    char symbols[TL_SHAPE_SIZE];
    uint32_t count, first_row;
} shape_count;

typedef struct {
    uint32_t texts;
    shape_count traits[TL_TRAITS];
    tl_hash_table shapes;
    tl_quantiles lengths;
} text_counts;

static void add_to(shape_count *counted, uint32_t times, uint32_t row)
{
    counted->first_row = counted->count ? counted->first_row : row;
    counted->count += times;
}

static bool count_texts(const tl_tally *tally, text_counts *counts)
{
    shape_count *counted = NULL;
    for (size_t i = 0; i < tally->count; i++) {
        tl_span text = tl_column_text(&tally->cells, i);
        uint32_t times = tally->times[i], row = tally->first_rows[i];
        if (text.size == 0)
            continue;
        if (tally->cells.type == TL_BYTES) {
            tl_quantiles_add(&counts->lengths, (double)text.size, times);
            continue;
        }
        tl_shape shape = tl_shape_of(text);
        if (!counted || memcmp(counted->symbols, shape.symbols, TL_SHAPE_SIZE) != 0)
            counted = tl_hash_table_put(&counts->shapes, (tl_span){shape.symbols, TL_SHAPE_SIZE});
        if (!counted)
            return false;
        memcpy(counted->symbols, shape.symbols, TL_SHAPE_SIZE);
        add_to(counted, times, row);
        for (unsigned traits = shape.traits; traits; traits &= traits - 1)
            add_to(&counts->traits[__builtin_ctz(traits)], times, row);
        tl_quantiles_add(&counts->lengths, shape.characters, times);
        counts->texts += times;
    }
    return !counts->lengths.sample.failed;
}

static int compare_shapes(const void *one, const void *other)
{
    const shape_count *left = one, *right = other;
    if (left->count != right->count)
        return left->count < right->count ? 1 : -1;
    return left->first_row < right->first_row ? -1 : 1;
}

static void set_shapes(maker *self, text_counts *counts)
{
    tl_column_profile *column = self->column;
    size_t count = MIN(counts->shapes.count, (size_t)TL_SHAPES_MAX);
    column->traits = take(self, TL_TRAITS, sizeof(uint64_t));
    column->shapes = (char **)take(self, count, sizeof(char *));
    column->shape_counts = take(self, count, sizeof(uint64_t));
    if (self->failed)
        return;
    column->n_traits = TL_TRAITS;
    for (size_t i = 0; i < TL_TRAITS; i++) {
        const shape_count *trait = &counts->traits[i];
        column->traits[i] = scaled(self, trait->count);
        if (trait->count && (uint64_t)trait->count * RARE < counts->texts)
            add_example(self, trait->first_row);
    }
    shape_count *shapes = (shape_count *)counts->shapes.values.data;
    qsort(shapes, counts->shapes.count, sizeof *shapes, compare_shapes);
    column->n_shapes = column->n_shape_counts = count;
    for (size_t i = 0; i < count; i++) {
        const char *symbols = shapes[i].symbols;
        column->shapes[i] = copy_text(self, (tl_span){symbols, strnlen(symbols, TL_SHAPE_SIZE)});
        column->shape_counts[i] = scaled(self, shapes[i].count);
        if (i > 0)
            add_example(self, shapes[i].first_row);
    }
}

static void describe_text(maker *self)
{
    tl_column_profile *column = self->column;
    text_counts counts = {.shapes.value_size = sizeof(shape_count), .lengths = {SLOTS}};
    self->failed |= !count_texts(&self->tally, &counts);
    if (!self->failed && counts.lengths.count &&
        (column->lengths = take(self, TL_QUANTILES, sizeof(uint32_t)))) {
        double lengths[TL_QUANTILES];
        tl_quantiles_get(&counts.lengths, lengths);
        for (; column->n_lengths < TL_QUANTILES; column->n_lengths++)
            column->lengths[column->n_lengths] = (uint32_t)lengths[column->n_lengths];
    }
    if (!self->failed && counts.texts)
        set_shapes(self, &counts);
    tl_hash_table_free(&counts.shapes);
    tl_buffer_free(&counts.lengths.sample);
}

/* ---- Values ---- */

static char *label_of(maker *self, const tl_value_count *group)
{
    const tl_column *cells = &self->sample->batch.columns[self->index];
    tl_value value = tl_column_value(cells, group->tag);
    tl_span text = value.text;
    if (!tl_type_is_variable(cells->type)) {
        self->text.size = 0;
        tl_value_print(cells->type, cells->scale, &value, &self->text);
        text = tl_buffer_span(&self->text);
    }
    bool shown = cells->type != TL_BYTES &&
                 tl_may_be_label(text, (uint64_t)group->weight, self->column->name);
    return shown ? copy_text(self, text) : (char *)"";
}

/* A value that comes only once gets an id only among categories, since a hash can be guessed. */
static void set_groups(maker *self)
{
    tl_column_profile *column = self->column;
    const tl_profiler *profiler = &self->profiler;
    column->all_groups = column->distinct <= TL_GROUPS_MAX &&
                         2 * column->distinct <= profiler->values + profiler->strays;
    tl_value_count groups[TL_GROUPS_MAX];
    size_t count = column->all_groups
                       ? tl_value_counts_commonest(&profiler->distinct, 1, groups, TL_GROUPS_MAX)
                       : tl_value_counts_commonest(&profiler->distinct, 2, groups, TL_SOME_GROUPS);
    column->group_ids = take(self, count, sizeof(uint32_t));
    column->group_counts = take(self, count, sizeof(uint64_t));
    column->group_labels = (char **)take(self, count, sizeof(char *));
    if (self->failed)
        return;
    column->n_group_ids = column->n_group_counts = column->n_group_labels = count;
    for (size_t i = 0; i < count; i++) {
        column->group_ids[i] = (uint16_t)(groups[i].hash >> 32);
        column->group_counts[i] = scaled(self, (uint64_t)groups[i].weight);
        column->group_labels[i] = label_of(self, &groups[i]);
    }
    for (size_t i = count; column->all_groups && i > 1 && i + SOME_EXAMPLES > count; i--)
        add_example(self, (uint32_t)groups[i - 1].tag);
}

static void set_distinct(maker *self)
{
    tl_column_profile *column = self->column;
    const tl_value_counts *counts = &self->profiler.distinct;
    uint64_t filled = self->profiler.values + self->profiler.strays;
    column->distinct = MIN(tl_value_counts_distinct(counts), filled);
    column->distinct_estimated = !tl_value_counts_are_exact(counts);
    column->repeats = scaled(self, filled - column->distinct);
    uint8_t *sketch = take(self, TL_SKETCH_SIZE, 1);
    for (size_t i = 0; sketch && i < counts->size; i++)
        if (counts->slots[i].weight > 0)
            tl_sketch_add(sketch, TL_SKETCH_SIZE, counts->slots[i].hash);
    column->sketch = (ProtobufCBinaryData){TL_SKETCH_SIZE, sketch};
}

/* Rounding would not hide one of a few dates, since their range may be nothing. */
static void set_quantiles(maker *self)
{
    tl_column_profile *column = self->column;
    tl_profiler *profiler = &self->profiler;
    uint64_t least = tl_type_is_temporal(profiler->reading.type) ? TL_GROUP_ROWS : 1;
    if (profiler->quantiles.count < least ||
        !(column->quantiles = take(self, TL_QUANTILES, sizeof(double))))
        return;
    column->n_quantiles = TL_QUANTILES;
    column->mean = tl_profiler_mean(profiler);
    tl_quantiles_get(&profiler->quantiles, column->quantiles);
    tl_quantiles_round(column);
}

static void set_counts(maker *self)
{
    tl_column_profile *column = self->column;
    const tl_profiler *profiler = &self->profiler;
    bool is_real = tl_type_is_real(profiler->reading.type);
    uint64_t not_finite = is_real ? profiler->values - profiler->quantiles.count : 0;
    column->read_as = (Tapline__Type)profiler->reading.type;
    if (column->type == TAPLINE__TYPE__TEXT)
        column->reading = (char *)tl_reading_name(&profiler->reading);
    column->empty = scaled(self, profiler->empty);
    column->strays = scaled(self, profiler->strays + not_finite);
    column->zeros = scaled(self, profiler->zeros);
    column->negatives = scaled(self, profiler->negatives);
}

/* ---- Columns and the path ---- */

static tl_reading decide_reading(const tl_tally *tally, char separator)
{
    if (tally->cells.type != TL_TEXT)
        return tl_reading_of_type(tally->cells.type, tally->cells.scale);
    tl_evidence evidence = {0};
    tl_evidence_add_column(&evidence, &tally->cells, 0); /* Its type may be evidence too. */
    for (size_t i = 0; i < tally->count; i++)
        tl_evidence_add_repeated(&evidence, tl_column_text(&tally->cells, i), tally->times[i]);
    return tl_reading_of(&evidence, separator);
}

static void describe_values(maker *self)
{
    const tl_tally *tally = &self->tally;
    for (size_t row = 0; row < tally->rows; row++)
        self->row_hashes[row] = tl_hash_mix(self->row_hashes[row] + tally->row_hashes[row]);
    self->first_example = self->examples.count;
    self->profiler = (tl_profiler){
        decide_reading(tally, self->sample->separator), .distinct = {SLOTS, SLOTS}, {SLOTS}};
    self->failed |= tl_profiler_add(&self->profiler, tally, &self->scratch) < 0;
    if (!self->failed) {
        set_counts(self);
        set_distinct(self);
        set_quantiles(self);
        add_stray_examples(self);
        add_gap_examples(self);
        set_groups(self);
        if (tl_type_is_variable(tally->cells.type))
            describe_text(self);
    }
    tl_profiler_free(&self->profiler);
}

static void profile_column(maker *self)
{
    const tl_sampled_rows *sample = self->sample;
    const tl_column *cells = &sample->batch.columns[self->index];
    tl_column_profile *column = self->column;
    tapline__column_profile__init(column);
    column->name = copy_text(self, tl_span_of(sample->schema->fields[self->index].name));
    self->failed |= tl_tally_count(&self->tally, cells, sample->batch.rows) < 0;
    if (self->failed)
        return;
    column->type = (Tapline__Type)cells->type;
    column->rows = sample->rows;
    column->sampled = sample->batch.rows;
    column->nulls = scaled(self, self->tally.nulls);
    if (sample->masked && sample->masked[self->index])
        tl_column_profile_mask(column);
    else
        describe_values(self);
}

/* The hash of only a cell or two could be undone by trying every value. */
static void compare_rows(maker *self, tl_profile *profile)
{
    enum { FEWEST_CELLS = 3 };
    size_t rows = self->sample->batch.rows, unmasked = 0;
    for (size_t i = 0; i < profile->n_columns; i++)
        unmasked += !profile->columns[i]->masked;
    tl_column hashes = {TL_INT, .values = self->row_hashes};
    self->failed |= tl_tally_count(&self->tally, &hashes, rows) < 0;
    if (unmasked)
        profile->repeated = scaled(self, rows - self->tally.count);
    if (unmasked * self->tally.count < FEWEST_CELLS)
        return;
    profile->fingerprinted = rows;
    for (size_t row = 0; row < rows; row++)
        profile->fingerprint += self->row_hashes[row];
}

static void profile_path(maker *self, tl_profile *profile)
{
    const tl_batch *batch = &self->sample->batch;
    tl_column_profile *columns = take(self, batch->width, sizeof *columns);
    tapline__profile__init(profile);
    profile->rows = self->sample->rows;
    profile->sampled = batch->rows;
    profile->columns = (tl_column_profile **)take(self, batch->width, sizeof(void *));
    self->examples.list = take(self, batch->width * TL_COLUMN_EXAMPLES, sizeof(tl_example));
    for (; self->index < batch->width && !self->failed; self->index++) {
        self->column = profile->columns[profile->n_columns++] = &columns[self->index];
        profile_column(self);
    }
    if (!self->failed)
        compare_rows(self, profile);
}

tl_profile *tl_profile_of_sample(const tl_sampled_rows *sample, tl_arena *arena,
                                 tl_examples *examples)
{
    /* With no rows seen, nothing is known of any. */
    tl_sampled_rows known = *sample;
    known.rows = sample->batch.rows ? MAX(sample->rows, sample->batch.rows) : 0;
    maker self = {&known, arena, .row_hashes = calloc(sample->batch.rows + 1, sizeof(uint64_t))};
    tl_profile *profile = self.row_hashes ? take(&self, 1, sizeof *profile) : NULL;
    if (profile) {
        profile_path(&self, profile);
        profile->rows = MAX(sample->rows, known.rows);
    }
    if (examples)
        *examples = self.examples;
    free(self.row_hashes);
    tl_tally_free(&self.tally);
    tl_profiler_scratch_free(&self.scratch);
    tl_buffer_free(&self.text);
    return self.failed ? NULL : profile;
}
