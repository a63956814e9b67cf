#include "collector/rows/cursor.h"

#include <stdlib.h>

#include "proto/value/json_text.h"

#define BOUNDS_MAX 16

/* One of the rowset's columns, for the rows in hand. */
typedef struct {
    uint64_t hold; /* the two flags are of the rows that were in hand then */
    bool is_decoded, is_typed;
    tl_column_builder recorded;
    tl_typed_column typed;
} slot;

struct tl_cursor {
    const tl_rowset *rowset;
    tl_schema schema;
    size_t *columns;
    tl_expr *filter;
    tl_bound bounds[BOUNDS_MAX];
    size_t bound_count;
    uint64_t first, end; /* the matches that are wanted */
    uint64_t matches;    /* how many came before the block in hand */
    bool wants_positions, wants_typed, wants_recorded, takes_numbers;
    size_t next_block;

    /* The rows in hand. */
    uint64_t hold; /* counts the times that rows were taken in hand */
    size_t index;
    const uint32_t *chosen;
    size_t count;
    tl_stored_block *block, own_block;
    slot *slots;
    size_t slot_count;
    tl_buffer selection;
    tl_column_builder positions, unconverted;
    tl_typed_column converted;

    tl_column *tested; /* the rowset's columns, with rows only in those that the filter reads */
    tl_column *given, *recorded;
    const uint8_t **strays;
    tl_arena arena;
};

static int choose_columns(tl_cursor *self, const tl_row_query *query, tl_error *error)
{
    const tl_schema *all = &self->rowset->schema;
    size_t width = query->columns ? query->column_count : all->width;
    tl_arena *arena = &self->arena;
    tl_field *fields = tl_arena_array(arena, width + 1, sizeof *fields);
    self->columns = tl_arena_array(arena, width + 1, sizeof *self->columns);
    self->given = tl_arena_array(arena, width + 1, sizeof *self->given);
    self->recorded = tl_arena_array(arena, width + 1, sizeof *self->recorded);
    self->strays = tl_arena_array(arena, width + 1, sizeof *self->strays);
    self->slots = tl_arena_array(arena, all->width + 1, sizeof *self->slots);
    self->tested = tl_arena_array(arena, all->width + 1, sizeof *self->tested);
    if (!fields || !self->columns || !self->given || !self->recorded || !self->strays ||
        !self->slots || !self->tested)
        return tl_fail_memory(error);
    self->slot_count = all->width;
    self->schema = (tl_schema){fields, width, all->separator};
    for (size_t i = 0; i < width; i++) {
        self->columns[i] = query->columns ? query->columns[i] : i;
        fields[i] = all->fields[self->columns[i]];
        if (!query->typed)
            continue;
        tl_reading reading;
        int result =
            tl_rowset_reading(self->rowset, self->block->store, self->columns[i], &reading, error);
        if (result < 0)
            return result;
        if (reading.type != fields[i].type)
            fields[i] = (tl_field){fields[i].name, reading.type, reading.scale};
    }
    return 0;
}

int tl_cursor_open(tl_store *store, const tl_rowset *rowset, const tl_row_query *query,
                   tl_cursor **cursor, tl_error *error)
{
    tl_cursor *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->rowset = rowset;
    self->own_block.store = store;
    self->block = query->reader ?: &self->own_block;
    self->wants_typed = query->typed;
    self->wants_recorded = query->recorded;
    self->takes_numbers = query->numbers;
    self->wants_positions = query->positions;
    self->first = query->offset;
    if (!query->limited || __builtin_add_overflow(query->offset, query->limit, &self->end))
        self->end = UINT64_MAX;

    int result = choose_columns(self, query, error);
    if (result == 0 && query->where)
        result = tl_rowset_filter(rowset, store, query->where, &self->filter, error);
    if (self->filter)
        self->bound_count = tl_expr_bounds(self->filter, self->bounds, BOUNDS_MAX);
    else if (query->bound)
        self->bounds[self->bound_count++] = *query->bound;
    if (result < 0)
        tl_cursor_close(self);
    else
        *cursor = self;
    return result;
}

void tl_cursor_close(tl_cursor *self)
{
    if (!self)
        return;
    tl_expr_free(self->filter);
    tl_stored_block_free(&self->own_block);
    for (size_t i = 0; i < self->slot_count; i++) {
        tl_column_builder_free(&self->slots[i].recorded);
        tl_typed_column_free(&self->slots[i].typed);
    }
    tl_column_builder_free(&self->unconverted);
    tl_typed_column_free(&self->converted);
    tl_column_builder_free(&self->positions);
    tl_buffer_free(&self->selection);
    tl_arena_free(&self->arena);
    free(self);
}

const tl_schema *tl_cursor_schema(const tl_cursor *self)
{
    return &self->schema;
}

/* ---- A column at a time ---- */

void tl_cursor_hold(tl_cursor *self, size_t block, const uint32_t *chosen, size_t count)
{
    self->index = block;
    self->chosen = chosen;
    self->count = count;
    self->hold++;
}

static slot *slot_of(tl_cursor *self, size_t column)
{
    slot *own = &self->slots[column];
    if (own->hold != self->hold)
        own->is_decoded = own->is_typed = false;
    own->hold = self->hold;
    return own;
}

static int open_block(tl_cursor *self, tl_error *error)
{
    return self->block->row ? 0
                            : tl_stored_block_open(self->block, self->rowset, self->index, error);
}

void tl_cursor_pause(tl_cursor *self)
{
    tl_stored_block_close(self->block);
}

static bool has_type_of(const tl_block_column *stored, const tl_field *field)
{
    return stored->type == field->type && stored->scale == field->scale;
}

/* For the strings that a column of JSON had before its first value of another type. */
static void add_json_strings(const tl_column *strings, size_t count, tl_column_builder *out)
{
    tl_buffer room = {0};
    for (size_t row = 0; row < count; row++) {
        tl_value value = tl_column_value(strings, row);
        if (!value.null)
            value.text = tl_json_cell_of_string(value.text, &room);
        tl_column_builder_add(out, &value);
    }
    out->values.failed |= room.failed;
    tl_buffer_free(&room);
}

static int decode(tl_cursor *self, size_t column, tl_column_builder *out, tl_error *error)
{
    const tl_field *field = &self->rowset->schema.fields[column];
    tl_column_builder_reset(out, field->type, field->scale);
    int place = tl_rowset_place(self->rowset, self->index, column);
    if (place < 0) {
        for (size_t row = 0; row < self->count; row++)
            tl_column_builder_add_null(out);
        return 0;
    }
    int result = open_block(self, error);
    if (result < 0)
        return result;
    tl_block_column stored = tl_stored_block_column(self->block, (size_t)place);
    if (has_type_of(&stored, field))
        return tl_stored_block_read(self->block, (size_t)place, self->chosen, self->count, out,
                                    error);
    if (field->type != TL_TEXT)
        return tl_fail(error, -EBADMSG, "the stored values of '%s' are not of its type, %s",
                       field->name, tl_type_name(field->type));
    result = tl_stored_block_read(self->block, (size_t)place, self->chosen, self->count,
                                  &self->unconverted, error);
    if (result < 0)
        return result;
    tl_column own = tl_column_builder_view(&self->unconverted);
    if (field->scale == TL_JSON_VALUES_SCALE) {
        add_json_strings(&own, self->count, out);
        return 0;
    }
    if (tl_typed_column_read(&self->converted, &own, self->count, &(tl_reading){0}) < 0)
        return tl_fail_memory(error);
    tl_column_builder_append(out, &self->converted.column, 0, self->count);
    return 0;
}

static int read_recorded(tl_cursor *self, size_t column, tl_column *out, tl_error *error)
{
    slot *own = slot_of(self, column);
    int result = own->is_decoded ? 0 : decode(self, column, &own->recorded, error);
    if (result < 0)
        return result;
    if (tl_column_builder_failed(&own->recorded))
        return tl_fail_memory(error);
    own->is_decoded = true;
    *out = tl_column_builder_view(&own->recorded);
    return 0;
}

/* Reads numbers without their text, if the block allows. Returns 1 if it did. */
static int read_numbers(tl_cursor *self, size_t column, const tl_reading *reading, tl_error *error)
{
    slot *own = slot_of(self, column);
    int place = tl_rowset_place(self->rowset, self->index, column);
    if (own->is_decoded || self->wants_recorded || place < 0 || !tl_type_is_number(reading->type) ||
        self->rowset->schema.fields[column].type != TL_TEXT ||
        self->rowset->schema.fields[column].scale == TL_JSON_VALUES_SCALE)
        return 0;
    int result = open_block(self, error)
                     ?: tl_stored_block_read_as(self->block, (size_t)place, reading, self->chosen,
                                                self->count, &own->typed.values, error);
    own->typed.column = tl_column_builder_view(&own->typed.values);
    own->typed.strays = NULL;
    return result;
}

int tl_cursor_column(tl_cursor *self, size_t column, tl_cursor_cells *cells, tl_error *error)
{
    slot *own = slot_of(self, column);
    tl_reading reading;
    int result = tl_rowset_reading(self->rowset, self->block->store, column, &reading, error);
    if (result == 0 && !own->is_typed)
        result = read_numbers(self, column, &reading, error);
    if (result == 0 && !own->is_typed) {
        result = read_recorded(self, column, &cells->recorded, error);
        if (result == 0 &&
            tl_typed_column_read(&own->typed, &cells->recorded, self->count, &reading) < 0)
            return tl_fail_memory(error);
    }
    if (result < 0)
        return result;
    own->is_typed = true;
    *cells = (tl_cursor_cells){own->typed.column, own->typed.strays,
                               own->is_decoded ? tl_column_builder_view(&own->recorded)
                                               : own->typed.column};
    return 0;
}

/* Gives a column as its numbers if that spares making their text, and otherwise as recorded. */
static int read_either(tl_cursor *self, size_t column, const tl_reading *reading, tl_column *out,
                       tl_error *error)
{
    slot *own = slot_of(self, column);
    int result = read_numbers(self, column, reading, error);
    if (result <= 0)
        return result ?: read_recorded(self, column, out, error);
    own->is_typed = false; /* A filter's reading may be wider than the column's own. */
    *out = own->typed.column;
    return 0;
}

int tl_cursor_positions(tl_cursor *self, const int64_t **positions, tl_error *error)
{
    int result = open_block(self, error);
    if (result == 0)
        result = tl_stored_block_positions(self->block, self->chosen, self->count, &self->positions,
                                           error);
    *positions = (const int64_t *)self->positions.values.data;
    return result;
}

int tl_cursor_rules_out(tl_cursor *self, const tl_bound *bound, bool *ruled_out, tl_error *error)
{
    int place = tl_rowset_place(self->rowset, self->index, bound->column);
    int result = open_block(self, error);
    *ruled_out = place < 0;
    if (result < 0 || place < 0)
        return result;
    tl_block_column stored = tl_stored_block_column(self->block, (size_t)place);
    *ruled_out = has_type_of(&stored, &self->rowset->schema.fields[bound->column]) &&
                 tl_bound_rules_out(bound, &stored, self->block->rows);
    return 0;
}

size_t tl_cursor_memory(const tl_cursor *self)
{
    size_t size = self->positions.values.capacity;
    for (const slot *own = self->slots; own < self->slots + self->slot_count; own++)
        size += own->recorded.values.capacity + own->recorded.offsets.capacity +
                own->typed.values.values.capacity;
    return size;
}

/* ---- A batch at a time ---- */

static int read_tested(tl_cursor *self, size_t column, bool as_recorded, tl_error *error)
{
    tl_column *out = &self->tested[column];
    const tl_reading *reading = as_recorded ? NULL : tl_expr_reading(self->filter, column);
    return reading ? read_either(self, column, reading, out, error)
                   : read_recorded(self, column, out, error);
}

/* Lists the rows in hand that match. */
static int apply_filter(tl_cursor *self, bool as_recorded, uint32_t *selection, size_t *count,
                        tl_error *error)
{
    int result = 0;
    for (size_t column = 0; result == 0 && column < self->slot_count; column++)
        if (tl_expr_reads(self->filter, column))
            result = read_tested(self, column, as_recorded, error);
    if (result < 0)
        return result;
    tl_batch batch = {self->tested, self->slot_count, self->count};
    result = tl_expr_select(self->filter, &batch, selection, count, error);
    /* The error quotes the row's cells, which must be spelt as they were recorded. */
    if (result == -EDOM && !as_recorded)
        return apply_filter(self, true, selection, count, error);
    if (result == -EDOM)
        tl_error_prefix(error, "the filter failed on row %llu",
                        (unsigned long long)self->rowset->blocks[self->index].rows_before +
                            tl_expr_failed_row(self->filter) + 1);
    return result;
}

static int give_column(tl_cursor *self, size_t index, tl_error *error)
{
    size_t column = self->columns[index];
    tl_reading reading;
    if (self->takes_numbers)
        return tl_rowset_reading(self->rowset, self->block->store, column, &reading, error)
                   ?: read_either(self, column, &reading, &self->given[index], error);
    if (!self->wants_typed)
        return read_recorded(self, column, &self->given[index], error);
    tl_cursor_cells cells;
    int result = tl_cursor_column(self, column, &cells, error);
    if (result < 0)
        return result;
    self->given[index] = cells.typed;
    self->recorded[index] = cells.recorded;
    self->strays[index] = cells.strays;
    return 0;
}

static int give_rows(tl_cursor *self, const uint32_t *selection, size_t count, tl_rows *rows,
                     tl_error *error)
{
    /* If every row is wanted, what the filter decoded is still of use. */
    if (count < self->count)
        tl_cursor_hold(self, self->index, selection, count);
    for (size_t i = 0; i < self->schema.width; i++) {
        int result = give_column(self, i, error);
        if (result < 0)
            return result;
    }
    *rows = (tl_rows){{self->given, self->schema.width, count}, .places = selection};
    if (self->wants_typed) {
        rows->strays = self->strays;
        rows->recorded = self->recorded;
    }
    return self->wants_positions ? tl_cursor_positions(self, &rows->positions, error) : 0;
}

/* How many of a block's `count` matches come before match number `mark`. */
static size_t matches_before(const tl_cursor *self, uint64_t mark, size_t count)
{
    if (mark <= self->matches)
        return 0;
    return mark - self->matches < count ? (size_t)(mark - self->matches) : count;
}

static int read_open_block(tl_cursor *self, tl_rows *rows, tl_error *error)
{
    size_t count = self->count;
    tl_buffer_clear(&self->selection);
    uint32_t *selection = tl_buffer_extend(&self->selection, count * sizeof *selection);
    if (!selection)
        return tl_fail_memory(error);
    for (size_t row = 0; !self->filter && row < count; row++)
        selection[row] = (uint32_t)row;
    int result = self->filter ? apply_filter(self, false, selection, &count, error) : 0;
    if (result < 0)
        return result;

    size_t first = matches_before(self, self->first, count);
    size_t end = matches_before(self, self->end, count);
    self->matches += count;
    return first < end ? give_rows(self, selection + first, end - first, rows, error) : 0;
}

int tl_cursor_read(tl_cursor *self, size_t block, tl_rows *rows, tl_error *error)
{
    const tl_rowset_block *listed = &self->rowset->blocks[block];
    *rows = (tl_rows){0};
    if (!self->filter)
        self->matches = listed->rows_before;
    if (self->matches >= self->end ||
        (!self->filter && self->matches + listed->rows <= self->first))
        return 0;

    tl_cursor_hold(self, block, NULL, listed->rows);
    int result = open_block(self, error);
    bool ruled_out = false;
    for (size_t i = 0; i < self->bound_count && result == 0 && !ruled_out; i++)
        result = tl_cursor_rules_out(self, &self->bounds[i], &ruled_out, error);
    if (result == 0 && !ruled_out)
        result = read_open_block(self, rows, error);
    tl_cursor_pause(self);
    return result;
}

int tl_cursor_pick(tl_cursor *self, size_t block, const uint32_t *chosen, size_t count,
                   tl_rows *rows, tl_error *error)
{
    *rows = (tl_rows){0};
    tl_cursor_hold(self, block, chosen, count);
    int result = open_block(self, error);
    if (result == 0)
        result = give_rows(self, chosen, count, rows, error);
    tl_cursor_pause(self);
    return result;
}

int tl_cursor_next(tl_cursor *self, tl_rows *rows, tl_error *error)
{
    int result = 0;
    *rows = (tl_rows){0};
    while (result == 0 && rows->batch.rows == 0 && self->next_block < self->rowset->block_count)
        result = tl_cursor_read(self, self->next_block++, rows, error);
    return result;
}
