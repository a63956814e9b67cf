/* Three-valued logic, the choice between two values, and the tests for NULL. They work on
 * bitmaps, eight rows at a time. */
#include "proto/expr/number.h"
#include "proto/value/time_text.h"

static uint8_t *bitmap(tl_evaluation *pass, tl_buffer *buffer)
{
    return tl_evaluation_zeros(pass, buffer, tl_bitmap_size(pass->rows));
}

typedef struct {
    uint8_t *known, *truth;
} answer;

/* If this fails, the pass has no rows left to loop over. */
static answer begin_answer(tl_evaluation *pass, tl_expr_node *node)
{
    answer bits = {bitmap(pass, &node->validity), bitmap(pass, &node->values)};
    node->result = (tl_column){TL_BOOL, 0, bits.known, NULL, bits.truth};
    return bits;
}

/* Which of eight rows are known to have this value. */
static uint8_t rows_that_are(bool value, const tl_expr_node *node, size_t byte)
{
    return tl_expr_node_true(node, byte) ^ (value ? 0 : tl_expr_node_known(node, byte));
}

/* One value on either side decides the matter: false for &&, true for ||. */
static void evaluate_junction(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active)
{
    tl_expr_node *left = node->arguments[0], *right = node->arguments[1];
    bool decisive = node->function->variant;
    tl_evaluation_evaluate(pass, left, active);
    uint8_t *open = bitmap(pass, &node->branch);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++)
        open[byte] = active[byte] & ~rows_that_are(decisive, left, byte);
    tl_evaluation_evaluate(pass, right, open);

    answer bits = begin_answer(pass, node);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++) {
        uint8_t decided = ~open[byte] | rows_that_are(decisive, right, byte);
        bits.known[byte] =
            decided | (tl_expr_node_known(left, byte) & tl_expr_node_known(right, byte));
        bits.truth[byte] = decisive ? decided : ~decided;
    }
}

static void evaluate_not(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active)
{
    tl_evaluation_evaluate(pass, node->arguments[0], active);
    answer bits = begin_answer(pass, node);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++) {
        bits.known[byte] = tl_expr_node_known(node->arguments[0], byte);
        bits.truth[byte] = rows_that_are(false, node->arguments[0], byte);
    }
}

static void evaluate_is_null(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active)
{
    tl_evaluation_evaluate(pass, node->arguments[0], active);
    answer bits = begin_answer(pass, node);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++) {
        bits.known[byte] = 0xff;
        bits.truth[byte] = ~tl_expr_node_known(node->arguments[0], byte);
    }
}

static void evaluate_choice(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active)
{
    tl_expr_node *condition = node->arguments[0];
    tl_evaluation_evaluate(pass, condition, active);
    uint8_t *known = bitmap(pass, &node->validity), *taken = bitmap(pass, &node->branch);
    for (size_t side = 1; side <= 2; side++) {
        for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++)
            taken[byte] = active[byte] & rows_that_are(side == 1, condition, byte);
        tl_evaluation_evaluate(pass, node->arguments[side], taken);
        for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++)
            known[byte] |= taken[byte] & tl_expr_node_known(node->arguments[side], byte);
    }
    tl_evaluation_merge(pass, node, taken, node->arguments[2], node->arguments[1]);
}

static void evaluate_replace_null(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active)
{
    tl_expr_node *value = node->arguments[0], *other = node->arguments[1];
    tl_evaluation_evaluate(pass, value, active);
    uint8_t *known = bitmap(pass, &node->validity), *missing = bitmap(pass, &node->branch);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++)
        missing[byte] = active[byte] & ~tl_expr_node_known(value, byte);
    tl_evaluation_evaluate(pass, other, missing);
    for (size_t byte = 0, size = tl_bitmap_size(pass->rows); byte < size; byte++)
        known[byte] = active[byte] & (~missing[byte] | tl_expr_node_known(other, byte));
    tl_evaluation_merge(pass, node, missing, other, value);
}

static bool is_dated(tl_type type)
{
    return tl_type_is_temporal(type) && type != TL_TIME;
}

/* The sides get one type that holds both. */
static bool bind_choice(tl_tree *tree, tl_expr_node *node)
{
    const tl_expr_node *first = node->arguments[1], *second = node->arguments[2];
    if (tl_expr_node_is_number(first) && tl_expr_node_is_number(second)) {
        tl_expr_node_promote(node, first, second);
    } else if (first->type == TL_TEXT || second->type == TL_TEXT) {
        node->type = TL_TEXT;
    } else if (first->type == second->type || (is_dated(first->type) && is_dated(second->type))) {
        node->type = first->type > second->type ? first->type : second->type;
        node->scale = tl_larger_scale(first, second);
    } else {
        return tl_tree_fail(tree, node->source.data,
                            "one side of ':' is of type %s and the other %s; cast one of them",
                            tl_type_name(first->type), tl_type_name(second->type));
    }
    return tl_tree_convert(tree, &node->arguments[1], node->type, node->scale) &&
           tl_tree_convert(tree, &node->arguments[2], node->type, node->scale);
}

static bool bind_replace_null(tl_tree *tree, tl_expr_node *node)
{
    const tl_expr_node *value = node->arguments[0];
    node->type = value->type;
    node->scale = value->scale;
    node->numeric = value->numeric && tl_expr_node_is_number(node->arguments[1]);
    return tl_tree_convert(tree, &node->arguments[1], node->type, node->scale);
}

const tl_function tl_logic_functions[] = {
    {"&&", "bb", TL_BOOL, .evaluate = evaluate_junction, .variant = false},
    {"||", "bb", TL_BOOL, .evaluate = evaluate_junction, .variant = true},
    {"!", "b", TL_BOOL, .evaluate = evaluate_not},
    {"?:", "b**", .bind = bind_choice, .evaluate = evaluate_choice},
    {"ISNULL", "*", TL_BOOL, .evaluate = evaluate_is_null},
    {"REPLACENULL", "**", .bind = bind_replace_null, .evaluate = evaluate_replace_null},
    {0},
};
