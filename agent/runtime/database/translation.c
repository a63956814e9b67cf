#include "agent/runtime/database/translation.h"

#include <ctype.h>
#include <strings.h>

#include "agent/runtime/database/sql_text.h"
#include "proto/base/arena.h"
#include "proto/base/names.h"

enum { PADDING = 8 }; /* of END tokens on each side, so that a rule can look round freely */
enum { SUM_TOKENS_MAX = 256 };

/* A rule changes what is written for a token. Its gap is always kept. */
typedef struct token {
    tl_db_token_kind kind;
    tl_span gap, text;
    struct token *next;  /* the one after it, or after the parentheses or CASE that it opens */
    struct token *outer; /* the parenthesis or CASE that it is in */
    const char *instead, *after;
} token;

typedef struct {
    tl_db_target target;
    tl_arena arena;
    bool failed;
} translator;

/* Whether it is one of some words or symbols, which have spaces between them. */
static bool is(const token *at, const char *words)
{
    return tl_word_is_among(at->text, words, strncasecmp);
}

static bool is_name(const token *at)
{
    return at->kind == TL_DB_WORD || at->kind == TL_DB_NAME;
}

#define SPAN(span) (int)(span).size, (span).data

static const char *checked(translator *self, const char *text)
{
    self->failed |= !text;
    return text ?: "";
}

#define PRINT(self, ...) checked(self, tl_arena_printf(&(self)->arena, __VA_ARGS__))

static void replace(token *first, const token *end, const char *text)
{
    for (token *at = first; at < end; at++)
        at->instead = at == first ? text : "";
}

static void append(translator *self, token *at, const char *text)
{
    at->after = PRINT(self, "%s%s", at->after ?: "", text);
}

/* ---- Names ---- */

#define DEFAULT_SCHEMA "dbo [dbo] \"dbo\""

static char *unquoted(translator *self, const token *at)
{
    char *name = tl_arena_array(&self->arena, at->text.size + 1, 1), *end = name;
    size_t quoted = at->kind == TL_DB_NAME;
    char close = at->text.data[at->text.size - 1];
    for (size_t i = quoted; name && i + quoted < at->text.size; i++) {
        *end++ = at->text.data[i];
        i += quoted && at->text.data[i] == close;
    }
    return name;
}

static const char *quoted(translator *self, const char *name, char mark, bool fold)
{
    char *text = tl_arena_array(&self->arena, 2 * strlen(name) + 3, 1), *end = text;
    if (!text)
        return checked(self, NULL);
    for (*end++ = mark; *name; name++) {
        if (*name == mark)
            *end++ = mark;
        *end++ = (char)(fold && !(*name & 0x80) ? tolower(*name) : *name);
    }
    *end = mark;
    return text;
}

static bool target_has(translator *self, const char *name)
{
    const char *line = PRINT(self, "\n%s\n", name);
    return (self->target.is_sqlite ? strcasestr : strstr)(self->target.names, line);
}

/* To T-SQL `[Name]` is `Name`, which PostgreSQL reads in small letters. SQLite has brackets, and
 * would take an unknown name in double quotes for a string. */
static void respell_brackets(translator *self, token *at)
{
    if (at->kind != TL_DB_NAME || *at->text.data != '[' || at->instead)
        return;
    const char *name = checked(self, unquoted(self, at));
    if (!self->target.is_sqlite)
        at->instead = quoted(self, name, '"', !target_has(self, name));
    else if (strchr(name, ']'))
        at->instead = quoted(self, name, '`', false);
}

static token *name_end(token *at)
{
    while (is(at + 1, ".") && (is_name(at + 2) || is(at + 2, ".")))
        at += is_name(at + 2) ? 2 : 1;
    return at + 1;
}

static bool is_alias(const token *at)
{
    return is_name(at) && !is(at, "WHERE JOIN INNER LEFT RIGHT FULL CROSS ON GROUP ORDER HAVING "
                                  "UNION EXCEPT INTERSECT WITH SELECT INSERT UPDATE DELETE "
                                  "TRUNCATE DROP CREATE ALTER");
}

/* Drops the default schema, and the name of the author's database. SQLite has no schemas, so there
 * `Sales.Orders` is the table of that whole name, if there is one. */
static void respell_schema(translator *self, token *at)
{
    if (!is_name(at) || !is(at + 1, ".") || is(at - 1, "."))
        return;
    token *first = at;
    bool is_table = is(at - 1, "FROM JOIN INTO UPDATE TABLE EXISTS");
    if (is(at + 2, ". " DEFAULT_SCHEMA) || (is_table && name_end(at) == at + 5))
        at += 2;
    bool is_default = is(at, DEFAULT_SCHEMA) && is(at + 1, ".");
    replace(first, is_default ? at + 2 : at + is(at, "."), "");
    if (!self->target.is_sqlite || is_default || !is_name(at) || !is_name(at + 2) ||
        (!is_table && !is(first - 1, ",")))
        return;
    const char *table = checked(self, unquoted(self, at + 2));
    const char *whole = PRINT(self, "%s.%s", checked(self, unquoted(self, at)), table);
    if (!target_has(self, whole))
        return;
    replace(first, at + 3, quoted(self, whole, '`', false));
    if (is(first - 1, "FROM JOIN UPDATE") && !is_alias(at + 3))
        append(self, at + 2, PRINT(self, " AS %s", quoted(self, table, '`', false)));
}

/* ---- Expressions ---- */

static const struct {
    const char *words[5], *sqlite, *postgresql;
} phrases[] = {
    {{"GETDATE SYSDATETIME", "(", ")"}, "(datetime('now', 'localtime'))", "LOCALTIMESTAMP"},
    {{"ISNULL", "("}, "COALESCE(", "COALESCE("},
    {{"NVARCHAR VARCHAR", "(", "MAX", ")"}, "TEXT", "TEXT"},
    {{"NVARCHAR"}, "NVARCHAR", "VARCHAR"},
    {{"WITH", "(", "NOLOCK TABLOCK", ")"}, "", ""},
    {{"SET", "NOCOUNT ANSI_NULLS ANSI_PADDING QUOTED_IDENTIFIER", "ON"}, "", ""},
    {{";", ")"}, ")", ")"}, /* the designer puts a lookup's whole query in parentheses */
};

static void respell_phrase(const translator *self, token *at)
{
    /* SQLite would take the days from the year, so it is left to refuse the function. */
    if (is(at, "GETDATE SYSDATETIME") && (is(at - 1, "+ -") || is(at + 3, "+ -")))
        return;
    for (size_t i = 0; i < TL_COUNT(phrases) && !at->instead && !is(at - 1, "."); i++) {
        size_t size = 0;
        while (phrases[i].words[size] && is(at + size, phrases[i].words[size]))
            size++;
        if (!phrases[i].words[size])
            replace(at, at + size,
                    self->target.is_sqlite ? phrases[i].sqlite : phrases[i].postgresql);
    }
}

/* SQLite's cast to a date gives the year, as a number. */
static void respell_cast(const translator *self, token *at)
{
    token *as = is(at, "CAST") && is(at + 1, "(") ? at[1].next - 3 : at;
    if (as <= at || !is(as, "AS") || !is(as + 1, "DATE DATETIME DATETIME2"))
        return;
    bool is_date = is(as + 1, "DATE");
    if (self->target.is_sqlite) {
        at->instead = is_date ? "date" : "datetime";
        replace(as, as + 2, "");
    } else if (!is_date) {
        as[1].instead = "TIMESTAMP";
    }
}

static token *operand_end(token *at)
{
    if (!is_name(at) || is(at, "CASE"))
        return at->next;
    token *end = name_end(at);
    return is(end, "(") ? end->next : end;
}

/* The end of `ISNULL(a, '')`, `CAST(a AS varchar(9))` and `CASE ... ELSE '' END` tells its type. */
static bool gives_text(token *term)
{
    const token *end = operand_end(term);
    if (is(term, "ISNULL COALESCE CASE"))
        return end[-2].kind == TL_DB_STRING;
    if (is(term, "CAST"))
        return is(end - (is(end - 2, ")") ? 5 : 2), "CHAR NCHAR VARCHAR NVARCHAR");
    return term->kind == TL_DB_STRING ||
           (is(term, "LTRIM RTRIM TRIM UPPER LOWER SUBSTRING REPLACE") && is(term + 1, "("));
}

/* SQLite would add two texts as numbers, so a sum of nothing but columns asks for their types. */
static void respell_sum_of_columns(translator *self, token *first)
{
    if (first->instead || is(first - 1, "- * / %") || !is(name_end(first), "+"))
        return;
    const char *are_texts = "1", *joined = "''";
    token *end = first - 1;
    do {
        token *term = end + 1;
        end = name_end(term);
        if (!is_name(term) || end > term + 3 || is(end, "( * / %") ||
            is(term, "SELECT CASE WHEN THEN ELSE WHERE ON AND OR BY"))
            return;
        int size = (int)(end[-1].text.data + end[-1].text.size - term->text.data);
        are_texts = PRINT(self, "%s AND typeof(%.*s) = 'text'", are_texts, size, term->text.data);
        joined = PRINT(self, "%s || %.*s", joined, size, term->text.data);
    } while (is(end, "+") && end - first < SUM_TOKENS_MAX);
    if (is(end, "+"))
        return;
    first->instead = PRINT(self, "iif(%s, %s, %.*s", are_texts, joined, SPAN(first->text));
    append(self, end - 1, ")");
}

/* A sum joins texts if one of its terms is plainly text, unless another is a number. */
static void respell_sum(translator *self, token *at)
{
    if (is(at - 1, "+ .") || (is(at, "(") && is_name(at - 1)))
        return;
    bool text = false, number = false;
    for (token *term = at; term->kind; term = operand_end(term) + 1) {
        text |= gives_text(term);
        number |= term->kind == TL_DB_NUMBER || is(term, "INTERVAL");
        if (!is(operand_end(term), "+"))
            break;
    }
    for (token *end = operand_end(at); text && !number && is(end, "+") && end[1].kind;
         end = operand_end(end + 1))
        end->instead = "||";
    if (self->target.is_sqlite && !text && !number)
        respell_sum_of_columns(self, at);
}

/* ---- Statements ---- */

#define CHANGES "INSERT UPDATE DELETE TRUNCATE DROP CREATE ALTER"

static bool ends_statement(const token *at)
{
    return !at->kind || at->kind == TL_DB_GO || is(at, "; )");
}

/* `SELECT total = a + b` names a column. Returns the token after the list. */
static token *respell_select_list(translator *self, token *at)
{
    for (;; at++) {
        token *item = at;
        while (!ends_statement(at) &&
               !is(at, ", FROM INTO WHERE ORDER UNION EXCEPT INTERSECT SELECT " CHANGES))
            at = at->next;
        if (is_name(item) && *item->text.data != '@' && is(item + 1, "=") && at > item + 2) {
            respell_brackets(self, item);
            append(self, at - 1,
                   PRINT(self, " AS %s", item->instead ?: PRINT(self, "%.*s", SPAN(item->text))));
            replace(item, item + 2, "");
        }
        if (!is(at, ","))
            return at;
    }
}

/* TOP limits one SELECT and LIMIT a whole union, so one in a union is left to be refused. */
static void respell_select(translator *self, token *select)
{
    token *top = select + 1 + is(select + 1, "DISTINCT ALL"), *count = top + 1 + is(top + 1, "(");
    bool limited = is(top, "TOP") && count->kind == TL_DB_NUMBER && top[1].next - top <= 4;
    token *list = limited ? top[1].next : top, *end = respell_select_list(self, list);
    while (!ends_statement(end) && !is(end, "UNION EXCEPT INTERSECT SELECT " CHANGES))
        end = end->next;
    if (!limited || is(list, "PERCENT WITH") || is(end, "UNION EXCEPT INTERSECT") ||
        is(select - 1, "UNION ALL EXCEPT INTERSECT"))
        return;
    replace(top, list, "");
    append(self, end - 1, PRINT(self, " LIMIT %.*s", SPAN(count->text)));
}

/* In SQL Server it also starts an identity column again. */
static void respell_truncate(translator *self, token *at)
{
    token *last = name_end(at + 2) - 1;
    if (!self->target.is_sqlite) {
        if (ends_statement(last + 1) || is(last + 1, "SELECT " CHANGES))
            append(self, last, " RESTART IDENTITY");
        return;
    }
    replace(at, at + 2, "DELETE FROM");
    if (!target_has(self, "sqlite_sequence"))
        return;
    const char *name = checked(self, unquoted(self, last));
    if (last > at + 3 && is_name(last - 2) && !is(last - 2, DEFAULT_SCHEMA))
        name = PRINT(self, "%s.%s", checked(self, unquoted(self, last - 2)), name);
    append(self, last,
           PRINT(self, "; DELETE FROM sqlite_sequence WHERE name = %s COLLATE NOCASE",
                 quoted(self, name, '\'', false)));
}

/* T-SQL needs no semicolons. They are added after the statements that can hold no other. */
static bool runs_into(const token *first, const token *at)
{
    bool simple = is(first, "UPDATE DELETE TRUNCATE DROP");
    if (at == first || is(at - 1, "DO FOR KEY ON COMMIT ."))
        return false;
    return is(at, "SELECT") ? simple
                            : is(at, CHANGES) && (simple || is(first, "INSERT SELECT") ||
                                                  (is(first, "CREATE") && is(first + 1, "TABLE")));
}

static void respell_statements(translator *self, token *first)
{
    for (token *at = first; at->kind; at = at->next) {
        if (runs_into(first, at)) {
            append(self, at - 1, ";");
            first = at;
        }
        if (at->kind == TL_DB_GO || (at == first && is(at, ";")))
            at->instead = "";
        if (at == first && is(at, "USE") && is_name(at + 1))
            replace(at, at + 2, "");
        if (is(at, "ON") && is(at + 1, "[PRIMARY]") && is(at - 1, ")"))
            replace(at, at + 2, "");
        bool dropped = at == first && at->instead && !*at->instead;
        if (dropped || ends_statement(at))
            first = at + 1;
    }
}

/* ---- The whole ---- */

static token *read_tokens(translator *self, const char *sql)
{
    size_t count = 0;
    TL_DB_EACH_TOKEN (piece, sql)
        count++;
    token *all = tl_arena_array(&self->arena, count + (size_t)2 * PADDING, sizeof *all),
          *open = NULL;
    if (!all)
        return NULL;
    token *at = all + PADDING;
    for (tl_db_token piece = tl_db_first_token(sql);; piece = tl_db_next_token(piece), at++) {
        *at = (token){piece.kind, piece.gap, piece.text, at + 1, open};
        if (!piece.kind)
            return all + PADDING;
        if (is(at, "( CASE")) {
            open = at;
        } else if (open && is(at, is(open, "(") ? ")" : "END")) {
            open->next = at + 1;
            open = open->outer;
        }
    }
}

/* Each rule adds its text after a token once the rules for what that token ends have added theirs:
 * an alias comes before a LIMIT, and both before a semicolon. */
static void respell(translator *self, token *first)
{
    for (token *at = first; at->kind; at++) {
        respell_schema(self, at);
        respell_phrase(self, at);
        respell_cast(self, at);
        respell_sum(self, at);
        if (at->kind == TL_DB_STRING && strchr("Nn", *at->text.data))
            at->instead = PRINT(self, "%.*s", (int)at->text.size - 1, at->text.data + 1);
    }
    for (token *at = first; at->kind; at++) {
        if (is(at, "SELECT"))
            respell_select(self, at);
        else if (is(at, "TRUNCATE") && is(at + 1, "TABLE") && is_name(at + 2))
            respell_truncate(self, at);
        respell_brackets(self, at);
    }
    respell_statements(self, first);
}

void tl_db_respell(const char *sql, tl_db_target target, tl_buffer *out)
{
    translator self = {target};
    token *first = read_tokens(&self, sql);
    if (first)
        respell(&self, first);
    for (const token *at = first; at; at = at->kind ? at + 1 : NULL) {
        tl_span text = at->instead ? tl_span_of(at->instead) : at->text;
        tl_buffer_add(out, at->gap.data, at->gap.size);
        tl_buffer_add(out, text.data, text.size);
        tl_buffer_add_text(out, at->after ?: "");
    }
    out->failed |= !first || self.failed;
    tl_arena_free(&self.arena);
}
