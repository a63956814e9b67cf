#include "agent/runtime/database/connection.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/runtime/database/translation.h"
#include "agent/runtime/engine/connection_string.h"
#include "proto/base/clock.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"

/* ---- Failures ---- */

static bool blames_row(const tl_db *self, const char *state, SQLINTEGER native)
{
    if (self->dialect == TL_DB_SQLITE)
        return native == SQLITE_TOOBIG || native == SQLITE_CONSTRAINT || native == SQLITE_MISMATCH;
    /* Newer servers report text that is too long by a number for which FreeTDS has no state. */
    enum { SERVER_TRUNCATION = 2628 };
    if (self->dialect == TL_DB_SQL_SERVER && native == SERVER_TRUNCATION)
        return true;

    /* Bad data, a constraint, a view's check, and an exception that a trigger raised. */
    static const char *const classes[] = {"22", "23", "44", "P0"};
    for (size_t i = 0; i < TL_COUNT(classes); i++)
        if (strncmp(state, classes[i], 2) == 0)
            return true;
    return false;
}

static bool is_overdue(const tl_db *self)
{
    return self->timeout > 0 && (tl_clock() - self->began) / TL_SECOND >= self->timeout;
}

static int explain(const tl_db *self, SQLSMALLINT kind, SQLHANDLE handle, tl_error *error)
{
    /* Far longer than a message, so that it is not this that cuts a secret in two. */
    char state[SQL_SQLSTATE_SIZE + 1] = "HY000", text[4 * sizeof error->text] = "no reason given";
    SQLINTEGER native = 0;
    SQLGetDiagRec(kind, handle, 1, (SQLCHAR *)state, &native, (SQLCHAR *)text, sizeof text,
                  &(SQLSMALLINT){0});
    if (self->dialect == TL_DB_SQLITE && native == SQLITE_INTERRUPT && is_overdue(self))
        return tl_fail(error, -EIO, "the SQL was ended after %" PRId64 " s", self->timeout);
    char *start = text, *filler = strstr(text, ";\nError while ");
    while (*start == '[' && strchr(start, ']')) /* who passed it on: [unixODBC][Driver Manager] */
        start = strchr(start, ']') + 1;
    if (filler)
        *filler = '\0';
    for (char *end = start; (end = strpbrk(end, "\n\t"));)
        *end = ' ';
    tl_span reason = tl_span_trimmed(tl_span_of(start));
    tl_error_set(error, "%.*s [%s]", (int)reason.size, reason.data, state);
    return blames_row(self, state, native) ? -EDOM : -EIO;
}

int tl_db_check(const tl_db *self, SQLHSTMT statement, SQLRETURN code, tl_error *error)
{
    return SQL_SUCCEEDED(code) || code == SQL_NO_DATA
               ? 0
               : explain(self, SQL_HANDLE_STMT, statement, error);
}

static int check_connection(const tl_db *self, SQLRETURN code, tl_error *error)
{
    return SQL_SUCCEEDED(code) ? 0 : explain(self, SQL_HANDLE_DBC, self->handle, error);
}

/* ---- Statements ---- */

int tl_db_statement_open(const tl_db *self, SQLHSTMT *statement, tl_error *error)
{
    return check_connection(self, SQLAllocHandle(SQL_HANDLE_STMT, self->handle, statement), error);
}

void tl_db_statement_close(SQLHSTMT statement)
{
    if (statement)
        SQLFreeHandle(SQL_HANDLE_STMT, statement);
}

/* Runs SQL that has no parameters. Unless `lines` is NULL, it gets the first column of each row. */
static int query(const tl_db *self, const char *sql, tl_buffer *lines, tl_error *error)
{
    SQLHSTMT statement = NULL;
    int result = tl_db_statement_open(self, &statement, error);
    if (result == 0)
        result =
            tl_db_check(self, statement, SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS), error);
    while (result == 0 && lines && SQL_SUCCEEDED(SQLFetch(statement))) {
        char text[1024] = "";
        SQLGetData(statement, 1, SQL_C_CHAR, text, sizeof text, &(SQLLEN){0});
        tl_buffer_printf(lines, "%s\n", text);
    }
    tl_db_statement_close(statement);
    return result;
}

static int execute(const tl_db *self, const char *sql, tl_error *error)
{
    return query(self, sql, NULL, error);
}

/* ---- Standing in for SQL Server ---- */

static int prepare_translation(tl_db *self, tl_error *error)
{
    static const char sqlite_names[] =
        "SELECT name FROM sqlite_master WHERE name LIKE '%.%' OR name = 'sqlite_sequence'";
    static const char postgresql_names[] =
        "SELECT name FROM (SELECT relname FROM pg_class UNION SELECT attname FROM pg_attribute "
        "UNION SELECT nspname FROM pg_namespace) AS names (name) WHERE name <> lower(name)";
    /* `dbo.` is dropped from names, and the database may have such a schema. */
    static const char search_dbo[] =
        "SELECT set_config('search_path', 'dbo, ' || current_setting('search_path'), false) "
        "FROM pg_namespace WHERE nspname = 'dbo'";
    bool sqlite = self->dialect == TL_DB_SQLITE;
    if (!self->context->scope.package->is_ssis || (!sqlite && self->dialect != TL_DB_POSTGRESQL))
        return 0;
    tl_buffer names = {0};
    tl_buffer_add_byte(&names, '\n');
    int result = query(self, sqlite ? sqlite_names : postgresql_names, &names, error);
    if (!(self->names = tl_arena_keep(self->context->arena, &names)))
        return tl_fail_memory(error);
    return result < 0 || sqlite ? result : execute(self, search_dbo, error);
}

char *tl_db_translate(const tl_db *self, const char *sql)
{
    tl_buffer text = {0};
    if (self->names)
        tl_db_respell(sql, (tl_db_target){self->dialect == TL_DB_SQLITE, self->names}, &text);
    else
        tl_buffer_add_text(&text, sql);
    return tl_arena_keep(self->context->arena, &text);
}

/* ---- Connecting ---- */

/* From the name of a driver, or of the product behind it. */
static tl_db_dialect dialect_of(const char *name)
{
    return tl_name_contains(name, "sqlite")       ? TL_DB_SQLITE
           : tl_name_contains(name, "postgres")   ? TL_DB_POSTGRESQL
           : tl_name_contains(name, "sql server") ? TL_DB_SQL_SERVER
                                                  : TL_DB_OTHER;
}

/* What a driver must be told. Without the first, each holds a whole result in memory. With the
 * protocol's `-2`, a statement that fails undoes only itself. */
static const struct {
    tl_db_dialect dialect;
    tl_db_use use;
    const char *key, *value;
} options[] = {
    {TL_DB_SQLITE, TL_DB_READING, "stepapi", "1"},
    {TL_DB_SQLITE, TL_DB_READING, "nocreat", "1"},
    {TL_DB_SQLITE, TL_DB_LOADING, "nocreat", "1"},
    {TL_DB_POSTGRESQL, TL_DB_READING, "usedeclarefetch", "1"},
    {TL_DB_POSTGRESQL, TL_DB_READING, "fetch", "4096"},
    {TL_DB_POSTGRESQL, TL_DB_LOADING, "protocol", "7.4-2"},
};

/* NULL if unixODBC cannot start. */
static SQLHENV environment(void)
{
    static SQLHENV handle;
    if (!handle && SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &handle)))
        SQLSetEnvAttr(handle, SQL_ATTR_ODBC_VERSION, tl_odbc_number(SQL_OV_ODBC3), 0);
    return handle;
}

static int connect_as(tl_db *self, tl_db_dialect dialect, tl_error *error)
{
    tl_buffer string = {0};
    tl_buffer_add_text(&string, self->string);
    for (size_t i = 0; i < TL_COUNT(options); i++) {
        /* What keeps a load whole is not the user's to change. */
        if (options[i].dialect == dialect && options[i].use == self->use &&
            (self->use == TL_DB_LOADING || !tl_connection_value(self->string, options[i].key).data))
            tl_buffer_printf(&string, "%s%s=%s",
                             string.size && string.data[string.size - 1] == ';' ? "" : ";",
                             options[i].key, options[i].value);
    }
    tl_sqlite_intercept(&self->engine);
    SQLRETURN code = SQLDriverConnect(self->handle, NULL, (SQLCHAR *)tl_buffer_text(&string),
                                      SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT);
    tl_sqlite_intercept(NULL);
    tl_buffer_free(&string);
    int result = check_connection(self, code, error);
    char product[128] = "";
    if (result == 0)
        SQLGetInfo(self->handle, SQL_DBMS_NAME, product, sizeof product, NULL);
    self->dialect = dialect_of(product);
    if (self->dialect != TL_DB_SQLITE)
        self->engine = NULL;
    return result;
}

/* If the file is missing, SQLite's driver says only that it failed. */
static void explain_missing_file(const tl_db *self, tl_error *error)
{
    tl_span value = tl_connection_value(self->string, "database");
    const char *file = tl_arena_copy(self->context->arena, value.data ?: "", value.size);
    if (file && *file && self->use != TL_DB_STATEMENTS && access(file, F_OK) < 0)
        tl_error_set(error, "there is no file %s; make the database and its tables first", file);
}

/* SQLite's driver has no timeout, and cannot be canceled from a second thread. */
static int must_stop(void *db)
{
    const tl_db *self = db;
    return is_overdue(self) || tl_context_check_canceled(self->context, NULL) < 0;
}

static void prepare_engine(tl_db *self)
{
    enum { STEPS_BETWEEN_LOOKS = 100000 };
    sqlite3_progress_handler(self->engine, STEPS_BETWEEN_LOOKS, must_stop, self);
    /* The driver asks for `table.column`. */
    sqlite3_exec(self->engine, "PRAGMA full_column_names = 0; PRAGMA short_column_names = 1", NULL,
                 NULL, NULL);
}

static int connect_to(tl_db *self, tl_error *error)
{
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, environment(), &self->handle)))
        return tl_fail_memory(error);
    tl_arena *arena = self->context->arena;
    tl_span driver = tl_connection_value(self->string, "driver");
    tl_db_dialect guess = dialect_of(tl_arena_copy(arena, driver.data ?: "", driver.size) ?: "");
    int result = connect_as(self, guess, error);

    /* A data source's name says nothing of its driver. */
    if (result == 0 && self->dialect != guess && self->dialect != TL_DB_SQL_SERVER &&
        self->use != TL_DB_STATEMENTS) {
        SQLDisconnect(self->handle);
        result = connect_as(self, self->dialect, error);
    }
    if (result < 0) {
        if (guess == TL_DB_SQLITE)
            explain_missing_file(self, error);
        return result;
    }
    char file[PATH_MAX] = "", real[PATH_MAX];
    if (self->dialect == TL_DB_SQLITE)
        SQLGetInfo(self->handle, SQL_DATABASE_NAME, file, sizeof file, NULL);
    self->file = tl_arena_text(arena, realpath(file, real));
    if (self->engine)
        prepare_engine(self);
    if ((result = prepare_translation(self, error)) < 0 || self->use != TL_DB_LOADING)
        return result;
    return check_connection(
        self,
        SQLSetConnectAttr(self->handle, SQL_ATTR_AUTOCOMMIT, tl_odbc_number(SQL_AUTOCOMMIT_OFF), 0),
        error);
}

static bool is_same_file(const tl_db *left, const tl_db *right)
{
    return left->file && right->file && strcmp(left->file, right->file) == 0;
}

/* Loads into one database share a connection. Two transactions could wait for each other for ever,
 * and one could commit without the other. */
static tl_db *share(const tl_db *wanted)
{
    for (tl_db *db = wanted->context->databases; db && wanted->use == TL_DB_LOADING;
         db = db->next) {
        if (db != wanted && db->use == TL_DB_LOADING &&
            (strcmp(db->string, wanted->string) == 0 || is_same_file(db, wanted))) {
            db->users++;
            return db;
        }
    }
    return NULL;
}

int tl_db_open(tl_context *context, const tl_setting *connection, tl_db_use use, tl_db **db,
               tl_error *error)
{
    const char *string = NULL;
    int result = tl_connection_string(context, connection, &string, error);
    if (result == 0 && !context->lenient && !environment())
        result = tl_fail(error, -EIO, "unixODBC cannot start; install it again");
    if (result != 0 || !context->execution)
        return result ?: TL_NOT_YET;
    tl_db *self = tl_arena_take(context->arena, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_db){context->databases, context, connection->text, string, use, 1};
    context->databases = self;
    if (!(*db = share(self)) && (result = connect_to(self, error)) == 0 && !(*db = share(self))) {
        *db = self;
        return 0;
    }
    tl_db_close(self);
    if (result < 0)
        tl_error_prefix(error, "cannot connect to '%s'", connection->text);
    return tl_at(connection->node->place, result, error);
}

/* ---- A load's transaction ---- */

int tl_db_begin_writing(tl_db *self, tl_error *error)
{
    if (self->writing)
        return 0;
    self->writing = true;

    /* SQLite cannot write pages early while the same flow reads the file, and would wait to. */
    int result = 0;
    for (const tl_db *other = self->context->databases; result == 0 && other; other = other->next)
        if (other != self && is_same_file(other, self))
            result = execute(self, "PRAGMA cache_size = -1073741824", error);

    /* A driver may begin a new transaction unasked, so this one gets a mark that ends with it.
     * PostgreSQL's driver has savepoints of its own. A database that has none forgives no row. */
    if (self->dialect == TL_DB_POSTGRESQL)
        return execute(self, "SET LOCAL tapline.loading = 1", error);
    if (self->dialect != TL_DB_SQL_SERVER)
        (void)execute(self, "SAVEPOINT tapline", NULL);
    return result;
}

bool tl_db_is_in_transaction(const tl_db *self)
{
    if (self->dialect == TL_DB_SQLITE || self->dialect == TL_DB_OTHER)
        return execute(self, "RELEASE SAVEPOINT tapline", NULL) == 0 &&
               execute(self, "SAVEPOINT tapline", NULL) == 0;
    const char *sql =
        self->dialect == TL_DB_SQL_SERVER ? "SELECT @@TRANCOUNT" : "SHOW tapline.loading";
    tl_buffer answer = {0};
    bool open =
        query(self, sql, &answer, NULL) == 0 && strtol(tl_buffer_text(&answer), NULL, 10) > 0;
    tl_buffer_free(&answer);
    return open;
}

int tl_db_commit_all(tl_context *context, tl_error *error)
{
    for (tl_db *db = context->databases; db; db = db->next) {
        if (db->use != TL_DB_LOADING || db->committed)
            continue;
        int result =
            check_connection(db, SQLEndTran(SQL_HANDLE_DBC, db->handle, SQL_COMMIT), error);
        if (result < 0) {
            tl_error_prefix(error, "'%s' did not commit the rows", db->name);
            return result;
        }
        db->committed = true;
    }
    return 0;
}

void tl_db_close(tl_db *self)
{
    if (!self || --self->users)
        return;
    tl_db **link = &self->context->databases;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    if (!self->handle)
        return;
    if (self->use == TL_DB_LOADING && !self->committed)
        SQLEndTran(SQL_HANDLE_DBC, self->handle, SQL_ROLLBACK);
    SQLDisconnect(self->handle);
    SQLFreeHandle(SQL_HANDLE_DBC, self->handle);
}
