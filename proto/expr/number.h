/* number.h - one form for the numbers that are exact: integers, decimals and text. */
#ifndef TL_EXPR_NUMBER_H
#define TL_EXPR_NUMBER_H

#include "proto/expr/evaluate.h"
#include "proto/value/digits.h"
#include "proto/value/number_text.h"

typedef struct {
    tl_int128 units; /* of 10^-scale */
    int scale;
} tl_exact;

extern const char tl_overflows[], tl_not_a_number[], tl_divides_by_zero[];

/* Gives a node the type in which two numbers, or texts that stand for numbers, meet. */
void tl_expr_node_promote(tl_expr_node *self, const tl_expr_node *left, const tl_expr_node *right);

/* Gives a node the type of its first argument. */
bool tl_bind_same_number(tl_tree *tree, tl_expr_node *node);

/* Changes the scale, rounding half away from zero. False if that overflows. */
bool tl_exact_rescale(tl_exact *self, int scale);

/* These return NULL or the reason for failing, as a row function does. Blank text is NULL. */
const char *tl_exact_parse(tl_span text, tl_exact *exact);
const char *tl_expr_call_give_exact(tl_expr_call *self, tl_exact exact);
const char *tl_expr_call_give_real(tl_expr_call *self, double real);

static inline const char *tl_expr_call_exact(const tl_expr_call *self, size_t index,
                                             tl_exact *exact)
{
    const tl_value *value = &self->arguments[index];
    const tl_expr_node *node = self->node->arguments[index];
    if (node->type == TL_TEXT)
        return tl_exact_parse(value->text, exact);
    exact->units = node->type == TL_INT    ? (tl_int128)value->integer
                   : node->type == TL_UINT ? (tl_int128)value->unsigned_integer
                                           : value->decimal;
    exact->scale = node->scale;
    return NULL;
}

/* An argument that is a float or a double. */
static inline double tl_expr_call_real(const tl_expr_call *self, size_t index)
{
    const tl_value *value = &self->arguments[index];
    return tl_expr_call_type(self, index) == TL_FLOAT ? value->single : value->real;
}

#endif
