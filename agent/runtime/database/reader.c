#include "agent/runtime/database/reader.h"

#include "agent/runtime/database/cursor.h"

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

static int run(tl_db_reader *self, const tl_db_request *request, const tl_node *values,
               tl_error *error)
{
    const char *sql = request->query ? request->query->text : NULL;
    if (sql) {
        sql = tl_db_translate(self->db, sql);
    } else {
        int result = tl_db_find_table(self->db, request->table, &sql, &(tl_db_columns){0}, error);
        if (result < 0)
            return result;
        sql = tl_arena_printf(self->db->context->arena, "SELECT * FROM %s", sql);
    }
    if (!sql)
        return tl_fail_memory(error);
    return tl_at(self->place,
                 tl_db_cursor_open(&self->cursor, &self->statement, sql, values, error), error);
}

static int declare(tl_db_reader *self, tl_schema declared, tl_error *error)
{
    tl_schema found = tl_db_reader_columns(self);
    const tl_schema_index *by_name = tl_schema_index_new(&found, self->db->context->arena);
    if (!by_name)
        return tl_fail_memory(error);
    for (size_t i = 0; i < declared.width; i++) {
        int index = tl_schema_index_find(by_name, declared.fields[i].name, error);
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

    /* A query that will be asked is first run with NULLs, for its columns. */
    tl_node nulls = {.items = tl_arena_array(context->arena, request->key_count, sizeof nulls),
                     .count = request->key_count};
    if (result == 0 && !nulls.items)
        result = tl_fail_memory(error);
    values = nulls.count ? &nulls : values;
    if (result < 0 ||
        (result = tl_db_open(context, request->connection,
                             nulls.count ? TL_DB_LOADING : TL_DB_READING, &self->db, error)) != 0)
        return result;
    self->statement.db = self->db;
    self->place = (is_given(request->table) ? request->table : request->query)->node->place;
    if ((result = run(self, request, values, error)) == 0)
        result = declare(self, request->declared, error);
    if (result == 0 && nulls.count)
        result = tl_at(self->place, tl_db_statement_finish(&self->statement, error), error);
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

int tl_db_reader_feed(tl_db_reader *self, tl_step *step,
                      int (*take)(tl_step *, const tl_batch *, tl_error *), tl_error *error)
{
    for (;;) {
        tl_batch batch;
        int result = tl_db_cursor_next(&self->cursor, BATCH_ROWS, &batch, error);
        if (result < 0)
            return tl_at(self->place, result, error);
        if (batch.rows == 0)
            break;
        if ((result = tl_context_check_canceled(step->context, error)) < 0 ||
            (result = take(step, &batch, error)) < 0)
            return result;
    }
    /* It then holds no lock when a load commits. */
    return tl_at(self->place, tl_db_statement_finish(&self->statement, error), error);
}

int tl_db_reader_look_up(tl_db_reader *self, const tl_column *values, size_t row, tl_batch *first,
                         tl_error *error)
{
    int result = tl_db_statement_set_row(&self->statement, values, row, error);
    if (result < 0 || (result = tl_db_cursor_reopen(&self->cursor, error)) < 0 ||
        (result = tl_db_cursor_next(&self->cursor, 1, first, error)) < 0)
        return result;
    /* SQL Server takes no other statement on the connection while this one has results. */
    return tl_db_statement_finish(&self->statement, error);
}

void tl_db_reader_close(tl_db_reader *self)
{
    if (!self)
        return;
    tl_db_statement_free(&self->statement);
    tl_db_cursor_free(&self->cursor);
    tl_db_close(self->db);
}
