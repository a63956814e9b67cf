/* Every value but bytes is fetched as text: it is what drivers have at hand, and their own
 * conversions round, wrap and cut without a word. */
#include "agent/runtime/database/cursor.h"

#include <inttypes.h>

#include "agent/runtime/database/table.h"
#include "proto/rows/quote.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

/* ---- Dates and times from PostgreSQL ----
 *
 * Its driver drops an offset and an era, and takes infinity for the year 9999, whatever C type they
 * are fetched as. So the server is asked for their text. */

static inline bool driver_changes(const tl_db *db, const tl_field *field)
{
    return db->dialect == TL_DB_POSTGRESQL && tl_type_is_temporal(field->type);
}

/* What is wrong with the SQL is left for its run to say. */
static bool describe(const tl_db *db, const char *sql, tl_db_columns *columns)
{
    SQLHSTMT statement = NULL;
    bool described = tl_db_statement_open(db, &statement, NULL) == 0 &&
                     SQL_SUCCEEDED(SQLPrepare(statement, (SQLCHAR *)sql, SQL_NTS)) &&
                     tl_db_describe(db, statement, sql, columns, NULL) == 0;
    if (statement) /* the driver frees a description only here */
        SQLFreeStmt(statement, SQL_CLOSE);
    tl_db_statement_close(statement);
    return described;
}

/* The columns are numbered, since their names need not differ. Only WITH can hold a statement that
 * changes rows, and a cursor takes no such WITH. Returns whether any column is cast. */
static bool wrap(const tl_db *db, const char *sql, tl_db_columns *columns, tl_buffer *out)
{
    tl_buffer names = {0}, values = {0};
    bool cast = false;
    for (size_t i = 0; i < columns->width; i++) {
        bool changes = driver_changes(db, &columns->fields[i]);
        tl_buffer_printf(&names, "%sc%zu", i ? ", " : "", i);
        tl_buffer_printf(&values, "%sc%zu%s", i ? ", " : "", i, changes ? "::text" : "");
        if (strcmp(columns->type_names[i], "timestamptz") == 0)
            columns->fields[i].type = TL_TIMESTAMPTZ;
        cast |= changes;
    }
    int size = (int)strlen(sql);
    while (size && strchr("; \t\r\n", sql[size - 1]))
        size--;
    if (db->use == TL_DB_STATEMENTS)
        tl_buffer_printf(out, "WITH tapline (%s) AS (%.*s\n) SELECT %s FROM tapline",
                         tl_buffer_text(&names), size, sql, tl_buffer_text(&values));
    else
        tl_buffer_printf(out, "SELECT %s FROM (%.*s\n) AS tapline (%s)", tl_buffer_text(&values),
                         size, sql, tl_buffer_text(&names));
    out->failed |= names.failed || values.failed;
    tl_buffer_free(&names);
    tl_buffer_free(&values);
    return cast;
}

/* If the SQL has such columns and can be a subquery, makes it one and gives its columns. Otherwise
 * it leaves both alone. It runs nothing. */
static int select_times_as_text(const tl_db *db, const char **sql, tl_db_columns *columns,
                                tl_error *error)
{
    tl_db_columns found;
    tl_buffer text = {0};
    if (db->dialect == TL_DB_POSTGRESQL && describe(db, *sql, &found) &&
        wrap(db, *sql, &found, &text) && describe(db, tl_buffer_text(&text), &(tl_db_columns){0})) {
        *sql = tl_arena_text(db->context->arena, tl_buffer_text(&text));
        *columns = found;
    }
    int result = text.failed || !*sql ? tl_fail_memory(error) : 0;
    tl_buffer_free(&text);
    return result;
}

/* ---- The cursor ---- */

enum {
    CELL_MIN = 64,
    CELL_MAX = 512, /* a longer value is fetched by itself */
    ARRAYS_MAX = 1 << 20,
    BATCH_BYTES = 8 << 20,
    PIECE = 1 << 16,
};

typedef struct tl_db_array {
    SQLSMALLINT form;
    size_t cell_size;
    char *cells;
    SQLLEN *sizes;
} array;

static int check(const tl_db_cursor *self, SQLRETURN code, tl_error *error)
{
    return tl_db_check(self->statement->db, self->statement->handle, code, error);
}

static void warn(const tl_db *db, const char *text)
{
    tl_context_announce(db->context, &(tapline_event){TAPLINE_WARNING, text});
}

/* For SQL that runs as it was written. A time without its offset would be another time. */
static int check_exactness(const tl_db_cursor *self, tl_error *error)
{
    const tl_db *db = self->statement->db;
    if (db->dialect == TL_DB_SQLITE && !db->engine)
        warn(db, "this SQLite driver has a SQLite of its own, and rounds doubles to 15 digits; "
                 "select quote(x) for all of them");
    for (size_t i = 0; i < self->columns.width; i++) {
        const tl_field *field = &self->columns.fields[i];
        if (!driver_changes(db, field) || field->type == TL_TIME)
            continue;
        bool zoned = strcmp(self->columns.type_names[i], "timestamptz") == 0;
        tl_error why;
        tl_error_set(&why,
                     "the driver drops %s of the column '%s', since the SQL is not one SELECT; "
                     "cast it to text",
                     zoned ? "the offset" : "any era or infinity", field->name);
        if (zoned)
            return tl_fail(error, -EINVAL, "%s", why.text);
        warn(db, why.text);
    }
    return 0;
}

static int find_columns(tl_db_cursor *self, const char *sql, tl_error *error)
{
    const tl_db_statement *statement = self->statement;
    for (;;) {
        int result = tl_db_describe(statement->db, statement->handle, sql, &self->columns, error);
        if (result < 0 || self->columns.width)
            return result;
        SQLRETURN code = SQLMoreResults(statement->handle);
        if (!SQL_SUCCEEDED(code))
            return check(self, code, error) ?: tl_fail(error, -EINVAL, "the SQL gives no columns");
    }
}

int tl_db_cursor_open(tl_db_cursor *self, tl_db_statement *statement, const char *sql,
                      const tl_node *values, tl_error *error)
{
    *self = (tl_db_cursor){statement};
    int result = select_times_as_text(statement->db, &sql, &self->columns, error);
    if (statement->db->engine)
        tl_sqlite_doubles_watch(&self->doubles, statement->db->engine, sql);
    if (result == 0)
        result = tl_db_statement_run(statement, sql, values, error);
    if (result == 0 && !self->columns.width && (result = find_columns(self, sql, error)) == 0)
        result = check_exactness(self, error);
    return result;
}

int tl_db_cursor_reopen(tl_db_cursor *self, tl_error *error)
{
    self->rows = 0;
    self->ended = false;
    tl_sqlite_doubles_restart(&self->doubles);
    return tl_db_statement_execute(self->statement, error);
}

/* Whether any column can overflow its cell is not known: SQLite, for one, keeps to no length. So
 * arrays need a driver that can go back to a row of one for the rest of a value. */
static int bind_arrays(tl_db_cursor *self, size_t most, tl_error *error)
{
    const tl_db *db = self->statement->db;
    SQLHSTMT handle = self->statement->handle;
    size_t width = self->columns.width, row_size = 0;
    if (!(self->arrays = tl_arena_array(db->context->arena, width, sizeof *self->arrays)))
        return tl_fail_memory(error);
    for (size_t i = 0; i < width; i++) {
        tl_type type = self->columns.fields[i].type;
        size_t size = tl_type_is_variable(type) ? self->columns.sizes[i] ?: CELL_MAX : 0;
        self->arrays[i] = (array){type == TL_BYTES ? SQL_C_BINARY : SQL_C_CHAR,
                                  size < CELL_MAX - CELL_MIN ? size + CELL_MIN : CELL_MAX};
        row_size += self->arrays[i].cell_size;
    }
    SQLUINTEGER abilities = 0;
    SQLGetInfo(db->handle, SQL_GETDATA_EXTENSIONS, &abilities, sizeof abilities, NULL);
    self->bound = abilities & SQL_GD_BOUND;
    self->array_rows = self->bound && (abilities & SQL_GD_BLOCK) ? most : 1;
    while (self->array_rows > 1 && self->array_rows * row_size > ARRAYS_MAX)
        self->array_rows /= 2;
    SQLSetStmtAttr(handle, SQL_ATTR_ROW_ARRAY_SIZE, tl_odbc_number(self->array_rows), 0);
    self->outcomes = tl_arena_array(db->context->arena, self->array_rows, sizeof *self->outcomes);
    if (!self->outcomes)
        return tl_fail_memory(error);
    SQLSetStmtAttr(handle, SQL_ATTR_ROW_STATUS_PTR, self->outcomes, 0);
    int result =
        check(self, SQLSetStmtAttr(handle, SQL_ATTR_ROWS_FETCHED_PTR, &self->fetched, 0), error);

    for (size_t i = 0; result == 0 && self->bound && i < width; i++) {
        array *each = &self->arrays[i];
        each->cells = tl_arena_array(db->context->arena, self->array_rows, each->cell_size);
        each->sizes = tl_arena_array(db->context->arena, self->array_rows, sizeof *each->sizes);
        if (!each->cells || !each->sizes)
            return tl_fail_memory(error);
        result = check(self,
                       SQLBindCol(handle, (SQLUSMALLINT)(i + 1), each->form, each->cells,
                                  (SQLLEN)each->cell_size, each->sizes),
                       error);
    }
    return result;
}

static int fetch_whole(tl_db_cursor *self, size_t row, size_t column, tl_value *cell,
                       tl_error *error)
{
    SQLHSTMT handle = self->statement->handle;
    SQLSMALLINT form = self->arrays[column].form;
    int result =
        self->array_rows == 1
            ? 0
            : check(self, SQLSetPos(handle, row + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE), error);
    tl_buffer *value = &self->long_value;
    SQLLEN left = 0;
    value->size = 0;
    for (size_t piece = PIECE; result == 0; piece = left > 0 ? (size_t)left : 2 * piece) {
        char *room = tl_buffer_room(value, piece + 1);
        if (!room)
            return tl_fail_memory(error);
        SQLRETURN code = SQLGetData(handle, (SQLUSMALLINT)(column + 1), form, room,
                                    (SQLLEN)piece + (form == SQL_C_CHAR), &left);
        if ((result = check(self, code, error)) < 0 || code == SQL_NO_DATA || left == SQL_NULL_DATA)
            break;
        bool last = left >= 0 && (size_t)left <= piece;
        value->size += last ? (size_t)left : piece;
        if (last)
            break;
    }
    *cell = (tl_value){.text = tl_buffer_span(value), .null = left == SQL_NULL_DATA};
    return result;
}

static int refuse_value(const tl_db_cursor *self, const tl_field *field, tl_span text,
                        tl_error *error)
{
    tl_error_set(error, "row %" PRIu64 ": column '%s' has ", self->rows + 1, field->name);
    tl_quote_cell(field->name, text, error);
    tl_error_append(error,
                    ", which its type %s cannot hold; cast it in a query, or give it another type "
                    "under 'columns'",
                    tl_type_name(field->type));
    return -EDOM;
}

/* `cell` has the double to 15 digits. That is kept where it is exact, and for a decimal that has no
 * room for more. */
static bool add_double(tl_column_builder *column, double real, tl_span cell)
{
    tl_value value = {.real = real}, rounded;
    char text[TL_VALUE_TEXT_MAX];
    if (column->type != TL_DOUBLE &&
        ((tl_value_parse(TL_DOUBLE, 0, cell, &rounded) == 0 && rounded.real == real) ||
         tl_value_parse(column->type, column->scale,
                        (tl_span){text, tl_value_format(TL_DOUBLE, 0, &value, text)}, &value) < 0))
        return false;
    tl_column_builder_add(column, &value);
    return true;
}

static int add_cell(tl_db_cursor *self, size_t row, size_t column, tl_error *error)
{
    const array *each = &self->arrays[column];
    SQLLEN size = self->bound ? each->sizes[row] : SQL_NO_TOTAL;
    tl_value cell = {.null = true};
    if (size >= 0 && (size_t)size < each->cell_size) {
        cell = (tl_value){.text = {each->cells + row * each->cell_size, (size_t)size}};
    } else if (size != SQL_NULL_DATA) {
        int result = fetch_whole(self, row, column, &cell, error);
        if (result < 0)
            return result;
    }
    const tl_field *field = &self->columns.fields[column];
    double real;
    bool kept =
        tl_sqlite_doubles_take(&self->doubles, self->rows * self->columns.width + column, &real);
    if (kept && __builtin_isnan(real))
        return tl_fail(error, -EDOM,
                       "row %" PRIu64
                       ": the driver cuts column '%s' at the NUL in it; select its hex()",
                       self->rows + 1, field->name);
    if (kept && field->type != TL_BYTES &&
        add_double(&self->builder.columns[column], real, cell.text))
        return 0;
    tl_value value = cell;
    if (!cell.null && !tl_type_is_variable(field->type) &&
        tl_value_parse(field->type, field->scale, cell.text, &value) < 0)
        return refuse_value(self, field, cell.text, error);
    tl_column_builder_add(&self->builder.columns[column], &value);
    return 0;
}

/* ODBC calls it a success with a remark if only some of an array's rows fail. */
static SQLRETURN fetch(const tl_db_cursor *self)
{
    SQLRETURN code = SQLFetch(self->statement->handle);
    for (size_t row = 0; code == SQL_SUCCESS_WITH_INFO && row < self->fetched; row++)
        if (self->outcomes[row] == SQL_ROW_ERROR)
            code = SQL_ERROR;
    return code;
}

int tl_db_cursor_next(tl_db_cursor *self, size_t most, tl_batch *batch, tl_error *error)
{
    tl_schema schema = tl_db_schema(&self->columns);
    if (tl_builder_reset(&self->builder, &schema) < 0)
        return tl_fail_memory(error);
    int result = self->arrays ? 0 : bind_arrays(self, most, error);
    for (size_t rows = 0; result == 0 && !self->ended && rows < most; rows += self->fetched) {
        if ((self->long_value.size || self->array_rows > 1) &&
            tl_builder_size(&self->builder) > BATCH_BYTES)
            break;
        SQLRETURN code = fetch(self);
        self->ended = code == SQL_NO_DATA;
        result = check(self, code, error);
        for (size_t row = 0; result == 0 && !self->ended && row < self->fetched; row++) {
            for (size_t column = 0; result == 0 && column < schema.width; column++)
                result = add_cell(self, row, column, error);
            self->rows++;
        }
    }
    if (result == 0 && (self->doubles.queue.failed || tl_builder_view(&self->builder, batch) < 0))
        return tl_fail_memory(error);
    return result;
}

void tl_db_cursor_free(tl_db_cursor *self)
{
    tl_sqlite_doubles_free(&self->doubles);
    tl_buffer_free(&self->long_value);
    tl_builder_free(&self->builder);
}
