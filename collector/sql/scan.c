#include "collector/sql/scan.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/sql/borrow.h"
#include "collector/sql/parts.h"
#include "proto/value/digits.h"
#include "proto/value/json_writer.h"
#include "proto/value/value_text.h"

#define MEMORY_MAX ((size_t)4 << 30)

typedef struct tl_scan_column {
    enum { UNREAD, READ, ABSENT } state;
    bool wanted; /* in some block so far */
    tl_cursor_cells cells;
    struct {
        tl_column_builder recorded;
        tl_typed_column typed;
    } * borrowed;
} column_state;

/* ---- Fetching columns ---- */

int tl_scan_reserve(tl_tapped *table, size_t size, tl_error *error)
{
    table->memory += size;
    if (table->memory <= MEMORY_MAX)
        return 0;
    return tl_fail(error, -E2BIG,
                   "the query needs more than %zu MiB of %s in memory; narrow it by _run, or write "
                   "LARGE CROSS JOIN SMALL, which holds only the second table",
                   MEMORY_MAX >> 20, table->name);
}

static int borrow(tl_scan *self, tl_tapped *table, size_t column, tl_error *error)
{
    column_state *own = &self->columns[column];
    if (!own->borrowed && !(own->borrowed = calloc(1, sizeof *own->borrowed)))
        return tl_fail_memory(error);
    const int64_t *positions = NULL;
    tl_reading reading;
    int result = tl_cursor_positions(self->cursor, &positions, error);
    tl_cursor_pause(self->cursor);
    if (result == 0)
        result = tl_tapped_reading(table, self->block->part, column, &reading, error);
    if (result == 0)
        result = tl_borrow_column(table, self->block, column, positions, self->count,
                                  &own->borrowed->recorded, error);
    if (result < 0)
        return result;
    tl_column recorded = tl_column_builder_view(&own->borrowed->recorded);
    tl_typed_column *typed = &own->borrowed->typed;
    if (tl_typed_column_read(typed, &recorded, self->count, &reading) < 0)
        return tl_fail_memory(error);
    own->cells = (tl_cursor_cells){typed->column, typed->strays, recorded};
    return 0;
}

static int load(tl_scan *self, tl_tapped *table, size_t column, tl_error *error)
{
    column_state *own = &self->columns[column];
    const tl_tapped_block *block = self->block;
    int result = 0;
    if (column == tl_tapped_row_column(table)) {
        const int64_t *positions = NULL;
        result = tl_cursor_positions(self->cursor, &positions, error);
        own->cells.typed = (tl_column){TL_INT, .values = positions};
    } else if (tl_tapped_place(block, column) >= 0) {
        result = tl_tapped_reading(table, block->part, column, &(tl_reading){0}, error);
        if (result == 0)
            result =
                tl_cursor_column(self->cursor, (size_t)tl_tapped_own_column(block->part, column),
                                 &own->cells, error);
    } else if (block->siblings) {
        result = borrow(self, table, column, error);
    } else {
        own->state = ABSENT;
        return 0;
    }
    if (result < 0)
        return result;
    own->state = READ;
    if (own->cells.typed.type == TL_DECIMAL)
        table->columns[column].places = MAX(table->columns[column].places, own->cells.typed.scale);
    return 0;
}

/* With `others`, also those that earlier blocks were asked for: opening a block has its cost. */
static int fetch(tl_scan *self, tl_tapped *table, size_t column, bool others, tl_error *error)
{
    size_t first = others ? 0 : column, last = others ? tl_tapped_row_column(table) : column;
    int result = 0;
    table->columns[column].was_read = true;
    for (size_t i = first; i <= last && result == 0; i++)
        if (self->columns[i].state == UNREAD && (i == column || self->columns[i].wanted))
            result = load(self, table, i, error);
    tl_cursor_pause(self->cursor);
    table->memory -= self->memory;
    self->memory = tl_cursor_memory(self->cursor);
    int room = tl_scan_reserve(table, self->memory, result < 0 ? NULL : error);
    return result < 0 ? result : room;
}

int tl_scan_fetch(tl_scan *self, tl_tapped *table, size_t column, tl_error *error)
{
    return column <= tl_tapped_row_column(table) ? fetch(self, table, column, false, error) : 0;
}

/* ---- Values ---- */

static tl_sql_value as_text(const tl_column *column, size_t row, tl_buffer *text)
{
    tl_value value = tl_column_value(column, row);
    text->size = 0;
    tl_value_print(column->type, column->scale, &value, text);
    return tl_sql_span(tl_buffer_span(text));
}

/* Whether a timestamp is spelt in one of the ways that SQLite's date functions take. */
static bool is_iso(tl_span text, bool zoned)
{
    const char *end = text.data + text.size;
    if (text.size < strlen("2026-01-31 23:59") || text.data[4] != '-' || text.data[13] != ':' ||
        memchr(text.data, ',', text.size))
        return false;
    if (!zoned)
        return tl_is_digit(end[-1]);
    return (end[-1] == 'Z' && tl_is_digit(end[-2])) ||
           (end[-3] == ':' && (end[-6] == '+' || end[-6] == '-'));
}

static tl_sql_value from_decimal(const tl_column *column, size_t row, bool *rounded,
                                 tl_buffer *text)
{
    enum { EXACT_PLACES = 19 };
    tl_int128 units = ((const tl_int128 *)column->values)[row];
    if (column->scale == 0 && units > INT64_MAX)
        return as_text(column, row, text);
    if (column->scale == 0 && units >= INT64_MIN)
        return tl_sql_int(units);
    /* While both of its terms are exact, one division gives the nearest double. */
    if (tl_magnitude(units) < tl_powers_of_ten[15] && column->scale <= EXACT_PLACES)
        return tl_sql_real((double)(int64_t)units / (double)tl_powers_of_ten[column->scale]);
    tl_scalar exact = tl_column_scalar(column, row);
    tl_scalar real = {TL_DOUBLE, 0, {.real = tl_scalar_real(&exact)}};
    *rounded = *rounded || tl_scalar_compare(&exact, &real) != 0;
    return tl_sql_real(real.value.real);
}

static tl_sql_value convert(const tl_cursor_cells *cells, size_t row, tl_tapped_column *column,
                            tl_buffer *text)
{
    const tl_column *typed = &cells->typed;
    switch (typed->type) {
    case TL_TEXT:
        return tl_sql_span(tl_column_text(typed, row));
    case TL_BYTES:
        return tl_sql_blob(tl_column_text(typed, row));
    case TL_BOOL:
        return tl_sql_int(tl_bit(typed->values, row));
    case TL_INT:
    case TL_UINT: {
        int64_t integer = ((const int64_t *)typed->values)[row];
        return typed->type == TL_UINT && integer < 0 ? as_text(typed, row, text)
                                                     : tl_sql_int(integer);
    }
    case TL_FLOAT:
    case TL_DOUBLE: {
        tl_scalar scalar = tl_column_scalar(typed, row);
        double real = typed->type == TL_DOUBLE ? scalar.value.real : tl_scalar_real(&scalar);
        return isnan(real) ? tl_sql_null() : tl_sql_real(real);
    }
    case TL_DECIMAL:
        return from_decimal(typed, row, &column->was_rounded, text);
    case TL_TIMESTAMP:
    case TL_TIMESTAMPTZ:
        /* The user's own spelling is the one that they will compare it with. */
        if (cells->recorded.type == TL_TEXT &&
            is_iso(tl_column_text(&cells->recorded, row), typed->type == TL_TIMESTAMPTZ))
            return tl_sql_span(tl_column_text(&cells->recorded, row));
        return as_text(typed, row, text);
    default:
        return as_text(typed, row, text);
    }
}

static tl_sql_value cell_at(tl_scan *self, tl_tapped *table, size_t column, size_t row)
{
    const column_state *own = &self->columns[column];
    if (own->state != READ || tl_column_is_null(&own->cells.typed, row))
        return tl_sql_null();
    if (column == tl_tapped_row_column(table))
        return tl_sql_int(((const uint64_t *)own->cells.typed.values)[row] +
                          (uint64_t)self->block->rows_in_earlier_openings + 1);
    return convert(&own->cells, row, &table->columns[column], &self->text);
}

/* ---- Strays ---- */

/* Fetches each column that can have any. */
static int fetch_strays(tl_scan *self, tl_tapped *table, tl_error *error)
{
    for (size_t i = 0; i < table->width; i++) {
        tl_reading reading;
        int result = tl_tapped_reading(table, self->block->part, i, &reading, error);
        if (result == 0 && self->columns[i].state == UNREAD &&
            (reading.strays || tl_type_is_real(reading.type)))
            result = fetch(self, table, i, false, error);
        if (result < 0)
            return result;
    }
    self->columns[table->width + TL_STRAYS_COLUMN].state = READ;
    return 0;
}

static bool find_stray(const tl_cursor_cells *cells, size_t row, tl_span *text)
{
    if (cells->strays && tl_bit(cells->strays, row)) {
        *text = tl_column_text(&cells->recorded, row);
        return true;
    }
    if (!tl_type_is_real(cells->typed.type) || tl_column_is_null(&cells->typed, row))
        return false;
    tl_value value = tl_column_value(&cells->typed, row);
    *text = tl_span_of("NaN");
    return isnan(cells->typed.type == TL_DOUBLE ? value.real : value.single);
}

static tl_sql_value strays_at(tl_scan *self, const tl_tapped *table, size_t row)
{
    tl_buffer *json = &self->text;
    json->size = 0;
    for (size_t i = 0; i < table->width; i++) {
        tl_span text;
        if (self->columns[i].state != READ || !find_stray(&self->columns[i].cells, row, &text))
            continue;
        if (json->size == 0)
            tl_json_begin_object(json, NULL);
        tl_json_span(json, table->columns[i].sql_name, text);
    }
    if (json->size == 0)
        return tl_sql_null();
    tl_json_end_object(json);
    return tl_sql_span(tl_buffer_span(json));
}

__attribute__((noinline)) static int any_value(tl_scan *self, tl_tapped *table, size_t column,
                                               size_t row, tl_sql_value *value, tl_error *error)
{
    column_state *own = &self->columns[column];
    int result = 0;
    if (column == tl_tapped_run_column(table)) {
        *value = tl_sql_int(self->block->part->source.run);
    } else if (column == table->width + TL_STRAYS_COLUMN) {
        result = own->state == UNREAD ? fetch_strays(self, table, error) : 0;
        *value = result < 0 ? tl_sql_null() : strays_at(self, table, row);
    } else {
        if (own->state == UNREAD) {
            result = fetch(self, table, column, own->wanted, error);
            own->wanted = true;
        }
        *value = cell_at(self, table, column, row);
    }
    return self->text.failed ? tl_fail_memory(error) : result;
}

/* Most cells are text or integers in a column that is in hand, and take the short way. */
int tl_scan_value(tl_scan *self, tl_tapped *table, size_t column, size_t row, tl_sql_value *value,
                  tl_error *error)
{
    const tl_column *typed = &self->columns[column].cells.typed;
    if (self->columns[column].state != READ || column >= table->width ||
        (typed->type != TL_TEXT && typed->type != TL_INT))
        return any_value(self, table, column, row, value, error);
    if (tl_column_is_null(typed, row))
        *value = tl_sql_null();
    else if (typed->type == TL_TEXT)
        *value = tl_sql_span(tl_column_text(typed, row));
    else
        *value = tl_sql_int(((const int64_t *)typed->values)[row]);
    return 0;
}

/* ---- Choosing rows ---- */

static void hold_rows(tl_scan *self, const tl_tapped *table, const uint32_t *chosen, size_t count)
{
    self->chosen = chosen;
    self->count = count;
    tl_cursor_hold(self->cursor, self->block->index, chosen, count);
    for (size_t i = 0; i < table->width + TL_ADDED_COLUMNS; i++)
        self->columns[i].state = UNREAD;
}

uint32_t *tl_scan_selection(tl_scan *self)
{
    /* The first selection has room for every later one, which is made in its place. */
    return self->selection.size
               ? (uint32_t *)self->selection.data
               : tl_buffer_extend(&self->selection, self->count * sizeof(uint32_t));
}

void tl_scan_keep(tl_scan *self, const tl_tapped *table, size_t count)
{
    if (count < self->count)
        hold_rows(self, table, (const uint32_t *)self->selection.data, count);
}

static int check_row_numbers(tl_scan *self, tl_tapped *table, const tl_sql_condition *condition,
                             bool *ruled_out, tl_error *error)
{
    tl_cursor_pause(self->cursor);
    int result = tl_tapped_fetch(table, self->block, error);
    const tl_stored_block *stored = &table->reader;
    double first =
        (double)self->block->rows_in_earlier_openings + (double)stored->first_position + 1;
    tl_scalar bound;
    if (result == 0 && !stored->positioned && tl_sql_condition_bound(condition, TL_INT, &bound)) {
        double number = tl_scalar_real(&bound);
        *ruled_out = (number < first && !(condition->accepts & TL_GREATER)) ||
                     (number > first + (double)stored->rows && !(condition->accepts & TL_LESS));
    }
    tl_stored_block_close(&table->reader);
    return result;
}

/* Finds whether the block's directory shows that no row can match. */
static int check_range(tl_scan *self, tl_tapped *table, const tl_sql_condition *condition,
                       bool *ruled_out, tl_error *error)
{
    size_t column = condition->column;
    if (column == tl_tapped_row_column(table))
        return check_row_numbers(self, table, condition, ruled_out, error);
    if (column >= table->width || tl_tapped_place(self->block, column) < 0)
        return 0;
    tl_reading reading;
    tl_scalar value;
    int result = tl_tapped_reading(table, self->block->part, column, &reading, error);
    if (result < 0 || !tl_sql_condition_bound(condition, reading.type, &value))
        return result;
    tl_bound bound = {(size_t)tl_tapped_own_column(self->block->part, column),
                      condition->value.bytes, tl_type_is_number(reading.type),
                      condition->accepts & TL_LESS, condition->accepts & TL_GREATER};
    char digits[TL_VALUE_TEXT_MAX];
    if (bound.numeric)
        bound.text = (tl_span){digits, tl_value_format(value.type, 0, &value.value, digits)};
    /* The ranges of text are those of its bytes, and of numbers with a decimal point. */
    if (bound.numeric ? reading.decimal_comma
                      : reading.type != self->block->part->rowset.schema.fields[bound.column].type)
        return 0;
    return tl_cursor_rules_out(self->cursor, &bound, ruled_out, error);
}

static int select_slowly(tl_scan *self, tl_tapped *table, tl_sql_condition condition,
                         uint32_t *kept, size_t *count, tl_error *error)
{
    const column_state *own = &self->columns[condition.column];
    if (own->state == READ && own->cells.typed.type == TL_BOOL)
        tl_sql_condition_take_boolean(&condition);
    int result = 0;
    *count = 0;
    for (size_t row = 0; row < self->count && result == 0; row++) {
        tl_sql_value value;
        result = tl_scan_value(self, table, condition.column, row, &value, error);
        kept[*count] = tl_scan_place(self, row);
        *count += tl_sql_condition_admits(&condition, &value);
    }
    return result;
}

static int narrow(tl_scan *self, tl_tapped *table, const tl_sql_condition *condition,
                  tl_error *error)
{
    uint32_t *kept = tl_scan_selection(self);
    if (!kept)
        return tl_fail_memory(error);
    size_t column = condition->column, count = self->count;
    int result = tl_scan_fetch(self, table, column, error);
    if (result < 0)
        return result;
    const column_state *own = &self->columns[column];
    if (column >= table->width || own->state != READ ||
        !tl_sql_condition_select(condition, &own->cells.typed, self->chosen, kept, &count))
        result = select_slowly(self, table, *condition, kept, &count, error);
    tl_scan_keep(self, table, count);
    return result;
}

static int open_cursor(tl_scan *self, tl_tapped *table, tl_tapped_part *part, tl_error *error)
{
    tl_cursor_close(self->cursor);
    self->cursor = NULL;
    part->was_read = true;
    tl_row_query query = {&(size_t){0}, 0, .reader = &table->reader};
    return tl_cursor_open(table->reader.store, &part->rowset, &query, &self->cursor, error);
}

int tl_scan_open(tl_scan *self, tl_tapped *table, const tl_tapped_block *block,
                 const tl_sql_condition *conditions, size_t count, tl_error *error)
{
    if (!self->columns &&
        !(self->columns = calloc(table->width + TL_ADDED_COLUMNS, sizeof *self->columns)))
        return tl_fail_memory(error);
    int result = 0;
    if (!self->cursor || self->block->part != block->part)
        result = open_cursor(self, table, block->part, error);
    if (result < 0)
        return result;
    tl_buffer_clear(&self->selection);
    self->block = block;
    hold_rows(self, table, block->chosen, block->count);

    bool ruled_out = false;
    for (size_t i = 0; i < count && result == 0 && !ruled_out; i++) {
        table->columns[conditions[i].column].was_read = true;
        result = check_range(self, table, &conditions[i], &ruled_out, error);
    }
    if (ruled_out)
        self->count = 0;
    for (size_t i = 0; i < count && result == 0 && self->count > 0; i++)
        result = narrow(self, table, &conditions[i], error);
    tl_cursor_pause(self->cursor);
    return result;
}

void tl_scan_free(tl_scan *self, tl_tapped *table)
{
    for (size_t i = 0; self->columns && i < table->width; i++) {
        if (!self->columns[i].borrowed)
            continue;
        tl_column_builder_free(&self->columns[i].borrowed->recorded);
        tl_typed_column_free(&self->columns[i].borrowed->typed);
        free(self->columns[i].borrowed);
    }
    table->memory -= self->memory;
    tl_cursor_close(self->cursor);
    free(self->columns);
    tl_buffer_free(&self->selection);
    tl_buffer_free(&self->text);
    *self = (tl_scan){0};
}
