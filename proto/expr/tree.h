/* tree.h - an expression as a tree, and the steps that make one: parse, then bind. */
#ifndef TL_EXPR_TREE_H
#define TL_EXPR_TREE_H

#include "proto/base/arena.h"
#include "proto/expr/scope.h"
#include "proto/rows/typed.h"

#define TL_ARGUMENTS_MAX 3

typedef struct tl_expr_node tl_expr_node;
typedef struct tl_function tl_function;
typedef struct tl_cast_type tl_cast_type;

typedef enum { TL_NODE_LITERAL, TL_NODE_COLUMN, TL_NODE_VARIABLE, TL_NODE_CALL } tl_expr_node_kind;

struct tl_expr_node {
    tl_expr_node_kind kind;
    tl_span source;
    int height;
    tl_expr_node *older; /* in the list of all the tree's nodes */

    tl_type type;
    int scale;
    bool numeric; /* text that arithmetic made: a number with as many places as each row needs */
    bool uniform; /* reads no column, so `result` has one row that stands for all */
    bool three_valued; /* a comparison that is NULL, as in SQL, if a side is not what it must be */

    /* For a text column in a filter. */
    tl_reading reading;
    bool measured; /* its reading bears on the answer */
    tl_typed_column typed;

    union {
        tl_value literal;
        struct {
            const char *name;
            const char *short_name; /* to try next: Name for [Component].[Name] */
            size_t column;
            const tl_value *variable;
        };
        struct { /* operators and casts are calls too */
            const tl_function *function;
            tl_expr_node *arguments[TL_ARGUMENTS_MAX];
            size_t count;
            const tl_cast_type *cast; /* NULL for a conversion that nobody wrote */
            const tl_locale *locale;  /* of a cast that was written, or NULL */
            int64_t detail;           /* a cast's length or precision, or a part of a date */
        };
    };

    tl_column result; /* the latest, which may lie in these buffers */
    tl_buffer validity, offsets, values, branch;
};

typedef struct {
    tl_arena arena;
    const char *text;
    tl_expr_node *root, *newest;
    tl_error error;
    int status;     /* of the first failure */
    bool undecided; /* which was that a column can be read in two ways */
} tl_tree;

/* Both return the status. The tree starts as all zeros, and must be freed even after a failure. */
int tl_tree_parse(tl_tree *self, const char *text);
int tl_tree_bind(tl_tree *self, const tl_expr_scope *scope);
void tl_tree_free(tl_tree *self);

/* These fail the tree, and return NULL or false, when they cannot do as asked. */
tl_expr_node *tl_tree_node(tl_tree *self, tl_expr_node_kind kind, tl_span source);
char *tl_tree_copy(tl_tree *self, tl_span text);

/* Puts a conversion above an argument, unless it has that type already. */
bool tl_tree_convert(tl_tree *self, tl_expr_node **argument, tl_type type, int scale);

/* Settles whether each argument of a call is read, or is taken as it was recorded. */
bool tl_tree_fit_readings(tl_tree *self, tl_expr_node *call);

/* Keeps the first failure, with the place in the text that `at` points to. */
void tl_tree_explain(tl_tree *self, const char *at, const char *format, ...) TL_PRINTF(3);
#define tl_tree_fail(self, at, ...) (tl_tree_explain(self, at, __VA_ARGS__), false)

/* Fails with "<source> is <type>, but <wanted>". */
bool tl_tree_refuse(tl_tree *self, const tl_expr_node *node, const char *wanted);

static inline bool tl_expr_node_is_number(const tl_expr_node *self)
{
    return self->numeric || tl_type_is_number(self->type);
}

static inline bool tl_expr_node_is_read(const tl_expr_node *self)
{
    return self->reading.type != TL_TEXT && self->type != TL_TEXT;
}

static inline int tl_larger_scale(const tl_expr_node *left, const tl_expr_node *right)
{
    return left->scale > right->scale ? left->scale : right->scale;
}

/* The start of a text, cut between characters, for "%.*s%s" in a message. */
int tl_excerpt_size(tl_span text);
#define TL_EXCERPT(text)                                                                           \
    tl_excerpt_size(text), (text).data, (size_t)tl_excerpt_size(text) < (text).size ? "..." : ""

#endif
