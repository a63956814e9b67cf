/* The parser uses precedence climbing. Every step returns its node, or NULL once the tree has
 * failed. */
#include "proto/base/names.h"
#include "proto/expr/cast.h"
#include "proto/expr/lexer.h"
#include "proto/value/digits.h"

enum {
    LENGTH_MAX = 1 << 16,
    NESTING_MAX = 256, /* these two bound the stack: while parsing, and afterwards */
    HEIGHT_MAX = 1024,
};

/* Loosest first. */
enum { CHOICE, OR, AND, NOT, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SUM, PRODUCT, PREFIX };

typedef struct {
    const char *spelling, *function;
    int precedence;
} notation;

static const notation infixes[] = {
    {"?", "?:", CHOICE},
    {"||", "||", OR},
    {"or", "||", OR},
    {"&&", "&&", AND},
    {"and", "&&", AND},
    {"|", "|", BIT_OR},
    {"^", "^", BIT_XOR},
    {"&", "&", BIT_AND},
    {"==", "==", EQUALITY},
    {"=", "==", EQUALITY},
    {"!=", "!=", EQUALITY},
    {"<>", "!=", EQUALITY},
    {"is", "ISNULL", EQUALITY},
    {"<", "<", ORDER},
    {"<=", "<=", ORDER},
    {">", ">", ORDER},
    {">=", ">=", ORDER},
    {"+", "+", SUM},
    {"-", "-", SUM},
    {"*", "*", PRODUCT},
    {"/", "/", PRODUCT},
    {"%", "%", PRODUCT},
    {0},
};

static const notation prefixes[] = {
    {"-", "-x", PREFIX}, {"!", "!", PREFIX}, {"~", "~", PREFIX}, {"not", "!", NOT}, {0},
};

typedef struct {
    tl_tree *tree;
    tl_token token;  /* the next */
    const char *end; /* of the one before */
    int nesting;
} parser;

static tl_expr_node *parse(parser *self, int loosest);

static tl_token advance(parser *self)
{
    tl_token taken = self->token;
    self->end = taken.source.data + taken.source.size;
    self->token = tl_token_read(self->tree, self->end);
    return taken;
}

static bool at(const parser *self, const char *spelling)
{
    return tl_span_is_word(self->token.source, spelling);
}

static bool take(parser *self, const char *spelling)
{
    bool found = at(self, spelling);
    if (found)
        advance(self);
    return found;
}

static const notation *notation_at(const parser *self, const notation *table)
{
    while (table->spelling && !at(self, table->spelling))
        table++;
    return table->spelling ? table : NULL;
}

static tl_expr_node *expected(parser *self, const char *wanted)
{
    tl_span found = self->token.source;
    if (self->token.kind == TL_TOKEN_END)
        tl_tree_explain(self->tree, found.data, "expected %s, but the expression ends", wanted);
    else
        tl_tree_explain(self->tree, found.data, "expected %s, but found '%.*s%s'", wanted,
                        TL_EXCERPT(found));
    return NULL;
}

static tl_expr_node *node_since(parser *self, tl_expr_node_kind kind, const char *start)
{
    return tl_tree_node(self->tree, kind, (tl_span){start, (size_t)(self->end - start)});
}

static const tl_function *const families[] = {
    tl_logic_functions, tl_compare_functions, tl_arithmetic_functions,
    tl_math_functions,  tl_text_functions,    tl_date_functions,
};

/* Ignores case. Returns NULL with the nearest name in the message. */
static const tl_function *find_function(const char *name, tl_error *error)
{
    for (size_t i = 0; i < TL_COUNT(families); i++)
        for (const tl_function *function = families[i]; function->name; function++)
            if (tl_name_equal(function->name, name))
                return function;

    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(families); i++)
        for (const tl_function *function = families[i]; function->name; function++)
            if (*function->name >= 'A' && *function->name <= 'Z')
                tl_nearest_offer(&nearest, function->name);
    tl_nearest_explain(&nearest, "function", error);
    return NULL;
}

static tl_expr_node *call(parser *self, const char *start, const tl_function *function,
                          tl_expr_node *const *arguments)
{
    tl_expr_node *node = self->tree->status ? NULL : node_since(self, TL_NODE_CALL, start);
    if (!node)
        return NULL;
    node->function = function;
    node->type = function->type;
    for (; node->count < TL_ARGUMENTS_MAX && arguments[node->count]; node->count++) {
        tl_expr_node *argument = node->arguments[node->count] = arguments[node->count];
        if (node->height <= argument->height)
            node->height = argument->height + 1;
    }
    if (node->height <= HEIGHT_MAX)
        return node;
    tl_tree_explain(self->tree, self->end, "more than %d operations in a chain; split it up",
                    HEIGHT_MAX);
    return NULL;
}

static tl_expr_node *unary(parser *self, const char *start, const char *name, tl_expr_node *operand)
{
    return call(self, start, find_function(name, NULL),
                (tl_expr_node *[TL_ARGUMENTS_MAX]){operand});
}

/* Reads `DT_NUMERIC, 10, 2)`. */
static bool parse_type(parser *self, tl_cast *cast)
{
    const char *start = self->token.source.data;
    if (self->token.kind != TL_TOKEN_WORD)
        return expected(self, "a type such as DT_I4");
    *cast = (tl_cast){.name = tl_token_name(self->tree, advance(self))};
    while (cast->count < TL_COUNT(cast->numbers) && take(self, ",")) {
        tl_value number;
        if (tl_value_parse(TL_INT, 0, self->token.source, &number) < 0)
            return expected(self, "a whole number");
        cast->numbers[cast->count++] = number.integer;
        advance(self);
    }
    if (!take(self, ")"))
        return expected(self, "')'");
    return !self->tree->status && tl_cast_resolve(cast, self->tree, start);
}

static tl_expr_node *parse_cast(parser *self, const char *start)
{
    tl_cast cast = {0};
    if (!parse_type(self, &cast))
        return NULL;
    tl_expr_node *operand = parse(self, PREFIX);
    tl_expr_node *node =
        call(self, start, &tl_cast_function, (tl_expr_node *[TL_ARGUMENTS_MAX]){operand});
    if (node) {
        node->cast = cast.target;
        node->type = cast.type;
        node->scale = cast.scale;
        node->detail = cast.size;
    }
    return node;
}

static tl_expr_node *parse_null(parser *self, const char *start)
{
    tl_cast cast = {0};
    if (!take(self, "("))
        tl_tree_explain(self->tree, start,
                        "NULL needs a type, as in NULL(DT_I4); to test for it, write x IS NULL");
    tl_expr_node *node = parse_type(self, &cast) ? node_since(self, TL_NODE_LITERAL, start) : NULL;
    if (node) {
        node->type = cast.type;
        node->scale = cast.scale;
        node->literal.null = true;
    }
    return node;
}

static tl_expr_node *parse_function(parser *self, const char *start, const char *name)
{
    tl_error error;
    const tl_function *function = find_function(name, &error);
    if (!function) {
        tl_tree_explain(self->tree, start, "%s", error.text);
        return NULL;
    }
    tl_expr_node *arguments[TL_ARGUMENTS_MAX] = {0};
    size_t count = 0, wanted = strlen(function->parameters);
    for (; !take(self, ")"); count++) {
        tl_expr_node *argument =
            !count || take(self, ",") ? parse(self, CHOICE) : expected(self, "',' or ')'");
        if (!argument)
            return NULL;
        if (count < wanted)
            arguments[count] = argument;
    }
    if (count != wanted)
        tl_tree_explain(self->tree, start, "%s takes %zu argument%s, not %zu", function->name,
                        wanted, wanted == 1 ? "" : "s", count);
    return call(self, start, function, arguments);
}

/* A lineage id that SSIS wrote ends in ".Columns[Name]}". */
static const char *column_of_lineage(parser *self, const char *id)
{
    static const char mark[] = "Columns[";
    const char *found = strstr(id, mark), *end = strrchr(id, ']');
    if (!found || !end || end < found)
        return NULL;
    found += strlen(mark);
    return tl_tree_copy(self->tree, (tl_span){found, (size_t)(end - found)});
}

static bool is_name(tl_token token)
{
    return token.kind == TL_TOKEN_WORD || token.kind == TL_TOKEN_NAME;
}

static tl_expr_node *parse_name(parser *self)
{
    tl_token token = advance(self);
    const char *name = tl_token_name(self->tree, token), *short_name = NULL;
    if (!name)
        return NULL;
    if (is_name(token) && take(self, "("))
        return parse_function(self, token.source.data, name);
    if (token.kind == TL_TOKEN_LINEAGE)
        short_name = column_of_lineage(self, name);
    if (is_name(token) && take(self, ".")) {
        if (!is_name(self->token))
            return expected(self, "a column's name");
        short_name = tl_token_name(self->tree, advance(self));
        name = short_name ? tl_arena_printf(&self->tree->arena, "%s.%s", name, short_name) : NULL;
    }
    tl_expr_node *node =
        node_since(self, token.kind == TL_TOKEN_VARIABLE ? TL_NODE_VARIABLE : TL_NODE_COLUMN,
                   token.source.data);
    if (node) {
        node->name = name ? name : short_name;
        node->short_name = short_name;
    }
    return node;
}

static tl_expr_node *parse_boolean(parser *self)
{
    bool truth = at(self, "true");
    tl_expr_node *node = node_since(self, TL_NODE_LITERAL, advance(self).source.data);
    if (node) {
        node->type = TL_BOOL;
        node->literal.boolean = truth;
    }
    return node;
}

/* After "(". A column may be called dt_start, so a type is told by its name or its numbers. */
static bool at_type(parser *self)
{
    tl_span word = self->token.source;
    if (self->token.kind != TL_TOKEN_WORD || word.size < 3 ||
        !tl_span_is_word((tl_span){word.data, 3}, "dt_"))
        return false;
    tl_token second = tl_token_read(self->tree, word.data + word.size);
    if (!tl_span_is_word(second.source, ")"))
        return tl_span_is_word(second.source, ",");
    parser ahead = {self->tree, tl_token_read(self->tree, second.source.data + 1)};
    const char *name = tl_token_name(self->tree, self->token);
    return (name && tl_cast_type_exists(name)) ||
           !(ahead.token.kind == TL_TOKEN_END || notation_at(&ahead, infixes) || at(&ahead, ")") ||
             at(&ahead, ",") || at(&ahead, ":"));
}

static tl_expr_node *parse_operand(parser *self)
{
    const char *start = self->token.source.data;
    const notation *prefix = notation_at(self, prefixes);
    if (prefix) {
        advance(self);
        return unary(self, start, prefix->function, parse(self, prefix->precedence));
    }
    if (take(self, "(")) {
        if (at_type(self))
            return parse_cast(self, start);
        tl_expr_node *inner = parse(self, CHOICE);
        return take(self, ")") ? inner : expected(self, "')'");
    }
    if (take(self, "null"))
        return parse_null(self, start);
    if (at(self, "true") || at(self, "false"))
        return parse_boolean(self);
    if (self->token.kind == TL_TOKEN_NUMBER || self->token.kind == TL_TOKEN_TEXT)
        return tl_token_literal(self->tree, advance(self));
    if (self->token.kind == TL_TOKEN_END || self->token.kind == TL_TOKEN_SYMBOL ||
        at(self, "and") || at(self, "or"))
        return expected(self, "a value");
    return parse_name(self);
}

static tl_expr_node *parse_infix(parser *self, const char *start, tl_expr_node *left,
                                 const notation *infix)
{
    if (take(self, "is")) {
        bool negated = take(self, "not");
        if (!take(self, "null"))
            return expected(self, "NULL");
        tl_expr_node *test = unary(self, start, infix->function, left);
        return negated ? unary(self, start, "!", test) : test;
    }
    advance(self);
    tl_expr_node *arguments[TL_ARGUMENTS_MAX] = {left};
    if (infix->precedence == CHOICE) {
        arguments[1] = parse(self, CHOICE);
        arguments[2] = take(self, ":") ? parse(self, CHOICE) : expected(self, "':'");
    } else {
        arguments[1] = parse(self, infix->precedence + 1);
    }
    return call(self, start, find_function(infix->function, NULL), arguments);
}

static tl_expr_node *parse(parser *self, int loosest)
{
    const char *start = self->token.source.data;
    if (self->nesting > NESTING_MAX)
        tl_tree_explain(self->tree, start, "nested more than %d deep; split it up", NESTING_MAX);
    if (self->tree->status)
        return NULL;
    self->nesting++;
    tl_expr_node *node = parse_operand(self);
    const notation *infix;
    while (node && (infix = notation_at(self, infixes)) && infix->precedence >= loosest)
        node = parse_infix(self, start, node, infix);
    self->nesting--;
    return self->tree->status ? NULL : node;
}

int tl_tree_parse(tl_tree *self, const char *text)
{
    size_t size = strnlen(text, LENGTH_MAX + 1);
    if (size > LENGTH_MAX)
        return self->status =
                   tl_fail(&self->error, -EINVAL,
                           "the expression is longer than %d bytes; split it up", LENGTH_MAX);
    self->text = tl_tree_copy(self, (tl_span){text, size});
    if (!self->text)
        return self->status;
    parser state = {self, tl_token_read(self, self->text)};
    self->root = parse(&state, CHOICE);
    if (state.token.kind != TL_TOKEN_END) {
        bool split_name = self->root && state.token.kind == TL_TOKEN_WORD;
        expected(&state, "an operator");
        if (split_name)
            tl_error_append(&self->error, "; write a name with spaces as [Any name]");
    }
    return self->status;
}
