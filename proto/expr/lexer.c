#include "proto/expr/lexer.h"

#include <utf8proc.h>

#include "proto/value/digits.h"
#include "proto/value/value_text.h"

static bool is_word_byte(char byte)
{
    return tl_is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
           byte == '$' || (byte & 0x80);
}

static const char *word_end(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

static bool is_hexadecimal(const char *number)
{
    return number[0] == '0' && (number[1] | 0x20) == 'x';
}

/* Takes letters too, so that 12abc is one bad number. */
static const char *number_end(const char *start)
{
    const char *at = word_end(start);
    if (*at == '.')
        at = word_end(at + 1);
    if ((at[-1] | 0x20) == 'e' && (*at == '+' || *at == '-') && !is_hexadecimal(start))
        at = word_end(at + 1);
    return at;
}

/* In "text" a backslash escapes; in 'text' and [a name] the closing mark is doubled. */
static const char *quoted_end(tl_tree *tree, const char *start, char closing)
{
    for (const char *at = start + 1; *at; at++) {
        if (closing == '"' ? *at == '\\' && at[1] : *at == closing && at[1] == closing)
            at++;
        else if (*at == closing)
            return at + 1;
    }
    tl_tree_explain(tree, start, "this %c has no closing %c", *start, closing);
    return NULL;
}

static const char *symbol_end(tl_tree *tree, const char *at)
{
    static const char *const pairs[] = {"==", "!=", "<>", "<=", ">=", "&&", "||"};
    for (size_t i = 0; i < TL_COUNT(pairs); i++)
        if (strncmp(at, pairs[i], 2) == 0)
            return at + 2;
    if (strchr("()+-*/%<>=!~&|^?:,.", *at))
        return at + 1;
    tl_tree_explain(tree, at, "'%c' has no meaning here; write a column's name as [Any name]", *at);
    return NULL;
}

static const char *token_end(tl_tree *tree, const char *at, tl_token_kind *kind)
{
    if (tl_is_digit(*at) || (*at == '.' && tl_is_digit(at[1]))) {
        *kind = TL_TOKEN_NUMBER;
        return number_end(at);
    }
    if (is_word_byte(*at)) {
        *kind = TL_TOKEN_WORD;
        return word_end(at);
    }
    if (*at == '"' || *at == '\'' || *at == '[') {
        *kind = *at == '[' ? TL_TOKEN_NAME : TL_TOKEN_TEXT;
        return quoted_end(tree, at, *at == '[' ? ']' : *at);
    }
    if (*at == '@' && (at[1] == '[' || is_word_byte(at[1]))) {
        *kind = TL_TOKEN_VARIABLE;
        return at[1] == '[' ? quoted_end(tree, at + 1, ']') : word_end(at + 1);
    }
    if (*at == '#' && (at[1] == '{' || tl_is_digit(at[1]))) {
        *kind = TL_TOKEN_LINEAGE;
        return at[1] == '{' ? quoted_end(tree, at + 1, '}') : word_end(at + 1);
    }
    *kind = TL_TOKEN_SYMBOL;
    return symbol_end(tree, at);
}

tl_token tl_token_read(tl_tree *tree, const char *at)
{
    at += strspn(at, " \t\r\n");
    tl_token_kind kind = TL_TOKEN_END;
    const char *end = *at && !tree->status ? token_end(tree, at, &kind) : NULL;
    return end ? (tl_token){kind, {at, (size_t)(end - at)}} : (tl_token){TL_TOKEN_END, {at, 0}};
}

/* Reads what follows a backslash. Returns the character, or 0. */
static int32_t take_escape(const char **at)
{
    static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
    const char *letter = strchr(letters, **at);
    if (*(*at)++ != 'x')
        return letter ? meanings[letter - letters] : 0;
    int32_t code = 0;
    for (int i = 0; i < 4 && tl_hex_digit(**at) >= 0; i++)
        code = code * 16 + tl_hex_digit(*(*at)++);
    return code;
}

/* The same, and joins the two halves in which UTF-16 writes a character past U+FFFF. */
static int32_t take_character(const char **at)
{
    int32_t code = take_escape(at);
    if (code >> 10 == 0xd800 >> 10 && **at == '\\') {
        ++*at;
        int32_t low = take_escape(at);
        return low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : 0;
    }
    return utf8proc_codepoint_valid(code) ? code : 0;
}

/* No escape is shorter than what it means, so a copy of the source has room for the result. */
static const char *unquote(tl_tree *tree, tl_span source)
{
    char *text = tl_tree_copy(tree, source), *out = text;
    if (!text)
        return NULL;
    const char *end = source.data + source.size - 1;
    for (const char *at = source.data + 1; at < end;) {
        const char *first = at++;
        if (*end != '"' || *first != '\\') {
            at += *first == *end;
            *out++ = *first;
            continue;
        }
        int32_t code = take_character(&at);
        if (!code) {
            tl_tree_explain(tree, first, "this is no escape; write \\\\ for a backslash");
            return NULL;
        }
        out += utf8proc_encode_char(code, (uint8_t *)out);
    }
    *out = '\0';
    return text;
}

const char *tl_token_name(tl_tree *tree, tl_token token)
{
    tl_span name = token.source;
    if (token.kind == TL_TOKEN_VARIABLE)
        name = (tl_span){name.data + 1, name.size - 1};
    return *name.data == '[' ? unquote(tree, name) : tl_tree_copy(tree, name);
}

/* Takes a small letter, or its capital, off the end. */
static bool take_suffix(tl_span *text, char letter)
{
    bool found = text->size && (text->data[text->size - 1] | 0x20) == letter;
    text->size -= found;
    return found;
}

static int read_hexadecimal(tl_span digits, bool is_unsigned, tl_expr_node *node)
{
    uint64_t sum = 0;
    for (size_t i = 2; i < digits.size; i++) {
        int digit = tl_hex_digit(digits.data[i]);
        if (digit < 0 || sum >> 60)
            return digit < 0 ? -EINVAL : -ERANGE;
        sum = sum << 4 | (uint64_t)digit;
    }
    node->type = is_unsigned || sum > INT64_MAX ? TL_UINT : TL_INT;
    node->literal.unsigned_integer = sum;
    return digits.size > 2 ? 0 : -EINVAL;
}

static int read_as(tl_type type, tl_span digits, tl_expr_node *node)
{
    node->type = type;
    return tl_value_parse(type, node->scale, digits, &node->literal);
}

static int read_number(tl_span text, tl_expr_node *node)
{
    bool is_long = take_suffix(&text, 'l'), is_unsigned = take_suffix(&text, 'u');
    if (is_hexadecimal(text.data))
        return read_hexadecimal(text, is_unsigned, node);
    if (is_unsigned)
        return read_as(TL_UINT, text, node);
    if (take_suffix(&text, 'f'))
        return read_as(TL_FLOAT, text, node);
    const char *point = memchr(text.data, '.', text.size);
    if (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size) ||
        (point && is_long))
        return read_as(TL_DOUBLE, text, node);
    if (!point && read_as(TL_INT, text, node) == 0)
        return 0;
    node->scale = point ? (int)(text.data + text.size - point - 1) : 0;
    return node->scale > TL_DECIMAL_DIGITS ? -ERANGE : read_as(TL_DECIMAL, text, node);
}

tl_expr_node *tl_token_literal(tl_tree *tree, tl_token token)
{
    tl_expr_node *node = tl_tree_node(tree, TL_NODE_LITERAL, token.source);
    if (!node)
        return NULL;
    if (token.kind == TL_TOKEN_TEXT) {
        node->literal.text = tl_span_of(unquote(tree, token.source));
    } else {
        int result = read_number(token.source, node);
        if (result < 0)
            tl_tree_explain(tree, token.source.data, "%.*s%s %s", TL_EXCERPT(token.source),
                            result == -ERANGE
                                ? "does not fit its type; an exact number has up to 38 digits"
                                : "is not a number; write a column's name as [Any name]");
    }
    return tree->status ? NULL : node;
}
