/* lexer.h - the tokens of an expression, and the values of its literals. */
#ifndef TL_EXPR_LEXER_H
#define TL_EXPR_LEXER_H

#include "proto/expr/tree.h"

typedef enum {
    TL_TOKEN_END, /* also after a failure */
    TL_TOKEN_SYMBOL,
    TL_TOKEN_WORD,
    TL_TOKEN_NAME,     /* [Any name] */
    TL_TOKEN_LINEAGE,  /* #12 or #{...} */
    TL_TOKEN_VARIABLE, /* @Name or @[User::Name] */
    TL_TOKEN_NUMBER,
    TL_TOKEN_TEXT,
} tl_token_kind;

typedef struct {
    tl_token_kind kind;
    tl_span source;
} tl_token;

/* The first token from `at`, which points into the tree's text. */
tl_token tl_token_read(tl_tree *tree, const char *at);

/* What a word, name or variable names, without its marks. NULL if the tree has failed. */
const char *tl_token_name(tl_tree *tree, tl_token token);

/* The node for a number or a text, or NULL. */
tl_expr_node *tl_token_literal(tl_tree *tree, tl_token token);

#endif
