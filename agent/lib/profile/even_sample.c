#include "agent/lib/profile/even_sample.h"

#include <sys/param.h>

#include "proto/value/value_text.h"

enum {
    BURST = 4,
    FEWEST_ROWS = 32, /* that a limit on bytes may leave */
    CELL_BYTES = 8,   /* about what a cell takes, apart from its text */
    GATHERED = 256,   /* rows that are copied at a time */
};

/* ---- Which rows ---- */

/* Which of its two halves a stratum takes its burst from. */
static uint64_t chosen_half(unsigned level, uint64_t stratum)
{
    uint64_t mixed = (stratum << 6 | level) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 63;
}

static uint64_t chosen_burst(unsigned level, uint64_t stratum)
{
    for (; level; level--)
        stratum = 2 * stratum + chosen_half(level, stratum);
    return stratum;
}

/* The first row from `index` on that belongs in the sample. */
static uint64_t next_chosen(unsigned level, uint64_t index)
{
    uint64_t stratum = index / BURST >> level, start = chosen_burst(level, stratum) * BURST;
    return index < start + BURST ? MAX(index, start) : chosen_burst(level, stratum + 1) * BURST;
}

static bool is_chosen(unsigned level, uint64_t index)
{
    uint64_t burst = index / BURST;
    for (; level; level--)
        if (chosen_half(level, burst >> level) != (burst >> (level - 1)) % 2)
            return false;
    return true;
}

/* ---- Columns ---- */

static size_t width_of(const tl_even_sample *self)
{
    return self->columns.size / sizeof(tl_column_builder);
}

static tl_column_builder *columns_of(const tl_even_sample *self)
{
    return (tl_column_builder *)self->columns.data;
}

static void pad(tl_column_builder *column, size_t rows)
{
    while (column->rows < rows)
        tl_column_builder_add_null(column);
}

static int add_column(tl_even_sample *self, const tl_field *source)
{
    size_t place = width_of(self);
    if (place == TL_COLUMNS_MAX)
        return -1;
    tl_field field = {tl_arena_text(&self->names, source->name), source->type, source->scale};
    if (!field.name || !tl_buffer_room(&self->fields, sizeof field) ||
        !tl_buffer_room(&self->columns, sizeof(tl_column_builder))) {
        self->failed = true;
        return -1;
    }
    tl_column_builder column = {field.type, field.scale};
    pad(&column, tl_even_sample_rows(self));
    tl_buffer_add(&self->fields, &field, sizeof field);
    tl_buffer_add(&self->columns, &column, sizeof column);
    self->failed |= tl_column_builder_failed(&column);
    return (int)place;
}

const int *tl_even_sample_bind(tl_even_sample *self, const tl_schema *schema, tl_arena *arena)
{
    tl_schema own = tl_even_sample_schema(self);
    int *places = tl_schema_pair(schema, &own, true, arena);
    for (size_t i = 0; places && i < schema->width; i++)
        if (places[i] < 0)
            places[i] = add_column(self, &schema->fields[i]);
    self->failed |= !places;
    return places;
}

/* Adds a cell of another type, by way of its text. */
static void add_converted(tl_column_builder *out, const tl_column *source, size_t row)
{
    tl_value value = tl_column_value(source, row);
    char digits[TL_VALUE_TEXT_MAX];
    if (!value.null && !tl_type_is_variable(source->type)) {
        tl_span text = {digits, tl_value_format(source->type, source->scale, &value, digits)};
        value.null = tl_value_parse(out->type, out->scale, text, &value) < 0;
    }
    tl_column_builder_add(out, &value);
}

/* Gives a column a type that also holds the values of `source`. */
static void widen(tl_even_sample *self, size_t place, const tl_column *source)
{
    tl_column_builder *column = &columns_of(self)[place], wider = {source->type, source->scale};
    if (tl_is_untyped(source->type, source->scale))
        return;
    bool numbers = tl_type_is_number(column->type) && tl_type_is_number(source->type);
    if (!tl_is_untyped(column->type, column->scale))
        wider = (tl_column_builder){numbers ? TL_DOUBLE : TL_TEXT};
    if (wider.type == column->type && wider.scale == column->scale)
        return;
    tl_column old = tl_column_builder_view(column);
    for (size_t row = 0; row < column->rows; row++)
        add_converted(&wider, &old, row);
    tl_column_builder_free(column);
    *column = wider;
    self->failed |= tl_column_builder_failed(column);
    ((tl_field *)self->fields.data)[place].type = wider.type;
    ((tl_field *)self->fields.data)[place].scale = wider.scale;
}

/* ---- Rows ---- */

size_t tl_even_sample_bytes(const tl_even_sample *self)
{
    return self->text_bytes + tl_even_sample_rows(self) * width_of(self) * CELL_BYTES;
}

static bool is_too_large(const tl_even_sample *self)
{
    return tl_even_sample_rows(self) > FEWEST_ROWS && tl_even_sample_bytes(self) > self->most_bytes;
}

/* Moves to a higher level, and drops the rows that do not belong at it. */
static void thin(tl_even_sample *self, unsigned level)
{
    tl_sample_entry *entries = (tl_sample_entry *)self->entries.data;
    size_t rows = tl_even_sample_rows(self), count = 0;
    tl_buffer list = {0};
    uint32_t *kept = tl_buffer_extend(&list, rows * sizeof *kept);
    self->failed |= !kept;
    self->level = level;
    self->text_bytes = 0;
    for (size_t row = 0; !self->failed && row < rows; row++) {
        if (!is_chosen(level, entries[row].index))
            continue;
        self->text_bytes += entries[row].text_bytes;
        entries[count] = entries[row];
        kept[count++] = (uint32_t)row;
    }
    self->entries.size = count * sizeof *entries;
    for (size_t i = 0; !self->failed && i < width_of(self); i++) {
        tl_column_builder *column = &columns_of(self)[i], fewer = {column->type, column->scale};
        tl_column old = tl_column_builder_view(column);
        tl_column_builder_gather(&fewer, &old, kept, count);
        tl_column_builder_free(column);
        *column = fewer;
        self->failed |= tl_column_builder_failed(column);
    }
    tl_buffer_free(&list);
}

static void make_room(tl_even_sample *self, uint64_t offered)
{
    unsigned level = self->level;
    while (offered && (offered - 1) >> level >= TL_SAMPLE_ROWS)
        level++;
    if (level > self->level)
        thin(self, level);
}

/* Copies the rows whose entries were added last. */
static void gather(tl_even_sample *self, const tl_batch *batch, const int *places,
                   const uint32_t *rows, size_t count)
{
    self->failed |= self->entries.failed;
    for (size_t i = 0; !self->failed && i < batch->width; i++) {
        if (places[i] < 0)
            continue;
        const tl_column *source = &batch->columns[i];
        tl_column_builder *out = &columns_of(self)[places[i]];
        if (out->type != source->type || out->scale != source->scale)
            widen(self, (size_t)places[i], source);
        if (out->type == source->type && out->scale == source->scale)
            tl_column_builder_gather(out, source, rows, count);
        else
            for (size_t k = 0; k < count; k++)
                add_converted(out, source, rows[k]);
    }
    for (size_t i = 0; i < width_of(self); i++) {
        pad(&columns_of(self)[i], tl_even_sample_rows(self));
        self->failed |= tl_column_builder_failed(&columns_of(self)[i]);
    }
    while (!self->failed && is_too_large(self))
        thin(self, self->level + 1);
}

/* Rows of one batch on their way in. They are copied many at a time, but before the limit on bytes
 * is far behind. */
typedef struct {
    const tl_batch *batch;
    const int *places;
    size_t count;
    uint32_t rows[GATHERED];
} intake;

static void take_row(tl_even_sample *self, intake *in, tl_sample_entry entry, size_t row)
{
    for (size_t i = 0; i < in->batch->width; i++)
        if (tl_type_is_variable(in->batch->columns[i].type))
            entry.text_bytes += tl_column_text(&in->batch->columns[i], row).size;
    if (entry.text_bytes > TL_SAMPLE_ROW_BYTES)
        return;
    tl_buffer_add(&self->entries, &entry, sizeof entry);
    self->text_bytes += entry.text_bytes;
    in->rows[in->count++] = (uint32_t)row;
    if (in->count < GATHERED && !is_too_large(self))
        return;
    gather(self, in->batch, in->places, in->rows, in->count);
    in->count = 0;
}

void tl_even_sample_add(tl_even_sample *self, const tl_batch *batch, const int *places)
{
    uint64_t first = self->offered, index = first;
    make_room(self, self->offered += batch->rows);
    intake in = {batch, places};
    for (; !self->failed && (index = next_chosen(self->level, index)) < self->offered; index++)
        take_row(self, &in, (tl_sample_entry){index, index + self->missed}, index - first);
    if (in.count)
        gather(self, batch, places, in.rows, in.count);
    self->next = index;
}

void tl_even_sample_pick(tl_even_sample *self, uint64_t rows, tl_buffer *picks)
{
    uint64_t first = self->offered, index = first;
    make_room(self, self->offered += rows);
    tl_buffer_clear(&self->awaited);
    self->arrived = 0;
    for (; (index = next_chosen(self->level, index)) < self->offered; index++) {
        tl_sample_entry entry = {index, index + self->missed};
        tl_buffer_add(&self->awaited, &entry, sizeof entry);
        tl_buffer_add(picks, &(uint64_t){index - first}, sizeof index);
    }
    self->next = index;
}

void tl_even_sample_add_picked(tl_even_sample *self, const tl_batch *batch, const int *places)
{
    const tl_sample_entry *awaited = (tl_sample_entry *)self->awaited.data;
    size_t count = self->awaited.size / sizeof *awaited;
    intake in = {batch, places};
    for (size_t row = 0; !self->failed && row < batch->rows && self->arrived < count; row++) {
        tl_sample_entry entry = awaited[self->arrived++];
        if (is_chosen(self->level, entry.index))
            take_row(self, &in, entry, row);
    }
    if (in.count)
        gather(self, batch, places, in.rows, in.count);
}

int tl_even_sample_view(tl_even_sample *self, tl_arena *arena, tl_batch *batch)
{
    make_room(self, self->offered);
    tl_column *views = tl_arena_array(arena, width_of(self), sizeof *views);
    if (!views || self->failed)
        return -ENOMEM;
    for (size_t i = 0; i < width_of(self); i++)
        views[i] = tl_column_builder_view(&columns_of(self)[i]);
    *batch = (tl_batch){views, width_of(self), tl_even_sample_rows(self)};
    return 0;
}

void tl_even_sample_clear(tl_even_sample *self)
{
    for (size_t i = 0; i < width_of(self); i++)
        tl_column_builder_free(&columns_of(self)[i]);
    tl_buffer_free(&self->fields);
    tl_buffer_free(&self->columns);
    tl_buffer_free(&self->entries);
    tl_buffer_free(&self->awaited);
    tl_arena_free(&self->names);
    *self = (tl_even_sample){self->most_bytes, .missed = self->missed + self->offered,
                             .clearings = self->clearings + 1};
}
