#include "agent/runtime/tasks/datasets.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "agent/runtime/components/common/flat_file.h"
#include "agent/runtime/database/connection.h"
#include "agent/runtime/database/sql_text.h"
#include "agent/runtime/engine/connection_string.h"
#include "proto/base/names.h"
#include "proto/wire/provenance.h"

/* ---- The name of a table ---- */

enum { DATABASE, SCHEMA, TABLE, PARTS };

/* A dialect that is not here is named after its product, and has no default. */
static const struct {
    const char *scheme, *port, *schema;
} conventions[TL_DB_SQL_SERVER + 1] = {
    [TL_DB_POSTGRESQL] = {"postgres", "5432", "public"},
    [TL_DB_SQL_SERVER] = {"mssql", "1433", "dbo"},
};

static char *lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((uint8_t)*at);
    return text;
}

/* What the connection string says, or else the driver. Nothing else of the string is ever read. */
static char *fact_of(const tl_db *db, const char *key, SQLUSMALLINT question)
{
    char answer[256] = "";
    tl_span value = key ? tl_connection_value(db->string, key) : (tl_span){0};
    if (!value.size && question)
        SQLGetInfo(db->handle, question, answer, sizeof answer, NULL);
    if (value.size > 1 && *value.data == '{')
        value = (tl_span){value.data + 1, value.size - 2};
    value = value.size ? value : tl_span_of(answer);
    return tl_arena_copy(db->context->arena, value.data, value.size) ?: "";
}

/* A server may be written as `tcp:HOST,PORT`, as a socket's folder, or with a user before it. */
static void add_server(const tl_db *db, tl_buffer *out)
{
    const char *scheme = conventions[db->dialect].scheme ?: lower(fact_of(db, NULL, SQL_DBMS_NAME));
    const char *host = lower(fact_of(db, "server", SQL_SERVER_NAME));
    host = strchr(host, '@') ? strrchr(host, '@') + 1 : host;
    host += strncmp(host, "tcp:", strlen("tcp:")) ? 0 : strlen("tcp:");
    const char *port = strpbrk(host, ",:") ? strpbrk(host, ",:") + 1 : fact_of(db, "port", 0);
    port += strspn(port, " ");
    port = isdigit((uint8_t)*port) ? port : conventions[db->dialect].port ?: "";
    host = strchr("/.(", *host) ? "localhost" : host;
    tl_buffer_printf(out, "%.*s://%.*s%s%.*s ", (int)strcspn(scheme, " /"), scheme,
                     (int)strcspn(host, " ,:/?"), host, *port ? ":" : "",
                     (int)strspn(port, "0123456789"), port);
}

/* Cuts `[db].[schema].[table]` in place. The parts that it lacks are left empty. */
static void cut_table_name(char *text, const char *parts[PARTS])
{
    parts[DATABASE] = parts[SCHEMA] = "";
    parts[TABLE] = text;
    bool quoted = false;
    char *end = text;
    for (const char *at = text; *at; at++) {
        if (strchr("[]\"`", *at)) {
            quoted = !quoted;
        } else if (*at == '.' && !quoted) {
            *end++ = '\0';
            memmove(parts, parts + 1, TABLE * sizeof *parts);
            parts[TABLE] = end;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
}

static void add_table(const tl_db *db, char *table, tl_buffer *out)
{
    const char *parts[PARTS];
    cut_table_name(db->dialect == TL_DB_POSTGRESQL ? lower(table) : table, parts);
    /* Any other database takes SQL Server's default schema for its own. */
    if (db->dialect != TL_DB_SQL_SERVER && tl_name_equal(parts[SCHEMA], "dbo"))
        parts[DATABASE] = parts[SCHEMA] = "";
    if (db->dialect == TL_DB_SQLITE)
        tl_buffer_add_text(out, "sqlite ");
    else
        add_server(db, out);
    if (!*parts[DATABASE])
        parts[DATABASE] = db->file ?: fact_of(db, "database", SQL_DATABASE_NAME);
    if (!*parts[SCHEMA])
        parts[SCHEMA] = conventions[db->dialect].schema ?: "";
    for (size_t i = 0; i < PARTS; i++)
        tl_buffer_printf(out, "%s%s", parts[i], *parts[i] && i < TABLE ? "." : "");
}

static void record_table(const tl_db *db, const char *direction, tl_span table, const char *path)
{
    tl_buffer name = {0};
    char *copy = tl_arena_copy(db->context->arena, table.data, table.size);
    tl_buffer_add_text(&name, direction);
    if (copy)
        add_table(db, copy, &name);
    if (copy && !name.failed)
        tapline_detail(db->context->recording, tl_buffer_text(&name), path);
    tl_buffer_free(&name);
}

/* ---- The tables of a query ---- */

static bool is(tl_db_token token, const char *words)
{
    return token.kind != TL_DB_NAME && tl_word_is_among(token.text, words, strncasecmp);
}

/* Whether the query defines the name, as in `name AS (` or `name (a, b) AS (`. */
static bool is_defined_by(const char *query, tl_span name)
{
    TL_DB_EACH_TOKEN (token, query) {
        if (!tl_name_spans_equal(token.text, name))
            continue;
        tl_db_token next = tl_db_next_token(token);
        for (bool in_list = is(next, "("); in_list && next.kind; next = tl_db_next_token(next))
            in_list = !is(next, ")");
        if (is(next, "AS") && is(tl_db_next_token(next), "( NOT MATERIALIZED"))
            return true;
    }
    return false;
}

/* What begins at this token is a table unless it is a subquery, a function or a variable. */
static void record_source(const tl_db *db, const char *query, tl_db_token token)
{
    if ((token.kind != TL_DB_WORD && token.kind != TL_DB_NAME) || strchr("@#", *token.text.data) ||
        is(token, "LATERAL ONLY"))
        return;
    tl_span name = token.text;
    tl_db_token next = tl_db_next_token(token);
    for (; next.kind && (is(token, ".") || is(next, ".")); next = tl_db_next_token(token = next))
        name.size = (size_t)(next.text.data + next.text.size - name.data);
    bool is_call = is(next, "(") && !is(tl_db_next_token(next), "NOLOCK");
    if (!is_call && !is_defined_by(query, name))
        record_table(db, TL_INPUT_DATASET, name, NULL);
}

/* A FROM counts only after a SELECT in the same parentheses, unlike that of `EXTRACT(x FROM y)`. */
static void record_query(const tl_db *db, const char *query)
{
    enum { ELSEWHERE, IN_SELECT, IN_FROM } clauses[64] = {ELSEWHERE};
    size_t depth = 0;
    tl_db_token before = {0};
    for (tl_db_token token = tl_db_first_token(query); token.kind && depth < TL_COUNT(clauses) - 1;
         token = tl_db_next_token(before = token)) {
        if (is(token, "("))
            clauses[++depth] = ELSEWHERE;
        else if (is(token, ")"))
            depth -= depth > 0;
        else if (is(token, "SELECT"))
            clauses[depth] = IN_SELECT;
        else if (is(token, "WHERE GROUP ORDER HAVING WINDOW LIMIT OPTION FOR ;"))
            clauses[depth] = ELSEWHERE;
        bool begins = clauses[depth] == IN_SELECT && is(token, "FROM") && !is(before, "DISTINCT");
        if (begins)
            clauses[depth] = IN_FROM;
        if (begins || is(token, "JOIN") || (clauses[depth] == IN_FROM && is(token, ",")))
            record_source(db, query, tl_db_next_token(token));
    }
}

/* ---- Steps ---- */

static void record_file(const tl_step *step, const char *direction, const char *file,
                        const char *path)
{
    char folder[PATH_MAX] = "";
    if (tl_flat_file_is_stream(file) || (*file != '/' && !getcwd(folder, sizeof folder)))
        return;
    const char *name = tl_arena_printf(step->context->arena, "%sfile %s%s%s", direction, folder,
                                       *folder ? "/" : "", file);
    tapline_detail(step->context->recording, name, path);
}

/* The path that has just the dataset's rows, if there is one. */
static const char *path_of(const tl_step *step, bool writes)
{
    if (writes && step->dispositions.on_error != TL_FAIL)
        return NULL;
    const tl_step_path *path = writes ? step->inputs[0] : step->outputs[0].path;
    if (!path || (!writes && step->component->input_count))
        return NULL;
    const tl_component *from = path->from->component;
    return tl_arena_printf(step->context->arena, TL_ID_STRING_FORMAT, from->element.name,
                           from->outputs[path->link->output]);
}

void tl_step_record_dataset(const tl_step *step)
{
    const tl_component_kind *kind = step->component->kind;
    bool writes = kind == &tl_flat_file_destination || kind == &tl_database_destination;
    const char *direction = writes ? TL_OUTPUT_DATASET : TL_INPUT_DATASET;
    const char *file = tl_step_setting(step, "file")->text;
    const char *table = tl_step_setting(step, "table")->text;
    const char *query = tl_step_setting(step, "query")->text;
    const tl_db *db = step->context->databases;
    while (db && !tl_name_equal(db->name, tl_step_setting(step, "connection")->text ?: ""))
        db = db->next;
    if (file)
        record_file(step, direction, file, path_of(step, writes));
    else if (db && query && *query)
        record_query(db, query);
    else if (db && table)
        record_table(db, direction, tl_span_of(table), path_of(step, writes));
}
