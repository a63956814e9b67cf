#include "collector/sql/token.h"

#include "proto/base/escape.h"
#include "proto/value/digits.h"

static bool is_in_name(char letter)
{
    return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || tl_is_digit(letter) ||
           letter == '_' || letter == '$' || (letter & 0x80);
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (tl_utf8_mark_size(at)) {
            at += tl_utf8_mark_size(at);
        } else if (strncmp(at, "--", 2) == 0) {
            at = strchrnul(at, '\n');
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *skip_quoted(const char *at)
{
    int quote = *at == '[' ? ']' : *at;
    do {
        at = strchrnul(at + 1, quote);
        at += *at != '\0';
    } while (*at == quote && quote != ']');
    return at;
}

static const char *skip_number(const char *at)
{
    bool is_decimal = (at[1] | 0x20) != 'x';
    while (is_in_name(*at) || *at == '.' ||
           ((*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e' && is_decimal))
        at++;
    return at;
}

tl_sql_token tl_sql_next_token(const char *text)
{
    const char *start = skip_blanks(text), *end = start;
    tl_sql_token token = {TL_SQL_SYMBOL};
    if (!*start) {
        token.kind = TL_SQL_END;
    } else if (strchr("'\"`[", *start)) {
        token.kind = *start == '\'' ? TL_SQL_STRING : TL_SQL_NAME;
        end = skip_quoted(start);
    } else if ((*start | 0x20) == 'x' && start[1] == '\'') { /* a blob */
        token.kind = TL_SQL_STRING;
        end = skip_quoted(start + 1);
    } else if (tl_is_digit(*start) || (*start == '.' && tl_is_digit(start[1]))) {
        token.kind = TL_SQL_NUMBER;
        end = skip_number(start);
    } else if (is_in_name(*start)) {
        token.kind = TL_SQL_NAME;
        while (is_in_name(*end))
            end++;
    } else if (strncmp(start, "||", 2) == 0) {
        end += 2;
    } else if (strncmp(start, "->", 2) == 0) {
        end += 2 + (start[2] == '>');
    } else {
        end += strchr("<>=!", *start) ? strspn(start, "<>=!") : 1;
    }
    token.text = (tl_span){start, (size_t)(end - start)};
    return token;
}

void tl_sql_unquote(tl_span text, tl_buffer *out)
{
    if (text.size < 2 || !strchr("'\"`[", *text.data)) {
        tl_buffer_add(out, text.data, text.size);
        return;
    }
    for (size_t i = 1; i + 1 < text.size; i++) {
        tl_buffer_add_byte(out, text.data[i]);
        i += text.data[i] == *text.data && *text.data != '[';
    }
}
