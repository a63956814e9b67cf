#include "agent/runtime/database/statement.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/thread.h"
#include "proto/value/calendar.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

enum { SHORT_MAX = 4000 }; /* the longest value that SQL Server takes in a type that is not LONG */
enum { OUTPUT_MAX = 1 << 16 };
enum { DATE_SIZE = 10, TIMESTAMP_SIZE = 27, TIMESTAMP_SCALE = 7 }; /* as SQL Server has them */

/* The driver keeps the addresses, so it is told again only when the buffer has moved or grown. */
typedef struct tl_db_marker {
    tl_buffer value;
    SQLLEN size;
    const char *bound;
    size_t bound_capacity;
    SQLSMALLINT form;
} marker;

static int make_markers(tl_db_statement *self, size_t count, tl_error *error)
{
    self->markers = calloc(count + 1, sizeof *self->markers);
    self->marker_count = self->markers ? count : 0;
    return self->markers ? 0 : tl_fail_memory(error);
}

int tl_db_statement_prepare(tl_db_statement *self, const char *sql, size_t marker_count,
                            tl_error *error)
{
    int result = self->handle ? 0 : tl_db_statement_open(self->db, &self->handle, error);
    if (result < 0 || (result = make_markers(self, marker_count, error)) < 0)
        return result;
    result = tl_db_check(self->db, self->handle, SQLPrepare(self->handle, (SQLCHAR *)sql, SQL_NTS),
                         error);
    SQLSMALLINT wanted = 0;
    if (result == 0 && SQL_SUCCEEDED(SQLNumParams(self->handle, &wanted)) &&
        (size_t)wanted != marker_count)
        return tl_fail(error, -EINVAL, "the SQL has %d `?`, but 'parameters' has %zu", wanted,
                       marker_count);
    return result;
}

/* Text is exact for every type, and each database reads it as the type that it needs. But SQLite
 * would keep a number as the text that it came in, and SQL Server would read a date in the order of
 * the login's language. */
static SQLSMALLINT form_of(const tl_db *db, tl_type type)
{
    if (type == TL_BYTES)
        return SQL_C_BINARY;
    if (db->dialect == TL_DB_POSTGRESQL)
        return SQL_C_CHAR;
    if (db->dialect == TL_DB_SQL_SERVER && (type == TL_DATE || type == TL_TIMESTAMP))
        return type == TL_DATE ? SQL_C_TYPE_DATE : SQL_C_TYPE_TIMESTAMP;
    return type == TL_INT || type == TL_BOOL ? SQL_C_SBIGINT
           : type == TL_DOUBLE               ? SQL_C_DOUBLE
                                             : SQL_C_CHAR;
}

static int bind_marker(tl_db_statement *self, size_t index, SQLSMALLINT form, tl_error *error)
{
    marker *each = &self->markers[index];
    each->form = form;
    each->bound = each->value.data;
    each->bound_capacity = each->value.capacity;
    bool is_long = each->bound_capacity > SHORT_MAX;
    bool is_date = form == SQL_C_TYPE_DATE, is_timestamp = form == SQL_C_TYPE_TIMESTAMP;
    int type = form == SQL_C_SBIGINT                   ? SQL_BIGINT
               : form == SQL_C_DOUBLE                  ? SQL_DOUBLE
               : is_date                               ? SQL_TYPE_DATE
               : is_timestamp                          ? SQL_TYPE_TIMESTAMP
               : form == SQL_C_BINARY                  ? is_long ? SQL_LONGVARBINARY : SQL_VARBINARY
               : self->db->dialect != TL_DB_SQL_SERVER ? SQL_VARCHAR
               : is_long                               ? SQL_WLONGVARCHAR
                                                       : SQL_WVARCHAR;
    SQLULEN size = is_date ? DATE_SIZE : is_timestamp ? TIMESTAMP_SIZE : each->bound_capacity;
    SQLRETURN code =
        SQLBindParameter(self->handle, (SQLUSMALLINT)(index + 1), SQL_PARAM_INPUT, form,
                         (SQLSMALLINT)type, size, is_timestamp ? TIMESTAMP_SCALE : 0,
                         each->value.data, (SQLLEN)each->bound_capacity, &each->size);
    return tl_db_check(self->db, self->handle, code, error);
}

/* ODBC's structure for a date is the start of this one. */
static SQL_TIMESTAMP_STRUCT timestamp_of(tl_moment moment)
{
    enum { TICK = 100 }; /* nanoseconds */
    const int64_t day = TL_DAY_SECONDS * TL_SECOND;
    tl_int128 days = tl_floor_divide(moment.nanoseconds, day);
    int64_t clock = (int64_t)(moment.nanoseconds - days * day), seconds = clock / TL_SECOND;
    tl_date date = tl_date_of_days((int64_t)days);
    return (SQL_TIMESTAMP_STRUCT){
        .year = (SQLSMALLINT)date.year,
        .month = (SQLUSMALLINT)date.month,
        .day = (SQLUSMALLINT)date.day,
        .hour = (SQLUSMALLINT)(seconds / 3600),
        .minute = (SQLUSMALLINT)(seconds / 60 % 60),
        .second = (SQLUSMALLINT)(seconds % 60),
        .fraction = (SQLUINTEGER)(clock % TL_SECOND / TICK * TICK),
    };
}

static void encode(SQLSMALLINT form, tl_type type, int scale, const tl_value *value, tl_buffer *out)
{
    if (tl_type_is_variable(type)) {
        tl_buffer_add(out, value->text.data, value->text.size);
    } else if (type == TL_BOOL && form == SQL_C_CHAR) {
        tl_buffer_add_text(out, value->boolean ? "1" : "0");
    } else if (form == SQL_C_TYPE_DATE || form == SQL_C_TYPE_TIMESTAMP) {
        SQL_TIMESTAMP_STRUCT timestamp = timestamp_of(tl_moment_of(type, scale, value));
        tl_buffer_add(out, &timestamp, sizeof timestamp);
    } else if (form != SQL_C_CHAR) {
        tl_buffer_add(out, type == TL_BOOL ? &(int64_t){value->boolean} : &value->integer,
                      sizeof(int64_t));
    } else {
        tl_value_print(type, scale, value, out);
        char *joint = type >= TL_TIMESTAMP && out->size ? memchr(out->data, 'T', out->size) : NULL;
        if (joint)
            *joint = ' ';
    }
}

int tl_db_statement_set(tl_db_statement *self, size_t index, tl_type type, int scale,
                        const tl_value *value, tl_error *error)
{
    marker *each = &self->markers[index];
    SQLSMALLINT form = form_of(self->db, type);
    if (!value->null && type == TL_TEXT && value->text.size &&
        memchr(value->text.data, 0, value->text.size))
        return tl_fail(error, -EDOM, "a driver would cut the text at the NUL in it");
    if (!value->null && self->db->dialect == TL_DB_SQLITE &&
        (type == TL_DOUBLE ? isnan(value->real) : type == TL_FLOAT && isnan(value->single)))
        return tl_fail(error, -EDOM, "SQLite has no NaN; make it NULL or text first");
    if (each->value.capacity > SHORT_MAX)
        tl_buffer_free(&each->value);
    each->value.size = 0;
    if (!value->null)
        encode(form, type, scale, value, &each->value);
    each->size = value->null ? SQL_NULL_DATA : (SQLLEN)each->value.size;
    tl_buffer_add_byte(&each->value, '\0');
    if (each->value.failed)
        return tl_fail_memory(error);
    /* SQLite's driver reads the size of bytes only when they are bound. */
    if (form != SQL_C_BINARY && form == each->form && each->bound == each->value.data &&
        each->bound_capacity == each->value.capacity)
        return 0;
    return bind_marker(self, index, form, error);
}

int tl_db_statement_execute(tl_db_statement *self, tl_error *error)
{
    return tl_db_check(self->db, self->handle, SQLExecute(self->handle), error);
}

int tl_db_statement_finish(tl_db_statement *self, tl_error *error)
{
    SQLRETURN code;
    do
        code = SQLMoreResults(self->handle);
    while (SQL_SUCCEEDED(code));
    int result = tl_db_check(self->db, self->handle, code, error);
    SQLFreeStmt(self->handle, SQL_CLOSE);
    return result;
}

int tl_db_statement_load(tl_db_statement *self, tl_error *error)
{
    int result = tl_db_statement_execute(self, error) ?: tl_db_statement_finish(self, error);
    if (result < 0)
        SQLFreeStmt(self->handle, SQL_CLOSE);
    if (result != -EDOM || tl_db_is_in_transaction(self->db))
        return result;
    tl_error_prefix(error, "the transaction did not survive, so no row is kept");
    return -ECONNABORTED;
}

static int find_marker(const tl_db_statement *self, const tl_node *entry, tl_error *error)
{
    tl_value position = {.integer = -1};
    if (entry->shape != TL_NODE_TEXT || tl_node_read(entry, TL_UINT, &position, NULL) < 0 ||
        position.unsigned_integer >= self->marker_count)
        return tl_fail(error, -EINVAL,
                       "'%s' takes the position of one of the %zu 'parameters', from 0",
                       entry->name, self->marker_count);
    return (int)position.integer;
}

static int bind_outputs(tl_db_statement *self, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && self->outputs && i < self->outputs->count; i++) {
        int index = find_marker(self, &self->outputs->items[i], error);
        if (index < 0)
            return index;
        marker *each = &self->markers[index];
        tl_buffer_clear(&each->value);
        each->size = SQL_NULL_DATA;
        if (!tl_buffer_room(&each->value, OUTPUT_MAX))
            return tl_fail_memory(error);
        SQLRETURN code = SQLBindParameter(self->handle, (SQLUSMALLINT)(index + 1), SQL_PARAM_OUTPUT,
                                          SQL_C_CHAR, SQL_VARCHAR, 2 * (SQLULEN)SHORT_MAX, 0,
                                          each->value.data, OUTPUT_MAX, &each->size);
        result = tl_db_check(self->db, self->handle, code, error);
    }
    return result;
}

int tl_db_statement_output(const tl_db_statement *self, const tl_node *entry, tl_datum *datum,
                           tl_error *error)
{
    int index = find_marker(self, entry, error);
    if (index < 0)
        return index;
    const marker *each = &self->markers[index];
    if (each->size >= OUTPUT_MAX || each->size == SQL_NO_TOTAL)
        return tl_fail(error, -EDOM, "the output for '%s' is over %d bytes; select it instead",
                       entry->name, OUTPUT_MAX);
    *datum =
        (tl_datum){.value = {.text = {each->value.data, each->size < 0 ? 0 : (size_t)each->size},
                             .null = each->size == SQL_NULL_DATA}};
    tl_moment moment;
    if (self->db->dialect == TL_DB_POSTGRESQL && tl_moment_parse(datum->value.text, &moment) == 0)
        tl_context_announce(self->db->context,
                            &(tapline_event){TAPLINE_WARNING,
                                             "the driver drops any offset, era or infinity of an "
                                             "output parameter; select the value instead"});
    return 0;
}

static int set_values(tl_db_statement *self, const tl_node *values, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < values->count; i++) {
        tl_datum datum;
        result = tl_scope_evaluate(&self->db->context->scope, &values->items[i], &datum, error)
                     ?: tl_db_statement_set(self, i, datum.field.type, datum.field.scale,
                                            &datum.value, error);
    }
    return result;
}

typedef struct {
    const tl_db_statement *statement;
    sem_t done;
} watch;

static void *pass_on_cancel(void *argument)
{
    watch *self = argument;
    for (;;) {
        int64_t until = tl_read_clock(CLOCK_MONOTONIC) + 100 * TL_MILLISECOND;
        if (sem_clockwait(&self->done, CLOCK_MONOTONIC,
                          &(struct timespec){until / TL_SECOND, until % TL_SECOND}) == 0)
            return NULL;
        if (tl_context_check_canceled(self->statement->db->context, NULL) < 0)
            SQLCancel(self->statement->handle);
    }
}

/* `sql` is NULL if it is prepared. SQLite looks for a cancel by itself. */
static int execute_watched(tl_db_statement *self, const char *sql, tl_error *error)
{
    watch watcher = {self};
    pthread_t thread;
    sem_init(&watcher.done, 0, 0);
    bool watched = self->db->dialect != TL_DB_SQLITE &&
                   tl_thread_start(&thread, pass_on_cancel, &watcher) == 0;
    SQLRETURN code =
        sql ? SQLExecDirect(self->handle, (SQLCHAR *)sql, SQL_NTS) : SQLExecute(self->handle);
    sem_post(&watcher.done);
    if (watched)
        pthread_join(thread, NULL);
    sem_destroy(&watcher.done);
    return tl_db_check(self->db, self->handle, code, error);
}

int tl_db_statement_run(tl_db_statement *self, const char *sql, const tl_node *values,
                        tl_error *error)
{
    int result = tl_db_statement_open(self->db, &self->handle, error);
    if (result < 0)
        return result;
    if (self->db->timeout > 0)
        SQLSetStmtAttr(self->handle, SQL_ATTR_QUERY_TIMEOUT,
                       tl_odbc_number((SQLULEN)self->db->timeout), 0);
    if (!values || values->count == 0)
        return execute_watched(self, sql, error);
    if ((result = tl_db_statement_prepare(self, sql, values->count, error)) < 0 ||
        (result = set_values(self, values, error)) < 0 || (result = bind_outputs(self, error)) < 0)
        return result;
    return execute_watched(self, NULL, error);
}

int tl_db_check_values(const tl_context *context, const tl_node *values, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result >= 0 && values && i < values->count; i++)
        result = tl_scope_evaluate(&context->scope, &values->items[i], &(tl_datum){0}, error);
    return result < 0 ? result : 0;
}

void tl_db_statement_free(tl_db_statement *self)
{
    tl_db_statement_close(self->handle);
    for (size_t i = 0; i < self->marker_count; i++)
        tl_buffer_free(&self->markers[i].value);
    free(self->markers);
    *self = (tl_db_statement){self->db};
}

int tl_db_statement_set_row(tl_db_statement *self, const tl_column *columns, size_t row,
                            tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->marker_count; i++) {
        tl_value value = tl_column_value(&columns[i], row);
        result = tl_db_statement_set(self, i, columns[i].type, columns[i].scale, &value, error);
    }
    return result;
}
