#include "collector/sql/block_rows.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/sql/tapped.h"
#include "proto/value/value_text.h"

#define MEMORY_MAX ((size_t)4 << 30)

enum { STRAY_SHOWN = 40 };

typedef struct tl_block_rows_column {
    enum { UNREAD, READ, ABSENT } state;
    bool wanted; /* in some block so far */
    tl_column view;
    tl_column_builder decoded;
    size_t memory;
} column_state;

/* ---- Borrowing a column that a block's own tap left out, from other taps ---- */

typedef struct {
    tl_column_builder wanted;            /* positions */
    tl_column_builder positions, values; /* of one other block */
    tl_value *found;
    tl_type type;
    int scale;
    tl_arena arena;
} borrowing;

/* Positions rise within a block, so the two lists are walked side by side. */
static bool take_matches(borrowing *self)
{
    tl_column values = tl_column_builder_view(&self->values);
    const int64_t *wanted = tl_column_builder_view(&self->wanted).values;
    const int64_t *offered = tl_column_builder_view(&self->positions).values;
    for (size_t row = 0, other = 0; row < self->wanted.rows; row++) {
        while (other < self->positions.rows && offered[other] < wanted[row])
            other++;
        if (other == self->positions.rows || offered[other] != wanted[row] ||
            !self->found[row].null)
            continue;
        tl_value value = tl_column_value(&values, other);
        if (!value.null && tl_type_is_variable(values.type) &&
            !(value.text.data = tl_arena_copy(&self->arena, value.text.data, value.text.size)))
            return false;
        self->found[row] = value;
    }
    return true;
}

static int borrow_from(borrowing *self, tl_tapped *table, const tl_tapped_block *other,
                       size_t place, tl_error *error)
{
    tl_stored_block *reader = &table->reader;
    int result = tl_tapped_fetch(table, other, error);
    if (result == 0)
        result = tl_stored_block_positions(reader, NULL, reader->rows, &self->positions, error);
    if (result == 0)
        result = tl_stored_block_read(reader, place, NULL, reader->rows, &self->values, error);
    tl_stored_block_close(reader);
    if (result < 0)
        return result;
    /* The rows of one block passed under one version of the path's columns. */
    if (self->scale >= 0 && (self->type != self->values.type || self->scale != self->values.scale))
        return tl_fail(error, -EBADMSG, "the taps of %s disagree on a column's type", table->name);
    self->type = self->values.type;
    self->scale = self->values.scale;
    return take_matches(self) ? 0 : tl_fail_memory(error);
}

/* Replaces the contents of `out`, for the rows that `chosen` lists, or all if that is NULL. A row
 * that no tap has it for is NULL. The table's reader is closed before and after. */
static int borrow_column(tl_tapped *table, const tl_tapped_block *block, size_t column,
                         const uint32_t *chosen, size_t count, tl_column_builder *out,
                         tl_error *error)
{
    borrowing self = {.scale = -1};
    if (!(self.found = tl_arena_take(&self.arena, (count + 1) * sizeof *self.found)))
        return tl_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        self.found[row] = (tl_value){.null = true};
    int result = tl_tapped_fetch(table, block, error);
    if (result == 0)
        result = tl_stored_block_positions(&table->reader, chosen, count, &self.wanted, error);
    tl_stored_block_close(&table->reader);

    for (size_t i = 0; i < block->sibling_count && result == 0; i++) {
        const tl_tapped_block *other = &block->siblings[i];
        int place = tl_tapped_place(other, column);
        if (place >= 0 && other->part != block->part &&
            other->first_position <= block->last_position &&
            other->last_position >= block->first_position)
            result = borrow_from(&self, table, other, (size_t)place, error);
    }
    tl_column_builder_reset(out, self.type, self.scale < 0 ? 0 : self.scale);
    for (size_t row = 0; row < count; row++)
        tl_column_builder_add(out, &self.found[row]);
    tl_column_builder_free(&self.wanted);
    tl_column_builder_free(&self.positions);
    tl_column_builder_free(&self.values);
    tl_arena_free(&self.arena);
    return result == 0 && tl_column_builder_failed(out) ? tl_fail_memory(error) : result;
}

/* ---- Reading a block ---- */

int tl_block_rows_reserve(tl_tapped *table, size_t size, tl_error *error)
{
    size_t limit = table->memory_limit ?: MEMORY_MAX;
    table->memory += size;
    if (table->memory <= limit)
        return 0;
    return tl_fail(error, -E2BIG,
                   "the query needs more than %zu MiB of %s in memory; narrow it by _run, or write "
                   "LARGE CROSS JOIN SMALL, which holds only the second table%s",
                   limit >> 20, table->name,
                   table->memory_limit ? "; `tapline sql` allows more" : "");
}

static void note_stray(tl_tapped *table, tl_tapped_column *column, const column_state *own)
{
    for (size_t row = 0; row < own->decoded.rows && !column->stray; row++) {
        tl_span text = tl_column_text(&own->view, row);
        if (!tl_column_is_null(&own->view, row) && !tl_text_is_number(text))
            column->stray = tl_arena_copy(&table->names, text.data, MIN(text.size, STRAY_SHOWN));
    }
}

/* May leave the table's reader open on the block. */
static int decode(tl_block_rows *self, tl_tapped *table, size_t column, bool *all_numbers,
                  tl_error *error)
{
    tl_column_builder *out = &self->columns[column].decoded;
    tl_stored_block *reader = &table->reader;
    int place = tl_tapped_place(self->block, column);
    if (place < 0 && column < table->width) {
        tl_stored_block_close(reader);
        return borrow_column(table, self->block, column, self->chosen, self->count, out, error);
    }
    int result = reader->row ? 0 : tl_tapped_fetch(table, self->block, error);
    if (result < 0)
        return result;
    if (place < 0)
        return tl_stored_block_positions(reader, self->chosen, self->count, out, error);
    *all_numbers = tl_stored_block_column(reader, (size_t)place).ranges & TL_RANGE_NUMBERS;
    return tl_stored_block_read(reader, (size_t)place, self->chosen, self->count, out, error);
}

static int load(tl_block_rows *self, tl_tapped *table, size_t column, tl_error *error)
{
    column_state *own = &self->columns[column];
    table->columns[column].was_read = true;
    if (column < table->width && tl_tapped_place(self->block, column) < 0 &&
        !self->block->siblings) {
        own->state = ABSENT;
        return 0;
    }
    bool all_numbers = false;
    int result = decode(self, table, column, &all_numbers, error);
    if (result < 0)
        return result;
    own->view = tl_column_builder_view(&own->decoded);
    own->state = READ;
    if (table->columns[column].kind == TL_IN_NUMERAL && own->view.type == TL_TEXT && !all_numbers)
        note_stray(table, &table->columns[column], own);

    table->memory -= own->memory;
    own->memory = own->decoded.values.capacity + own->decoded.offsets.capacity;
    return tl_block_rows_reserve(table, own->memory, error);
}

/* With `others`, also those that earlier blocks were asked for: opening a block has its cost. */
static int read_column(tl_block_rows *self, tl_tapped *table, size_t column, bool others,
                       tl_error *error)
{
    size_t first = others ? 0 : column, last = others ? tl_tapped_row_column(table) : column;
    int result = 0;
    for (size_t i = first; i <= last && result == 0; i++)
        if (self->columns[i].state == UNREAD && (i == column || self->columns[i].wanted))
            result = load(self, table, i, error);
    tl_stored_block_close(&table->reader);
    return result;
}

/* The double that a float's digits stand for: 0.1, not 0.10000000149. */
static double widen(const tl_value *value)
{
    char digits[TL_VALUE_TEXT_MAX];
    tl_span text = {digits, tl_value_format(TL_FLOAT, 0, value, digits)};
    tl_value wide;
    return tl_value_parse(TL_DOUBLE, 0, text, &wide) == 0 ? wide.real : value->single;
}

/* A value as one of SQLite's own numbers, or NULL if none holds it. SQLite has no NaN. */
static tl_sql_value as_number(tl_type type, const tl_value *value)
{
    if (type == TL_BOOL)
        return tl_sql_int(value->boolean);
    if (type == TL_INT || (type == TL_UINT && value->integer >= 0))
        return tl_sql_int(value->integer);
    if (type == TL_DOUBLE && !isnan(value->real))
        return tl_sql_real(value->real);
    if (type == TL_FLOAT && !isnan(value->single))
        return tl_sql_real(widen(value));
    return tl_sql_null();
}

static tl_sql_value convert(const tl_column *column, size_t row, tl_sql_kind kind, tl_buffer *text)
{
    tl_value value = tl_column_value(column, row);
    if (column->type == TL_BYTES && kind == TL_IN_BLOB)
        return tl_sql_blob(value.text);
    tl_sql_value number = kind < TL_IN_NUMERAL ? as_number(column->type, &value) : tl_sql_null();
    if (number.type != SQLITE_NULL)
        return number;
    text->size = 0;
    tl_value_print(column->type, column->scale, &value, text);
    return tl_sql_span(tl_buffer_span(text));
}

int tl_block_rows_value(tl_block_rows *self, tl_tapped *table, size_t column, size_t row,
                        tl_sql_value *value, tl_error *error)
{
    if (column == tl_tapped_run_column(table)) {
        *value = tl_sql_int(self->block->part->source.run);
        return 0;
    }
    column_state *own = &self->columns[column];
    int result = 0;
    if (own->state == UNREAD) {
        result = read_column(self, table, column, own->wanted, error);
        own->wanted = true;
    }
    if (result < 0 || own->state == ABSENT || tl_column_is_null(&own->view, row))
        *value = tl_sql_null();
    else if (own->view.type == TL_TEXT)
        *value = tl_sql_span(tl_column_text(&own->view, row));
    else if (column == tl_tapped_row_column(table))
        *value = tl_sql_int(((const uint64_t *)own->view.values)[row] +
                            (uint64_t)self->block->rows_in_earlier_openings + 1);
    else
        *value = convert(&own->view, row, table->columns[column].kind, &self->text);
    return self->text.failed ? tl_fail_memory(error) : result;
}

static void forget_columns(tl_block_rows *self, const tl_tapped *table)
{
    for (size_t i = 0; i <= tl_tapped_row_column(table); i++)
        self->columns[i].state = UNREAD;
}

/* Leaves no rows if the block's directory shows that no row can match. */
static int check_ranges(tl_block_rows *self, tl_tapped *table, const tl_sql_condition *conditions,
                        size_t count, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; i < count && result == 0 && self->count > 0; i++) {
        result = table->reader.row ? 0 : tl_tapped_fetch(table, self->block, error);
        if (result == 0 && tl_sql_condition_rules_out(&conditions[i], table, self->block))
            self->count = 0;
    }
    tl_stored_block_close(&table->reader);
    return result;
}

static int narrow(tl_block_rows *self, tl_tapped *table, const tl_sql_condition *condition,
                  tl_error *error)
{
    /* The first selection has room for every later one, which is made in its place. */
    uint32_t *kept = self->selection.size
                         ? (uint32_t *)self->selection.data
                         : tl_buffer_extend(&self->selection, self->count * sizeof *kept);
    if (!kept)
        return tl_fail_memory(error);
    int result = read_column(self, table, condition->column, false, error);
    size_t count = 0;
    for (size_t row = 0; row < self->count && result == 0; row++) {
        tl_sql_value value;
        result = tl_block_rows_value(self, table, condition->column, row, &value, error);
        kept[count] = self->chosen ? self->chosen[row] : (uint32_t)row;
        count += tl_sql_condition_admits(condition, &value);
    }
    if (count < self->count) {
        self->chosen = kept;
        self->count = count;
        forget_columns(self, table);
    }
    return result;
}

int tl_block_rows_open(tl_block_rows *self, tl_tapped *table, const tl_tapped_block *block,
                       const tl_sql_condition *conditions, size_t count, tl_error *error)
{
    if (!self->columns && !(self->columns = calloc(table->width + 2, sizeof *self->columns)))
        return tl_fail_memory(error);
    forget_columns(self, table);
    tl_buffer_clear(&self->selection);
    self->block = block;
    self->chosen = block->chosen;
    self->count = block->count;
    block->part->was_read = true;
    for (size_t i = 0; i < count; i++)
        table->columns[conditions[i].column].was_read = true;

    int result = check_ranges(self, table, conditions, count, error);
    for (size_t i = 0; i < count && result == 0 && self->count > 0; i++)
        result = narrow(self, table, &conditions[i], error);
    return result;
}

void tl_block_rows_free(tl_block_rows *self, tl_tapped *table)
{
    for (size_t i = 0; self->columns && i <= tl_tapped_row_column(table); i++) {
        table->memory -= self->columns[i].memory;
        tl_column_builder_free(&self->columns[i].decoded);
    }
    free(self->columns);
    tl_buffer_free(&self->selection);
    tl_buffer_free(&self->text);
    *self = (tl_block_rows){0};
}
