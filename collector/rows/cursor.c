#include "collector/rows/cursor.h"

#include <stdlib.h>

#include "collector/rows/stored_block.h"

#define BOUNDS_MAX 16

struct tl_cursor {
    const tl_rowset *rowset;
    tl_schema schema;
    size_t *columns;
    tl_expr *filter;
    tl_bound bounds[BOUNDS_MAX];
    size_t bound_count;
    uint64_t first, end; /* the matches that are wanted */
    uint64_t matches;    /* how many came before the block in hand */
    bool wants_positions;
    size_t next_block;

    /* The block in hand. */
    size_t index;
    tl_stored_block block;
    tl_builder tested; /* has all the rowset's columns, but rows only in those the filter reads */
    tl_buffer selection;
    tl_builder chosen;
    tl_column_builder positions, unconverted;
    tl_typed_column converted;

    /* For each column of a typed query. */
    tl_reading *readings;
    tl_typed_column *typed;
    tl_column *typed_views;
    const uint8_t **strays;
    tl_arena arena;
};

static int choose_columns(tl_cursor *self, const tl_row_query *query)
{
    const tl_schema *all = &self->rowset->schema;
    size_t width = query->columns ? query->column_count : all->width;
    tl_field *fields = tl_arena_array(&self->arena, width + 1, sizeof *fields);
    self->columns = tl_arena_array(&self->arena, width + 1, sizeof *self->columns);
    if (!fields || !self->columns)
        return -ENOMEM;
    for (size_t i = 0; i < width; i++) {
        self->columns[i] = query->columns ? query->columns[i] : i;
        fields[i] = all->fields[self->columns[i]];
    }
    self->schema = (tl_schema){fields, width, all->separator};
    int result = tl_builder_reset(&self->tested, all);
    return result < 0 ? result : tl_builder_reset(&self->chosen, &self->schema);
}

static int choose_readings(tl_cursor *self, tl_error *error)
{
    size_t width = self->schema.width;
    self->readings = tl_arena_array(&self->arena, width + 1, sizeof *self->readings);
    self->typed = tl_arena_array(&self->arena, width + 1, sizeof *self->typed);
    self->typed_views = tl_arena_array(&self->arena, width + 1, sizeof *self->typed_views);
    self->strays = tl_arena_array(&self->arena, width + 1, sizeof *self->strays);
    if (!self->readings || !self->typed || !self->typed_views || !self->strays)
        return tl_fail_memory(error);
    tl_field *fields = (tl_field *)self->schema.fields;
    for (size_t i = 0; i < width; i++) {
        tl_reading *reading = &self->readings[i];
        int result =
            tl_rowset_reading(self->rowset, self->block.store, self->columns[i], reading, error);
        if (result < 0)
            return result;
        if (reading->type != fields[i].type)
            fields[i] = (tl_field){fields[i].name, reading->type, reading->scale};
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
    self->block.store = store;
    self->wants_positions = query->positions;
    self->first = query->offset;
    if (!query->limited || __builtin_add_overflow(query->offset, query->limit, &self->end))
        self->end = UINT64_MAX;

    int result = choose_columns(self, query) < 0 ? tl_fail_memory(error) : 0;
    if (result == 0 && query->typed)
        result = choose_readings(self, error);
    if (result == 0 && query->where)
        result = tl_expr_compile_condition(query->where, &(tl_expr_scope){.schema = rowset->schema},
                                           &self->filter, error);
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
    tl_stored_block_free(&self->block);
    tl_builder_free(&self->tested);
    tl_builder_free(&self->chosen);
    tl_column_builder_free(&self->unconverted);
    tl_typed_column_free(&self->converted);
    for (size_t i = 0; self->typed && i < self->schema.width; i++)
        tl_typed_column_free(&self->typed[i]);
    tl_column_builder_free(&self->positions);
    tl_buffer_free(&self->selection);
    tl_arena_free(&self->arena);
    free(self);
}

const tl_schema *tl_cursor_schema(const tl_cursor *self)
{
    return &self->schema;
}

static bool has_type_of(const tl_block_column *stored, const tl_field *field)
{
    return stored->type == field->type && stored->scale == field->scale;
}

/* Reads `count` rows of one of the rowset's columns: those that `selection` lists, or all. */
static int read_column(tl_cursor *self, size_t column, const uint32_t *selection, size_t count,
                       tl_column_builder *out, tl_error *error)
{
    const tl_field *field = &self->rowset->schema.fields[column];
    tl_column_builder_reset(out, field->type, field->scale);
    int place = tl_rowset_place(self->rowset, self->index, column);
    if (place < 0) {
        for (size_t row = 0; row < count; row++)
            tl_column_builder_add_null(out);
        return 0;
    }
    tl_block_column stored = tl_stored_block_column(&self->block, (size_t)place);
    if (has_type_of(&stored, field))
        return tl_stored_block_read(&self->block, (size_t)place, selection, count, out, error);
    if (field->type != TL_TEXT)
        return tl_fail(error, -EBADMSG, "the stored values of '%s' are not of its type, %s",
                       field->name, tl_type_name(field->type));
    int result = tl_stored_block_read(&self->block, (size_t)place, selection, count,
                                      &self->unconverted, error);
    if (result < 0)
        return result;
    tl_column own = tl_column_builder_view(&self->unconverted);
    if (tl_typed_column_read(&self->converted, &own, count, &(tl_reading){0}) < 0)
        return tl_fail_memory(error);
    tl_column_builder_append(out, &self->converted.column, 0, count);
    return 0;
}

static bool is_ruled_out(const tl_cursor *self)
{
    for (const tl_bound *bound = self->bounds; bound < self->bounds + self->bound_count; bound++) {
        int place = tl_rowset_place(self->rowset, self->index, bound->column);
        if (place < 0)
            return true;
        tl_block_column stored = tl_stored_block_column(&self->block, (size_t)place);
        if (has_type_of(&stored, &self->rowset->schema.fields[bound->column]) &&
            tl_bound_rules_out(bound, &stored, self->block.rows))
            return true;
    }
    return false;
}

/* Lists the rows of the block that match. */
static int apply_filter(tl_cursor *self, uint32_t *selection, size_t *count, tl_error *error)
{
    int result = 0;
    for (size_t column = 0; result == 0 && column < self->tested.width; column++)
        if (tl_expr_reads(self->filter, column))
            result = read_column(self, column, NULL, *count, &self->tested.columns[column], error);
    if (result < 0)
        return result;
    tl_batch batch;
    if (tl_builder_view(&self->tested, &batch) < 0)
        return tl_fail_memory(error);
    batch.rows = *count;
    result = tl_expr_select(self->filter, &batch, selection, count, error);
    if (result == -EDOM)
        tl_error_prefix(error, "the filter failed on row %llu",
                        (unsigned long long)self->rowset->blocks[self->index].rows_before +
                            tl_expr_failed_row(self->filter) + 1);
    return result;
}

static int give_positions(tl_cursor *self, const uint32_t *selection, size_t count, tl_rows *rows,
                          tl_error *error)
{
    int result = tl_stored_block_positions(&self->block, selection, count, &self->positions, error);
    rows->positions = (const int64_t *)self->positions.values.data;
    return result;
}

static int give_typed(tl_cursor *self, tl_rows *rows)
{
    rows->recorded = rows->batch.columns;
    for (size_t i = 0; i < self->schema.width; i++) {
        tl_typed_column *typed = &self->typed[i];
        if (tl_typed_column_read(typed, &rows->recorded[i], rows->batch.rows, &self->readings[i]) <
            0)
            return -ENOMEM;
        self->typed_views[i] = typed->column;
        self->strays[i] = typed->strays;
    }
    rows->batch.columns = self->typed_views;
    rows->strays = self->strays;
    return 0;
}

static int give_rows(tl_cursor *self, const uint32_t *selection, size_t count, tl_rows *rows,
                     tl_error *error)
{
    for (size_t i = 0; i < self->schema.width; i++) {
        int result =
            read_column(self, self->columns[i], selection, count, &self->chosen.columns[i], error);
        if (result < 0)
            return result;
    }
    if (tl_builder_view(&self->chosen, &rows->batch) < 0)
        return tl_fail_memory(error);
    rows->batch.rows = count;
    if (self->readings && give_typed(self, rows) < 0)
        return tl_fail_memory(error);
    rows->places = selection;
    return self->wants_positions ? give_positions(self, selection, count, rows, error) : 0;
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
    size_t count = self->block.rows;
    tl_buffer_clear(&self->selection);
    uint32_t *selection = tl_buffer_extend(&self->selection, count * sizeof *selection);
    if (!selection)
        return tl_fail_memory(error);
    for (size_t row = 0; !self->filter && row < count; row++)
        selection[row] = (uint32_t)row;
    int result = self->filter ? apply_filter(self, selection, &count, error) : 0;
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

    self->index = block;
    int result = tl_stored_block_open(&self->block, self->rowset, block, error);
    if (result == 0 && !is_ruled_out(self))
        result = read_open_block(self, rows, error);
    tl_stored_block_close(&self->block);
    return result;
}

int tl_cursor_pick(tl_cursor *self, size_t block, const uint32_t *chosen, size_t count,
                   tl_rows *rows, tl_error *error)
{
    *rows = (tl_rows){0};
    self->index = block;
    int result = tl_stored_block_open(&self->block, self->rowset, block, error);
    if (result == 0)
        result = give_rows(self, chosen, count, rows, error);
    tl_stored_block_close(&self->block);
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
