#include "agent/runtime/database/table.h"

#include <ctype.h>

#include "proto/base/names.h"
#include "proto/rows/schema.h"
#include "proto/value/digits.h"

enum { NAME_SIZE = 1024 };

/* ---- Types ---- */

/* SQL Server's own numbers for `time` and `datetimeoffset`. */
enum { SERVER_TIME = -154, SERVER_OFFSET = -155 };

static tl_type type_of(SQLSMALLINT type)
{
    switch (type) {
    case SQL_BIT:
        return TL_BOOL;
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return TL_INT;
    case SQL_REAL:
        return TL_FLOAT;
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return TL_DOUBLE;
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return TL_DECIMAL;
    case SQL_TYPE_DATE:
        return TL_DATE;
    case SQL_TYPE_TIME:
    case SERVER_TIME:
        return TL_TIME;
    case SQL_TYPE_TIMESTAMP:
        return TL_TIMESTAMP;
    case SERVER_OFFSET:
        return TL_TIMESTAMPTZ;
    case SQL_GUID:
        return TL_GUID;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return TL_BYTES;
    default:
        return TL_TEXT;
    }
}

/* Where no type is sure to hold every value of a column, its text does. */
static tl_field choose_type(const tl_db *db, SQLSMALLINT reported, const char *name, SQLULEN size,
                            int scale)
{
    enum { UNLIMITED_NUMERIC_SIZE = 28, SSIS_TIME_SCALE = 7 };
    tl_type type = type_of(reported);
    bool has_time = type >= TL_TIME && type <= TL_TIMESTAMPTZ;
    if (db->dialect == TL_DB_SQLITE && has_time)
        scale = SSIS_TIME_SCALE;
    if (db->dialect == TL_DB_SQLITE && tl_name_contains(name, "numeric"))
        type = TL_TEXT;
    if (db->dialect == TL_DB_POSTGRESQL) {
        if (strcmp(name, "bool") == 0)
            type = TL_BOOL;
        else if (strcmp(name, "money") == 0 ||
                 (type == TL_DECIMAL && size == UNLIMITED_NUMERIC_SIZE))
            type = TL_TEXT;
    }
    if (type == TL_DECIMAL && size > TL_DECIMAL_DIGITS)
        type = TL_TEXT;
    scale = has_time || type == TL_DECIMAL ? scale : 0;
    return tl_type_is_valid(type, scale) ? (tl_field){NULL, type, scale} : (tl_field){0};
}

static int describe_column(const tl_db *db, SQLHSTMT statement, tl_db_columns *columns,
                           size_t index, tl_error *error)
{
    char name[NAME_SIZE] = "", type_name[128] = "";
    SQLUSMALLINT number = (SQLUSMALLINT)(index + 1);
    SQLSMALLINT type = 0, scale = 0, unused;
    SQLULEN size = 0;
    SQLRETURN code = SQLDescribeCol(statement, number, (SQLCHAR *)name, sizeof name, &unused, &type,
                                    &size, &scale, &unused);
    int result = tl_db_check(db, statement, code, error);
    if (result < 0)
        return result;
    SQLColAttribute(statement, number, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, &unused,
                    NULL);

    tl_arena *arena = db->context->arena;
    tl_field *field = &columns->fields[index];
    *field = choose_type(db, type, type_name, size, scale);
    field->name = *name ? tl_arena_text(arena, name) : NULL;
    columns->type_names[index] = tl_arena_text(arena, type_name);
    columns->sizes[index] = size;
    return (field->name || !*name) && columns->type_names[index] ? 0 : tl_fail_memory(error);
}

int tl_db_describe(const tl_db *db, SQLHSTMT statement, const char *sql, tl_db_columns *columns,
                   tl_error *error)
{
    SQLSMALLINT count = 0;
    int result = tl_db_check(db, statement, SQLNumResultCols(statement, &count), error);
    tl_arena *arena = db->context->arena;
    size_t width = (size_t)count;
    *columns = (tl_db_columns){
        tl_arena_array(arena, width, sizeof *columns->fields),
        tl_arena_array(arena, width, sizeof *columns->type_names),
        tl_arena_array(arena, width, sizeof *columns->sizes),
        width,
    };
    if (!columns->fields || !columns->type_names || !columns->sizes)
        return tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < width; i++)
        result = describe_column(db, statement, columns, i, error);
    if (result == 0 && width &&
        ((db->engine &&
          tl_sqlite_name_columns(db->engine, sql, columns->fields, width, arena) < 0) ||
         tl_fields_make_distinct(columns->fields, width, arena) < 0))
        return tl_fail_memory(error);
    return result;
}

/* ---- Names ---- */

void tl_db_quote(const tl_db *db, tl_span name, tl_buffer *sql)
{
    char quote[8] = "\"";
    SQLGetInfo(db->handle, SQL_IDENTIFIER_QUOTE_CHAR, quote, sizeof quote, NULL);
    tl_buffer_add_byte(sql, *quote);
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == *quote)
            tl_buffer_add_byte(sql, *quote);
        tl_buffer_add_byte(sql, name.data[i]);
    }
    tl_buffer_add_byte(sql, *quote);
}

/* Takes `name`, `[name]` or `"name"`, in which the closing mark is doubled to stand for itself. */
static const char *take_part(const char *at, bool fold, tl_buffer *part)
{
    char close = (char)(*at == '[' ? ']' : *at == '"' ? '"' : '.');
    at += close != '.';
    for (; *at && (*at != close || (close != '.' && *++at == close)); at++)
        tl_buffer_add_byte(part, (char)(fold ? tolower((uint8_t)*at) : *at));
    return at;
}

/* With `whole`, the schema and the table are one name. */
static const char *quote_table(const tl_db *db, const char *name, bool fold, bool whole)
{
    tl_buffer sql = {0}, part = {0};
    for (const char *at = name; *at; at += *at == '.') {
        tl_buffer_clear(&part);
        at = take_part(at, fold, &part);
        while (whole && *at == '.') {
            tl_buffer_add_byte(&part, '.');
            at = take_part(at + 1, fold, &part);
        }
        bool is_default = *at && (!part.size || tl_name_equal(tl_buffer_text(&part), "dbo"));
        if (is_default && db->dialect != TL_DB_SQL_SERVER) {
            sql.size = 0; /* with the name of the author's database, if that came before it */
            continue;
        }
        if (part.size)
            tl_db_quote(db, tl_buffer_span(&part), &sql);
        tl_buffer_add_text(&sql, *at ? "." : "");
    }
    sql.failed |= part.failed;
    tl_buffer_free(&part);
    return tl_arena_keep(db->context->arena, &sql);
}

static int describe_table(const tl_db *db, const char *quoted, tl_db_columns *columns,
                          tl_error *error)
{
    char *sql =
        quoted ? tl_arena_printf(db->context->arena, "SELECT * FROM %s WHERE 1 = 0", quoted) : NULL;
    SQLHSTMT statement = NULL;
    int result = sql ? tl_db_statement_open(db, &statement, error) : tl_fail_memory(error);
    if (result == 0)
        result =
            tl_db_check(db, statement, SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS), error);
    if (result == 0)
        result = tl_db_describe(db, statement, sql, columns, error);
    tl_db_statement_close(statement);
    return result;
}

int tl_db_find_table(const tl_db *db, const tl_setting *table, const char **quoted,
                     tl_db_columns *columns, tl_error *error)
{
    *quoted = quote_table(db, table->text, false, false);
    int result = describe_table(db, *quoted, columns, error);

    /* In PostgreSQL a table that was made as Users, without quotes, is users. SQLite has no
     * schemas, but a table's name may have a dot. */
    bool fold = db->dialect == TL_DB_POSTGRESQL, whole = db->dialect == TL_DB_SQLITE;
    if (result == -EIO && (fold || whole)) {
        *quoted = quote_table(db, table->text, fold, whole);
        result = describe_table(db, *quoted, columns, NULL) == 0 ? 0 : result;
    }
    if (result < 0)
        tl_error_prefix(error, "cannot open the table %s of '%s'", table->text, db->name);
    return tl_at(table->node->place, result, error);
}

/* ---- Defaults ---- */

/* Runs a query with a row for each column of the table, in whatever schema. SQLite's driver would
 * take the quotes off a default. */
static int list_columns(const tl_db *db, const char *quoted, SQLHSTMT statement, tl_error *error)
{
    tl_buffer name = {0}, sql = {0};
    for (const char *at = quoted; *at; at += *at == '.') {
        tl_buffer_clear(&name);
        at = take_part(at, false, &name);
    }
    tl_buffer_add_text(&sql, "PRAGMA table_info(");
    tl_db_quote(db, tl_buffer_span(&name), &sql);
    tl_buffer_add_byte(&sql, ')');
    SQLRETURN code = db->dialect == TL_DB_SQLITE
                         ? SQLExecDirect(statement, (SQLCHAR *)tl_buffer_text(&sql), SQL_NTS)
                         : SQLColumns(statement, NULL, 0, (SQLCHAR *)"%", SQL_NTS,
                                      (SQLCHAR *)tl_buffer_text(&name), SQL_NTS, NULL, 0);
    int result =
        name.failed || sql.failed ? tl_fail_memory(error) : tl_db_check(db, statement, code, error);
    tl_buffer_free(&name);
    tl_buffer_free(&sql);
    return result;
}

/* Gives "" for NULL. */
static bool read_text(SQLHSTMT statement, SQLUSMALLINT column, char *text, size_t size)
{
    SQLLEN got = 0;
    SQLRETURN code = SQLGetData(statement, column, SQL_C_CHAR, text, (SQLLEN)size, &got);
    if (got == SQL_NULL_DATA)
        *text = '\0';
    return SQL_SUCCEEDED(code);
}

/* SQLite has no DEFAULT in VALUES. Elsewhere that is right for any column, and so for one of which
 * the driver says nothing; only the speed depends on knowing those that have none. */
int tl_db_find_defaults(const tl_db *db, const char *quoted, tl_schema columns,
                        const char ***defaults, tl_error *error)
{
    enum { PRAGMA_NAME = 2, PRAGMA_DEFAULT = 5, ODBC_NAME = 4, ODBC_DEFAULT = 13 };
    tl_arena *arena = db->context->arena;
    bool sqlite = db->dialect == TL_DB_SQLITE,
         *listed = tl_arena_array(arena, columns.width, sizeof *listed);
    const char **found = *defaults = tl_arena_array(arena, columns.width, sizeof *found);
    SQLHSTMT statement = NULL;
    int result =
        listed && found ? tl_db_statement_open(db, &statement, error) : tl_fail_memory(error);
    if (result == 0)
        result = list_columns(db, quoted, statement, error);
    char name[NAME_SIZE], value[4 * NAME_SIZE];
    while (result == 0 && SQL_SUCCEEDED(SQLFetch(statement)) &&
           read_text(statement, sqlite ? PRAGMA_NAME : ODBC_NAME, name, sizeof name) &&
           read_text(statement, sqlite ? PRAGMA_DEFAULT : ODBC_DEFAULT, value, sizeof value)) {
        int index = tl_schema_find(&columns, name, NULL);
        if (index >= 0)
            listed[index] = true;
        if (index >= 0 && *value &&
            !(found[index] = sqlite ? tl_arena_text(arena, value) : "DEFAULT"))
            result = tl_fail_memory(error);
    }
    tl_db_statement_close(statement);
    for (size_t i = 0; result == 0 && !sqlite && i < columns.width; i++)
        if (!listed[i])
            found[i] = "DEFAULT";
    return result;
}
