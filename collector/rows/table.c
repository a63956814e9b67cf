#include "collector/rows/table.h"

#include "collector/rows/local_time.h"

bool tl_list_next(tl_span *list, tl_span *item)
{
    const char *end = list->size ? memchr(list->data, 0, list->size) : NULL;
    if (!end)
        return false;
    *item = (tl_span){list->data, end - list->data};
    *list = (tl_span){end + 1, list->size - item->size - 1};
    return true;
}

void tl_list_print(tl_span list, tl_buffer *out)
{
    for (tl_span item; tl_list_next(&list, &item);) {
        size_t quotes = strpbrk(item.data, ",\"") != NULL;
        tl_buffer_add(out, "\"", quotes);
        for (size_t i = 0; i < item.size; i++) {
            tl_buffer_add(out, "\"", item.data[i] == '"');
            tl_buffer_add_byte(out, item.data[i]);
        }
        tl_buffer_add(out, "\"", quotes);
        tl_buffer_add(out, ",", list.size > 0);
    }
}

static tl_value *add_row(tl_table *self)
{
    return self->cells.failed
               ? NULL
               : tl_buffer_extend(&self->cells, self->schema->width * sizeof(tl_value));
}

/* Makes the row that add_row gave the table's own. */
static void keep_row(tl_table *self, tl_value *row)
{
    for (size_t i = 0; i < self->schema->width; i++) {
        bool is_text = tl_type_is_variable(self->schema->fields[i].type);
        if (row[i].null)
            row[i] = is_text ? tl_text_value(NULL) : (tl_value){.zoned = {0}, .null = true};
        else if (is_text)
            row[i].text.data = tl_arena_copy(&self->text, row[i].text.data, row[i].text.size);
        self->cells.failed |= is_text && !row[i].text.data;
    }
    self->rows += !self->cells.failed;
}

void tl_table_add(tl_table *self, const tl_value *row)
{
    tl_value *copy = add_row(self);
    if (!copy)
        return;
    memcpy(copy, row, self->schema->width * sizeof *row);
    keep_row(self, copy);
}

static tl_value read_value(sqlite3_stmt *statement, int column, tl_type type)
{
    if (sqlite3_column_type(statement, column) == SQLITE_NULL)
        return (tl_value){.null = true};
    switch (type) {
    case TL_TEXT:
        return (tl_value){.text = tl_sql_column_span(statement, column)};
    case TL_BOOL:
        return (tl_value){.boolean = sqlite3_column_int(statement, column)};
    case TL_DOUBLE:
        return (tl_value){.real = sqlite3_column_double(statement, column)};
    case TL_TIMESTAMPTZ:
        return (tl_value){.zoned = tl_local_time(sqlite3_column_int64(statement, column))};
    default:
        return (tl_value){.integer = sqlite3_column_int64(statement, column)};
    }
}

static void read_rows(tl_table *self, tl_store *store, sqlite3_stmt *statement, bool one_page)
{
    while (!(one_page && tl_table_is_full(self)) && tl_store_step(store, statement)) {
        tl_value *row = add_row(self);
        if (!row)
            break;
        for (size_t i = 0; i < self->schema->width; i++)
            row[i] = read_value(statement, (int)i, self->schema->fields[i].type);
        keep_row(self, row);
    }
    tl_store_finish(store, statement);
}

void tl_table_read(tl_table *self, tl_store *store, sqlite3_stmt *statement)
{
    read_rows(self, store, statement, false);
}

void tl_table_read_page(tl_table *self, tl_store *store, sqlite3_stmt *statement)
{
    read_rows(self, store, statement, true);
}

tl_table tl_table_part(const tl_table *self, size_t first, size_t rows)
{
    return (tl_table){self->schema, rows, {rows ? (char *)tl_table_row(self, first) : NULL}};
}

bool tl_table_cut(tl_table *self, size_t most)
{
    if (self->rows <= most)
        return false;
    self->rows = most;
    self->cells.size = most * self->schema->width * sizeof(tl_value);
    return true;
}

int tl_table_check(const tl_table *self, tl_store *store, tl_error *error)
{
    int result = tl_store_check(store, error);
    return result == 0 && self->cells.failed ? tl_fail_memory(error) : result;
}

int tl_table_pour(const tl_table *self, tl_sink *sink, tl_error *error)
{
    int result = 0;
    for (size_t row = 0; row < self->rows && result == 0; row++)
        result = sink->add(sink, tl_table_row(self, row), error);
    return result;
}

void tl_table_clear(tl_table *self)
{
    self->rows = 0;
    tl_buffer_clear(&self->cells);
    tl_arena_free(&self->text);
}

void tl_table_free(tl_table *self)
{
    self->rows = 0;
    tl_buffer_free(&self->cells);
    tl_arena_free(&self->text);
}
