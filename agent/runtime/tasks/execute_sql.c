/* The execute SQL task: runs statements, and may keep the values of a row in variables. */
#include "agent/runtime/database/cursor.h"
#include "agent/runtime/database/sql_text.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/csv/decoder.h"
#include "proto/value/digits.h"

enum { CONNECTION, SQL, PATH, PARAMETERS, RESULTS, ROWS, OUTPUTS, TIMEOUT };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [SQL] = {"sql"},
    [PATH] = {"file", TL_KEY_FILE},
    [PARAMETERS] = {"parameters", TL_KEY_VALUES},
    [RESULTS] = {"results", TL_KEY_COLUMNS},
    [ROWS] = {"rows"},
    [OUTPUTS] = {"outputs", TL_KEY_COLUMNS},
    [TIMEOUT] = {"timeout", TL_KEY_INT},
    {0},
};

/* SQL Server's tools save a script as UTF-16 as often as not. */
static int read_script(const char *path, tl_buffer *text, tl_error *error)
{
    tl_buffer bytes = {0};
    tl_csv_decoder decoder = {0};
    int result = tl_package_read(path, &bytes, error);
    if (result == 0 && (tl_csv_decode(&decoder, tl_buffer_span(&bytes), text, NULL) < 0 ||
                        tl_csv_decode(&decoder, tl_span_of(""), text, NULL) < 0 ||
                        strlen(tl_buffer_text(text)) != text->size ||
                        tl_csv_find_foreign_byte(tl_buffer_span(text), &(bool){false})))
        result = tl_fail(error, -EINVAL, "%s is not UTF-8; save it as that", path);
    tl_csv_decoder_free(&decoder);
    tl_buffer_free(&bytes);
    return result;
}

static int read_sql(const tl_context *context, char **sql, tl_error *error)
{
    const char *path = context->settings[SQL].text ? NULL : context->settings[PATH].text;
    tl_buffer text = {0};
    tl_buffer_add_text(&text, context->settings[SQL].text ?: "");
    int result = path ? read_script(path, &text, error) : 0;
    *sql = tl_arena_keep(context->arena, &text);
    return tl_at(context->task->element.place, *sql ? result : tl_fail_memory(error), error);
}

/* SQLite's driver takes one statement at a time, so there each is a batch. */
static int list_batches(const tl_db *db, char *script, tl_buffer *batches, tl_error *error)
{
    bool split = db->dialect == TL_DB_SQLITE;
    for (char *sql; (sql = tl_db_take_batch(&script));) {
        if (!(sql = tl_db_translate(db, sql)))
            return tl_fail_memory(error);
        for (char *each; (each = split ? tl_sqlite_take_statement(&sql) : strsep(&sql, ""));)
            if (tl_db_first_token(each).kind)
                tl_buffer_add(batches, (const void *)&each, sizeof each);
    }
    return batches->failed ? tl_fail_memory(error) : 0;
}

/* So that a sum of SQLite's doubles fits a variable of fewer places. */
static void read_as_decimals(const tl_context *context, tl_db_columns *columns)
{
    const tl_node *results = context->settings[RESULTS].node;
    for (const tl_node *item = results->items; item < results->items + results->count; item++) {
        int index = tl_entry_find_column(item, tl_db_schema(columns), NULL);
        tl_slot *slot;
        if (index >= 0 && tl_scope_find_variable(&context->scope, item->name, &slot, NULL) == 0 &&
            slot->variable.field.type == TL_DECIMAL) {
            columns->fields[index].type = TL_DECIMAL;
            columns->fields[index].scale = slot->variable.field.scale;
        }
    }
}

static int keep_first_row(tl_context *context, tl_db_cursor *cursor, tl_error *error)
{
    tl_batch row;
    read_as_decimals(context, &cursor->columns);
    int result = tl_db_cursor_next(cursor, 1, &row, error);
    if (result < 0)
        return result;
    if (row.rows == 0)
        return tl_fail(error, -ENODATA, "the SQL gave no row, and 'results' needs one");
    return tl_context_assign_row(context, context->settings[RESULTS].node,
                                 tl_db_schema(&cursor->columns), &row, 0, error);
}

static int keep_all_rows(tl_context *context, tl_db_cursor *cursor, tl_error *error)
{
    enum { BATCH_ROWS = 1024 };
    tl_recordset *rows = NULL;
    tl_batch batch;
    int result = tl_recordset_new(tl_db_schema(&cursor->columns), &rows, error);
    while (result == 0 && (result = tl_db_cursor_next(cursor, BATCH_ROWS, &batch, error)) == 0 &&
           batch.rows)
        result = tl_context_check_canceled(context, error) ?: tl_recordset_add(rows, &batch, error);
    if (result == 0)
        result = tl_context_assign_rows(context, context->settings[ROWS].text, rows, error);
    tl_recordset_release(rows);
    return result;
}

/* A driver gives them only after the last result. In a check there is no statement. */
static int keep_outputs(tl_context *context, const tl_db_statement *statement, tl_error *error)
{
    const tl_node *outputs = context->task->element.settings[OUTPUTS];
    int result = 0;
    for (size_t i = 0; result == 0 && outputs && i < outputs->count; i++) {
        tl_datum datum = {0};
        result =
            statement ? tl_db_statement_output(statement, &outputs->items[i], &datum, error) : 0;
        if (result == 0)
            result = tl_context_assign(context, outputs->items[i].name, &datum, error);
    }
    return result;
}

/* The results and the outputs are the last batch's. */
static int run_batch(tl_context *context, tl_db *db, const char *sql, const tl_node *values,
                     bool last, tl_error *error)
{
    const tl_setting *settings = context->settings;
    tl_db_statement statement = {db, .outputs = last ? settings[OUTPUTS].node : NULL};
    tl_db_cursor cursor = {0};
    db->timeout = settings[TIMEOUT].value.integer;
    db->began = tl_clock();
    bool first = settings[RESULTS].node && settings[RESULTS].node->count;
    int result = last && (first || settings[ROWS].text)
                     ? tl_db_cursor_open(&cursor, &statement, sql, values, error)
                           ?: (first ? keep_first_row : keep_all_rows)(context, &cursor, error)
                     : tl_db_statement_run(&statement, sql, values, error);
    if (result == 0)
        result = tl_db_statement_finish(&statement, error);
    if (result == 0 && last)
        result = keep_outputs(context, &statement, error);
    tl_db_statement_free(&statement);
    tl_db_cursor_free(&cursor);
    return result;
}

/* Each batch takes as many of the parameters as it has markers, and the last takes the rest. SQL
 * that the user has put in place of the task's may do without them. */
static int run_batches(tl_context *context, tl_db *db, const char *const *batches, size_t count,
                       tl_error *error)
{
    const tl_setting *settings = context->settings;
    bool replaced =
        tl_redirection_find(context->scope.arguments->sql, context->task->element.name, false);
    tl_node rest = settings[PARAMETERS].node ? *settings[PARAMETERS].node : (tl_node){0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        bool last = i + 1 == count;
        size_t markers = tl_db_count_markers(batches[i]);
        tl_node values = rest;
        if (markers < rest.count && (!last || (replaced && !markers)))
            values.count = markers;
        if (values.count)
            rest =
                (tl_node){.items = rest.items + values.count, .count = rest.count - values.count};
        result = tl_context_check_canceled(context, error)
                     ?: run_batch(context, db, batches[i], &values, last, error);
    }
    return result;
}

static int run(tl_context *context, tl_error *error)
{
    const tl_setting *settings = context->settings;
    char *script;
    tl_db *db = NULL;
    int result = read_sql(context, &script, error);
    if (result < 0 ||
        (result = tl_db_open(context, &settings[CONNECTION], TL_DB_STATEMENTS, &db, error)) < 0)
        return result;
    tl_buffer list = {0};
    bool blank = !tl_span_trimmed(tl_span_of(script)).size;
    bool wants_rows =
        settings[ROWS].text || (settings[RESULTS].node && settings[RESULTS].node->count);
    result = list_batches(db, script, &list, error);
    if (result == 0 && (blank || (wants_rows && !list.size)))
        result = tl_fail(error, -EINVAL, "the SQL is empty");
    if (result == 0)
        result = run_batches(context, db, (const char *const *)list.data,
                             list.size / sizeof(char *), error);
    tl_buffer_free(&list);
    tl_db_close(db);
    return tl_at(context->task->element.place, result, error);
}

static int plan_assignments(tl_context *context, tl_error *error)
{
    const tl_node *const *nodes = context->task->element.settings;
    const char *rows = context->settings[ROWS].text;
    if (nodes[ROWS] && nodes[RESULTS])
        return tl_fail(error, -EINVAL, "this task takes 'results' or 'rows', not both");
    return tl_context_assign_row(context, nodes[RESULTS], (tl_schema){0}, NULL, 0, error)
               ?: keep_outputs(context, NULL, error)
                      ?: (rows ? tl_context_assign_rows(context, rows, NULL, error) : 0);
}

static int check(tl_context *context, tl_error *error)
{
    const tl_element *task = &context->task->element;
    char *sql;
    int result = tl_db_check_values(context, task->settings[PARAMETERS], error);
    if (result < 0 || (result = tl_at(task->place, plan_assignments(context, error), error)) < 0)
        return result;
    if (!task->settings[SQL] == !task->settings[PATH])
        return tl_refuse(task->place, error, "this task needs either 'sql' or 'file'");
    if ((result = read_sql(context, &sql, error)) < 0)
        return result;
    return tl_db_open(context, &context->settings[CONNECTION], TL_DB_STATEMENTS, NULL, error);
}

const tl_task_kind tl_execute_sql_task = {"execute sql", TAPLINE_TASK, keys, check, run};
