#include "agent/runtime/database/reader.h"

#include "agent/runtime/database/cursor.h"
#include "proto/time_text.h"

enum { BATCH_ROWS = 4096 };

struct tl_db_reader {
    tl_db *db;
    tl_db_statement statement;
    tl_db_cursor cursor;
    tl_place place;
};

static bool is_given(const tl_setting *setting)
{
    return setting && setting->node;
}

/* Left to themselves, SQLite's driver rounds a double to 15 digits, and PostgreSQL's drops a time's
 * offset and takes infinity for the year 9999. */
static void select_exactly(const tl_db *db, tl_db_columns *columns, size_t index, tl_buffer *sql)
{
    tl_field *field = &columns->fields[index];
    const char *type_name = columns->type_names[index];
    const char *pattern = "%";
    if (db->dialect == TL_DB_SQLITE && field->type == TL_DOUBLE)
        pattern = "CASE typeof(%) WHEN 'real' THEN quote(%) ELSE % END";
    if (db->dialect == TL_DB_POSTGRESQL && tl_type_is_temporal(field->type))
        pattern = "%::text";
    if (db->dialect == TL_DB_POSTGRESQL && strcmp(type_name, "timestamptz") == 0)
        field->type = TL_TIMESTAMPTZ;
    for (; *pattern; pattern++) {
        if (*pattern == '%')
            tl_db_quote(db, tl_span_of(field->name), sql);
        else
            tl_buffer_add_byte(sql, *pattern);
    }
}

static int read_table(tl_db_reader *self, const tl_setting *table, tl_error *error)
{
    const char *quoted;
    tl_db_columns columns;
    int result = tl_db_find_table(self->db, table, &quoted, &columns, error);
    if (result < 0)
        return result;
    tl_buffer sql = {0};
    for (size_t i = 0; i < columns.width; i++) {
        tl_buffer_add_text(&sql, i ? ", " : "SELECT ");
        select_exactly(self->db, &columns, i, &sql);
    }
    tl_buffer_printf(&sql, " FROM %s", quoted);
    result = sql.failed
                 ? tl_fail_memory(error)
                 : tl_db_statement_run(&self->statement, tl_buffer_text(&sql), NULL, 0, error);
    tl_buffer_free(&sql);
    if (result == 0 && (result = tl_db_cursor_open(&self->cursor, &self->statement, error)) == 0)
        self->cursor.columns = columns;
    return tl_at(self->place, result, error);
}

static int read_query(tl_db_reader *self, const char *sql, const tl_node *values, tl_error *error)
{
    int result = tl_db_statement_run(&self->statement, sql, values, 0, error);
    if (result == 0)
        result = tl_db_cursor_open(&self->cursor, &self->statement, error);
    return tl_at(self->place, result, error);
}

static int declare(tl_db_reader *self, tl_schema declared, tl_error *error)
{
    tl_schema found = tl_db_reader_columns(self);
    for (size_t i = 0; i < declared.width; i++) {
        int index = tl_schema_find(&found, declared.fields[i].name, error);
        if (index < 0)
            return tl_at(self->place, index, error);
        self->cursor.columns.fields[index].type = declared.fields[i].type;
        self->cursor.columns.fields[index].scale = declared.fields[i].scale;
    }
    return 0;
}

int tl_db_reader_open(tl_context *context, const tl_db_request *request, tl_db_reader **reader,
                      tl_error *error)
{
    if (is_given(request->table) == is_given(request->query))
        return tl_refuse(request->connection->node->place, error,
                         "this needs either 'table' or 'query'");
    const tl_node *values = request->parameters ? request->parameters->node : NULL;
    tl_db_reader *self = tl_arena_array(context->arena, 1, sizeof *self);
    int result = self ? tl_db_check_values(context, values, error) : tl_fail_memory(error);
    if (result < 0 ||
        (result = tl_db_open(context, request->connection, TL_DB_READING, &self->db, error)) != 0)
        return result;
    self->statement.db = self->db;
    self->place = (is_given(request->table) ? request->table : request->query)->node->place;
    result = is_given(request->table) ? read_table(self, request->table, error)
                                      : read_query(self, request->query->text, values, error);
    if (result == 0)
        result = declare(self, request->declared, error);
    if (result < 0)
        tl_db_reader_close(self);
    else
        *reader = self;
    return result;
}

tl_schema tl_db_reader_columns(const tl_db_reader *self)
{
    return tl_db_schema(&self->cursor.columns);
}

int tl_db_reader_next(tl_db_reader *self, tl_batch *batch, tl_error *error)
{
    int result = tl_db_cursor_next(&self->cursor, BATCH_ROWS, batch, error);
    if (result == 0 && batch->rows == 0) /* so that it holds no lock when a load commits */
        tl_odbc.FreeStmt(self->statement.handle, SQL_CLOSE);
    return tl_at(self->place, result, error);
}

void tl_db_reader_close(tl_db_reader *self)
{
    if (!self)
        return;
    tl_db_statement_free(&self->statement);
    tl_db_cursor_free(&self->cursor);
    tl_db_close(self->db);
}
