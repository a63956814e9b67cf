#include "collector/sql/connection.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "collector/sql/advice.h"
#include "collector/sql/guard.h"
#include "collector/sql/order.h"
#include "collector/sql/profiles.h"
#include "collector/sql/sums.h"
#include "collector/sql/table_name.h"
#include "collector/sql/token.h"
#include "proto/base/arena.h"
#include "proto/base/clock.h"

enum {
    STEPS_BETWEEN_CHECKS = 20000,
    VALUE_BYTES_MAX = 256 << 20,
    LOG_GROWTH_LIMIT = 1 << 30,
    COMPILING_MEMORY = 128 << 20,
    COMPILING_MEMORY_PER_BYTE = 256,
};

struct tl_sql {
    tl_store *store;
    sqlite3 *connection;
    tl_sql_options options;
    tl_sql_tables tables;
    tl_sql_guard guard;

    /* Of the statement that is running. */
    int64_t deadline, log_size_limit;
    int stop; /* why it was stopped */
    tl_error reason;
};

static int64_t log_size(const tl_sql *self)
{
    struct stat status;
    tl_file_name file = tl_home_file(tl_store_home(self->store), "store.db-wal");
    return stat(file.text, &status) == 0 ? status.st_size : 0;
}

bool tl_sql_is_reading_store(const tl_sql *self)
{
    return sqlite3_txn_state(self->connection, "main") > SQLITE_TXN_NONE;
}

static int check_progress(void *context)
{
    tl_sql *self = context;
    if (self->deadline && tl_clock() > self->deadline)
        self->stop =
            tl_fail(&self->reason, -ETIMEDOUT, "the query was stopped at its limit of %g s",
                    (double)self->options.time_limit / TL_SECOND);
    else if (self->options.is_interrupted && self->options.is_interrupted(self->options.context))
        self->stop = tl_fail(&self->reason, -EINTR, "the query was interrupted");
    else if (self->log_size_limit && tl_sql_is_reading_store(self) &&
             log_size(self) > self->log_size_limit)
        self->stop = tl_fail(&self->reason, -ETIMEDOUT,
                             "the query was stopped, as the store's log cannot be reused while it "
                             "runs and has grown by %lld MiB; narrow it, or run it on a backup",
                             (long long)(self->options.log_growth_limit >> 20));
    return self->stop != 0;
}

static void restrict_connection(tl_sql *self)
{
    sqlite3 *connection = self->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    /* Otherwise a misspelt "column" is taken for a string. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, TL_SQL_QUERY_MAX);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX);
    sqlite3_set_authorizer(connection, tl_sql_guard_authorize, &self->guard);
    sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, check_progress, self);
}

static int add_tables(tl_sql *self, tl_error *error)
{
    self->tables = (tl_sql_tables){.should_stop = check_progress,
                                   .context = self,
                                   .only_query = self->options.only_query,
                                   .overrides = self->options.overrides};
    int result = tl_store_open_reader(tl_store_home(self->store), &self->tables.store, error);
    if (result == 0 && (sqlite3_create_module(self->connection, TL_SQL_MODULE, &tl_sql_module,
                                              &self->tables) != SQLITE_OK ||
                        tl_sql_add_orders(self->connection) != SQLITE_OK ||
                        tl_sql_add_profiles(self->connection, self->tables.store) != SQLITE_OK ||
                        tl_sql_add_sums(self->connection) != SQLITE_OK))
        result = tl_fail_memory(error);
    return result;
}

int tl_sql_open(const tl_home *home, const tl_sql_options *options, tl_sql **sql, tl_error *error)
{
    tl_sql *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->options = *options;
    if (!options->log_growth_limit)
        self->options.log_growth_limit = LOG_GROWTH_LIMIT;
    self->guard.temporary_tables = options->temporary_tables;
    int result = tl_store_open_reader(home, &self->store, error);
    if (result == 0) {
        self->connection = tl_store_connection(self->store);
        tl_store_show_catalog(self->store);
        result = add_tables(self, error);
    }
    if (result < 0) {
        tl_sql_close(self);
        return result;
    }
    restrict_connection(self);
    *sql = self;
    return 0;
}

void tl_sql_close(tl_sql *self)
{
    if (!self)
        return;
    tl_store_close(self->store);
    tl_store_close(self->tables.store);
    free(self);
}

sqlite3 *tl_sql_connection(const tl_sql *self)
{
    return self->connection;
}

int tl_sql_notes(const tl_sql *self, tl_buffer *notes, tl_error *error)
{
    return tl_sql_add_notes(&self->tables, notes, error);
}

static int explain(tl_sql *self, tl_error *error)
{
    if (self->stop)
        return tl_fail(error, self->stop, "%s", self->reason.text);
    if (self->guard.refused)
        return tl_sql_guard_fail(error);
    if (sqlite3_errcode(self->connection) == SQLITE_NOMEM)
        return tl_fail_memory(error);
    return tl_fail(error, -EINVAL, "%s", sqlite3_errmsg(self->connection));
}

static int check_statement(tl_sql *self, sqlite3_stmt *statement, const char *text,
                           const char *rest, tl_error *error)
{
    if (!statement)
        return tl_fail(error, -EINVAL, "the query is empty");
    if (!tl_sql_guard_admits(&self->guard, statement))
        return tl_sql_guard_fail(error);
    tl_sql_token next = tl_sql_next_token(rest);
    while (next.kind == TL_SQL_SYMBOL && *next.text.data == ';')
        next = tl_sql_token_after(next);
    if (next.kind == TL_SQL_END)
        return 0;
    tl_error_set(error, "only one statement can be run at a time, and a second begins here");
    tl_sql_show_place(text, (size_t)(next.text.data - text), error);
    return -EINVAL;
}

/* The name in SQLite's message that there is no such thing, or NULL for any other message. */
static const char *missing(const char *message, const char *start)
{
    return strncmp(message, start, strlen(start)) == 0 ? message + strlen(start) : NULL;
}

static int create_table(tl_sql *self, const char *name, tl_error *error)
{
    char *text = sqlite3_mprintf("CREATE VIRTUAL TABLE temp.\"%w\" USING " TL_SQL_MODULE, name);
    if (!text)
        return tl_fail_memory(error);
    self->guard.trusted = true;
    int status = sqlite3_exec(self->connection, text, NULL, NULL, NULL);
    self->guard.trusted = false;
    sqlite3_free(text);
    return status == SQLITE_OK ? 0 : explain(self, error);
}

/* After a failure to compile. Returns 0 if it was for want of a table that there now is. */
static int remedy(tl_sql *self, const char *text, tl_error *error)
{
    tl_error cause;
    int offset = sqlite3_error_offset(self->connection), result = explain(self, &cause);
    const char *table = missing(cause.text, "no such table: ");
    const char *column = missing(cause.text, "no such column: ");
    tl_error_set(error, "%s", cause.text);
    if (table && tl_table_name_is_tapped(table))
        result = create_table(self, table, error);
    else if (table)
        tl_sql_suggest_table(&self->tables, self->connection, table, error);
    else if (column)
        tl_sql_suggest_column(&self->tables, column, error);
    else if (strcmp(cause.text, "near \"/\": syntax error") == 0)
        tl_error_append(error, "; the name of a table needs its quotes: \"PACKAGE/PATH\"");
    if (offset < 0 && (table || column))
        offset = tl_sql_find_name(text, table ? table : column);
    else if (strcmp(cause.text, "incomplete input") == 0)
        offset = (int)strlen(text);
    if (result < 0 && offset >= 0)
        tl_sql_show_place(text, (size_t)offset, error);
    return result;
}

static int compile(tl_sql *self, const char *text, sqlite3_stmt **statement, tl_error *error)
{
    sqlite3_stmt *prepared = NULL;
    const char *rest = NULL;
    self->stop = 0;
    self->guard.refused = false;
    while (sqlite3_prepare_v2(self->connection, text, -1, &prepared, &rest) != SQLITE_OK) {
        int result = remedy(self, text, error);
        if (result < 0)
            return result;
    }
    int result = check_statement(self, prepared, text, rest, error);
    if (result < 0)
        sqlite3_finalize(prepared);
    else
        *statement = prepared;
    return result;
}

/* SQLite writes out a common table at each use, so thirty short lines can ask for terabytes. Its
 * limit is the whole process's, and one that has threads has set its own. */
int tl_sql_prepare(tl_sql *self, const char *text, sqlite3_stmt **statement, tl_error *error)
{
    if (sqlite3_hard_heap_limit64(-1))
        return compile(self, text, statement, error);
    int64_t allowed = COMPILING_MEMORY + COMPILING_MEMORY_PER_BYTE * (int64_t)strlen(text);
    sqlite3_hard_heap_limit64(sqlite3_memory_used() + allowed);
    int result = compile(self, text, statement, error);
    sqlite3_hard_heap_limit64(0);
    if (result != -ENOMEM)
        return result;
    return tl_fail(error, -EINVAL,
                   "compiling the query takes over %lld MiB; use its common tables and subqueries "
                   "fewer times over",
                   (long long)(allowed >> 20));
}

/* The tapped column that a result column is, even through subqueries; or NULL. */
static const tl_tapped_column *origin_of(const tl_sql *self, sqlite3_stmt *statement, int index)
{
    const char *table_name = sqlite3_column_table_name(statement, index);
    const char *name = sqlite3_column_origin_name(statement, index);
    for (tl_tapped *table = NULL; name && (table = tl_sql_tables_next(&self->tables, table));)
        for (size_t i = 0; i < table->width && sqlite3_stricmp(table->name, table_name) == 0; i++)
            if (strcmp(table->columns[i].sql_name, name) == 0)
                return &table->columns[i];
    return NULL;
}

typedef struct {
    const char **names;
    const tl_tapped_column **origins;
    tl_sql_value *row;
    int *places;
} result_columns;

static int pour(tl_sql *self, sqlite3_stmt *statement, const result_columns *columns,
                tl_sql_sink *sink, tl_error *error)
{
    int width = sqlite3_column_count(statement), result = 0, status = sqlite3_step(statement);
    if (sink && width && (status == SQLITE_ROW || status == SQLITE_DONE)) {
        sink->places = columns->places;
        result = sink->begin(sink, columns->names, (size_t)width, error);
    }
    while (result == 0 && status == SQLITE_ROW) {
        for (int i = 0; i < width; i++) {
            columns->row[i] = tl_sql_value_of(sqlite3_column_value(statement, i));
            columns->places[i] = columns->origins[i] ? columns->origins[i]->places : 0;
        }
        result = sink ? sink->add(sink, columns->row, error) : 0;
        if (result == 0)
            status = sqlite3_step(statement);
    }
    if (sink)
        sink->places = NULL;
    return result == 0 && status != SQLITE_DONE ? explain(self, error) : result;
}

static bool describe(const tl_sql *self, sqlite3_stmt *statement, tl_arena *arena,
                     result_columns *out)
{
    size_t width = (size_t)sqlite3_column_count(statement);
    *out = (result_columns){tl_arena_array(arena, width + 1, sizeof *out->names),
                            tl_arena_array(arena, width + 1, sizeof(void *)),
                            tl_arena_array(arena, width + 1, sizeof *out->row),
                            tl_arena_array(arena, width + 1, sizeof *out->places)};
    if (!out->names || !out->origins || !out->row || !out->places)
        return false;
    for (size_t i = 0; i < width; i++) {
        /* A copy, as SQLite's own goes if it compiles the statement again. */
        if (!(out->names[i] = tl_arena_text(arena, sqlite3_column_name(statement, (int)i))))
            return false;
        out->origins[i] = origin_of(self, statement, (int)i);
    }
    return true;
}

int tl_sql_run(tl_sql *self, sqlite3_stmt *statement, tl_sql_sink *sink, tl_error *error)
{
    tl_arena arena = {0};
    result_columns columns;
    int result = describe(self, statement, &arena, &columns) ? 0 : tl_fail_memory(error);
    self->stop = 0;
    self->guard.refused = false;
    self->deadline = self->options.time_limit ? tl_clock() + self->options.time_limit : 0;
    self->log_size_limit = log_size(self) + self->options.log_growth_limit;
    if (result == 0)
        result = pour(self, statement, &columns, sink, error);
    self->deadline = self->log_size_limit = 0;
    sqlite3_reset(statement);
    tl_arena_free(&arena);
    return result;
}

int tl_sql_query(tl_sql *self, const char *text, tl_sql_sink *sink, tl_error *error)
{
    sqlite3_stmt *statement = NULL;
    int result = tl_sql_prepare(self, text, &statement, error);
    if (result == 0 && sqlite3_bind_parameter_count(statement) > 0) /* it would be NULL, silently */
        result = tl_fail(error, -EINVAL, "nothing gives %s a value; write one in its place",
                         sqlite3_bind_parameter_name(statement, 1) ?: "the ?");
    if (result == 0)
        result = tl_sql_tables_check(&self->tables, &self->tables.overrides, error);
    if (result == 0)
        result = tl_sql_run(self, statement, sink, error);
    sqlite3_finalize(statement);
    return result;
}
