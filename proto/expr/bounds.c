/* Finds the comparisons of a column with a constant that a condition depends on. */
#include "proto/expr/function.h"
#include "proto/value/value_text.h"

static bool is_call(const tl_expr_node *node, const char *name)
{
    return node->kind == TL_NODE_CALL && strcmp(node->function->name, name) == 0;
}

/* Only text and numbers, as they were written. */
static bool read_constant(tl_tree *tree, const tl_expr_node *node, tl_bound *bound)
{
    bool negated = is_call(node, "-x");
    if (negated)
        node = node->arguments[0];
    bound->numeric = tl_expr_node_is_number(node);
    if (node->kind != TL_NODE_LITERAL || node->literal.null ||
        (!bound->numeric && (negated || node->type != TL_TEXT)))
        return false;
    tl_buffer text = {0};
    tl_buffer_add_text(&text, negated ? "-" : "");
    tl_value_print(node->type, node->scale, &node->literal, &text);
    const char *copy =
        text.failed ? NULL : tl_arena_copy(&tree->arena, tl_buffer_span(&text).data, text.size);
    bound->text = (tl_span){copy, text.size};
    tl_buffer_free(&text);
    return copy != NULL;
}

static bool read_bound(tl_tree *tree, const tl_expr_node *node, tl_bound *bound)
{
    bool less = is_call(node, "<") || is_call(node, "<=");
    bool greater = is_call(node, ">") || is_call(node, ">=");
    if (!less && !greater && !is_call(node, "=="))
        return false;
    bool mirrored = node->arguments[0]->kind != TL_NODE_COLUMN;
    const tl_expr_node *column = node->arguments[mirrored];
    if (column->kind != TL_NODE_COLUMN)
        return false;
    bound->column = column->column;
    bound->below = mirrored ? greater : less;
    bound->above = mirrored ? less : greater;
    return read_constant(tree, node->arguments[!mirrored], bound);
}

size_t tl_tree_bounds(tl_tree *self, const tl_expr_node *node, tl_bound *bounds, size_t most)
{
    if (!is_call(node, "&&"))
        return most && read_bound(self, node, bounds);
    size_t found = tl_tree_bounds(self, node->arguments[0], bounds, most);
    return found + tl_tree_bounds(self, node->arguments[1], bounds + found, most - found);
}
