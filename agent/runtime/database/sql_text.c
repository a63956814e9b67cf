#include "agent/runtime/database/sql_text.h"

#include <ctype.h>

#include "proto/value/digits.h"

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("_@#$", letter));
}

/* Comments nest, except in SQLite. One that would never close is taken to be SQLite's. */
static const char *comment_end(const char *start)
{
    size_t depth = 0;
    for (const char *at = start; *at; at++) {
        int change = (strncmp(at, "/*", 2) == 0) - (strncmp(at, "*/", 2) == 0);
        at += change != 0;
        if ((depth += (size_t)change) == 0)
            return at + 1;
    }
    const char *close = strstr(start + 2, "*/");
    return close ? close + 2 : start + strlen(start);
}

static const char *gap_end(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (strncmp(at, "--", 2) == 0)
            at = strchrnul(at, '\n');
        else if (strncmp(at, "/*", 2) == 0)
            at = comment_end(at);
        else
            return at;
    }
}

/* The closing mark is doubled to stand for itself. */
static const char *quoted_end(const char *at, bool backslash_escapes)
{
    char close = (char)(*at == '[' ? ']' : *at);
    for (at++; *at; at++) {
        if (*at == close && *++at != close)
            break;
        at += backslash_escapes && *at == '\\' && at[1];
    }
    return at;
}

/* The end of PostgreSQL's `$tag$text$tag$`, or NULL if `at` starts no such string. */
static const char *dollar_quoted_end(const char *at)
{
    size_t size = 1;
    while (at[size] != '$' && is_in_word(at[size]))
        size++;
    for (const char *end = at + size; at[size] == '$' && (end = strchr(end + 1, '$'));)
        if (strncmp(end, at, size + 1) == 0)
            return end + size + 1;
    return NULL;
}

/* PostgreSQL writes `a[1]`, `int[]` and `ARRAY[a]`, and T-SQL may write `SELECT[a]`. */
static bool opens_subscript(tl_db_token before, const char *at)
{
    bool attached = before.kind && at == before.text.data + before.text.size &&
                    (is_in_word(at[-1]) || strchr(")]\"", at[-1]));
    return tl_span_is_word(before.text, "array") || (attached && !isalpha((unsigned char)at[1]));
}

static bool is_go(tl_db_token before, tl_db_token word)
{
    if (!tl_span_is_word(word.text, "go") ||
        (before.kind && !memchr(word.gap.data, '\n', word.gap.size)))
        return false;
    const char *end = word.text.data + word.text.size, *next = gap_end(end);
    return !*next || memchr(end, '\n', (size_t)(next - end));
}

tl_db_token tl_db_next_token(tl_db_token before)
{
    const char *start = before.text.data + before.text.size, *at = gap_end(start), *end = NULL;
    bool prefixed = *at && strchr("NnEe", *at) && at[1] == '\'';
    tl_db_token_kind kind = TL_DB_STRING;
    if (*at == '\'' || prefixed) {
        end = quoted_end(at + prefixed, *at == 'E' || *at == 'e');
    } else if (*at == '"' || *at == '`' || (*at == '[' && !opens_subscript(before, at))) {
        kind = TL_DB_NAME;
        end = quoted_end(at, false);
    } else if (!is_in_word(*at)) {
        kind = *at ? TL_DB_SYMBOL : TL_DB_END;
        end = at + (*at != '\0');
    } else if (*at != '$' || !(end = dollar_quoted_end(at))) {
        kind = tl_is_digit(*at) ? TL_DB_NUMBER : TL_DB_WORD;
        for (end = at; is_in_word(*end) || (kind == TL_DB_NUMBER && *end == '.');)
            end++;
    }
    tl_db_token token = {kind, {start, (size_t)(at - start)}, {at, (size_t)(end - at)}};
    if (is_go(before, token))
        token.kind = TL_DB_GO;
    return token;
}

tl_db_token tl_db_first_token(const char *sql)
{
    return tl_db_next_token((tl_db_token){.text = {sql, 0}});
}

size_t tl_db_count_markers(const char *sql)
{
    size_t count = 0;
    TL_DB_EACH_TOKEN (token, sql)
        count += *token.text.data == '?';
    return count;
}

char *tl_db_take_batch(char **script)
{
    tl_db_token token = tl_db_first_token(*script);
    while (token.kind == TL_DB_GO)
        token = tl_db_next_token(token);
    if (!token.kind)
        return NULL;
    char *batch = *script + (token.gap.data - *script);
    while (token.kind && token.kind != TL_DB_GO)
        token = tl_db_next_token(token);
    char *end = batch + (token.text.data - batch);
    *script = end + token.text.size;
    *end = '\0';
    return batch;
}
