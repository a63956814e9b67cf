/* function.h - what a function or an operator is. Each family has a file that ends in its table.
 *
 * To add one, write what it does to one row and give it a line there. Whole columns, NULLs,
 * constants and the wording of errors are seen to in evaluate.c. */
#ifndef TL_EXPR_FUNCTION_H
#define TL_EXPR_FUNCTION_H

#include "proto/expr/evaluate.h"

struct tl_function {
    const char *name;

    /* A letter for each argument, which is converted if need be:
     *   t  text        i  integer        n  any number, or text
     *   b  Boolean     r  double         d  any date or time, or text        *  anything */
    const char *parameters;
    tl_type type;

    /* Answers for one row, in which no argument is NULL. Returns NULL, or why it cannot. */
    const char *(*row)(tl_expr_call *call);

    /* Optional. Checks the arguments further, and may set another type. */
    bool (*bind)(tl_tree *tree, tl_expr_node *node);

    /* Optional. Answers for all the live rows faster, or returns false to leave them to `row`. */
    bool (*column)(tl_expr_call *call);

    /* In place of `row`, for those that look at NULLs or choose which arguments to evaluate. */
    void (*evaluate)(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active);

    long variant; /* tells apart those that share code */
};

/* Each ends with an entry that has no name. */
extern const tl_function tl_logic_functions[], tl_compare_functions[], tl_arithmetic_functions[],
    tl_math_functions[], tl_text_functions[], tl_date_functions[];

/* By its name, in any case. Returns NULL with the nearest name in the message. */
const tl_function *tl_function_find(const char *name, tl_error *error);

static inline bool tl_expr_node_is_number(const tl_expr_node *self)
{
    return self->numeric || tl_type_is_number(self->type);
}

static inline int tl_larger_scale(const tl_expr_node *left, const tl_expr_node *right)
{
    return left->scale > right->scale ? left->scale : right->scale;
}

#endif
