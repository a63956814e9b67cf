/* Gives each name its column or variable, and each node its type. */
#include "proto/base/names.h"
#include "proto/expr/cast.h"

static bool bind_column(tl_tree *tree, tl_expr_node *node, const tl_expr_scope *scope)
{
    const tl_schema *schema = &scope->schema;
    tl_error error;
    int index = tl_schema_find(schema, node->name, node->short_name ? NULL : &error);
    if (index < 0 && node->short_name)
        index = tl_schema_find(schema, node->short_name, &error);
    if (index < 0)
        return tl_tree_fail(tree, node->source.data, "%s", error.text);
    const tl_field *field = &schema->fields[index];
    node->column = (size_t)index;
    node->type = field->type;
    node->scale = field->scale;
    if (field->type == TL_TEXT && scope->reading_of) {
        tree->status =
            scope->reading_of(scope->context, node->column, &node->reading, &tree->error);
        if (tree->status)
            return false;
        node->type = node->reading.type;
        node->scale = node->reading.scale;
        node->measured = tl_expr_node_is_read(node);
    }
    node->name = tl_tree_copy(tree, tl_span_of(field->name));
    return node->name;
}

/* A name without a namespace is a variable of any. */
static const char *comparable_name(const tl_variable *variable, const char *wanted)
{
    const char *mark = strstr(variable->field.name, "::");
    return mark && !strstr(wanted, "::") ? mark + 2 : variable->field.name;
}

static bool bind_variable(tl_tree *tree, tl_expr_node *node, const tl_expr_scope *scope)
{
    for (size_t i = 0; i < scope->variable_count; i++) {
        const tl_variable *variable = scope->variables[i];
        if (strcmp(comparable_name(variable, node->name), node->name) != 0)
            continue;
        node->variable = &variable->value;
        node->type = variable->field.type;
        node->scale = variable->field.scale;
        return true;
    }
    tl_nearest nearest = {.wanted = node->name};
    for (size_t i = 0; i < scope->variable_count; i++)
        tl_nearest_offer(&nearest, comparable_name(scope->variables[i], node->name));
    tl_error error;
    tl_nearest_explain(&nearest, "variable", &error);
    return tl_tree_fail(tree, node->source.data, "%s", error.text);
}

bool tl_tree_convert(tl_tree *self, tl_expr_node **argument, tl_type type, int scale)
{
    tl_expr_node *from = *argument;
    if (from->type == type && from->scale == scale)
        return true;
    tl_expr_node *node = tl_tree_node(self, TL_NODE_CALL, from->source);
    if (!node)
        return false;
    node->function = &tl_cast_function;
    node->arguments[node->count++] = from;
    node->type = type;
    node->scale = scale;
    node->uniform = from->uniform;
    *argument = node;
    return tl_cast_function.bind(self, node);
}

static bool bind_argument(tl_tree *tree, tl_expr_node **argument, char parameter)
{
    tl_type type = (*argument)->type;
    if (strchr("nir", parameter) && type != TL_TEXT && !tl_type_is_number(type))
        return tl_tree_refuse(tree, *argument, "a number is needed here");
    if (parameter == 'd' && type != TL_TEXT && !tl_type_is_temporal(type))
        return tl_tree_refuse(tree, *argument, "a date is needed here");
    if (parameter == 'b' && type != TL_BOOL)
        return tl_tree_refuse(tree, *argument,
                              "true or false is needed here; compare it with something");
    if (!strchr("tir", parameter))
        return true;
    return tl_tree_convert(tree, argument,
                           parameter == 't'   ? TL_TEXT
                           : parameter == 'i' ? TL_INT
                                              : TL_DOUBLE,
                           0);
}

/* Text in quotes that stands for a date is read by the locale, as in "7/4/2003" < GETDATE(). */
static bool respell_date(tl_tree *tree, tl_expr_node *call, size_t index, const tl_locale *locale)
{
    tl_expr_node *text = call->arguments[index];
    char parameter = call->function->parameters[index];
    bool meets_date =
        parameter == '*' && call->count == 2 && tl_type_is_temporal(call->arguments[!index]->type);
    if (text->kind != TL_NODE_LITERAL || text->type != TL_TEXT || !text->literal.text.size ||
        (parameter != 'd' && !meets_date))
        return true;
    tl_buffer plain = {0};
    if (!tl_locale_respell_moment(locale, text->literal.text, &plain) && !plain.failed)
        text->literal.text = tl_span_of(tl_tree_copy(tree, tl_buffer_span(&plain)));
    tl_buffer_free(&plain);
    return !tree->status;
}

static bool bind_node(tl_tree *tree, tl_expr_node *node, const tl_expr_scope *scope)
{
    if (node->kind == TL_NODE_COLUMN)
        return bind_column(tree, node, scope);
    node->uniform = true;
    if (node->kind != TL_NODE_CALL)
        return node->kind == TL_NODE_LITERAL || bind_variable(tree, node, scope);
    for (size_t i = 0; i < node->count; i++)
        if (!bind_node(tree, node->arguments[i], scope))
            return false;
    if (scope->reading_of && !tl_tree_fit_readings(tree, node))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        if ((scope->locale && !respell_date(tree, node, i, scope->locale)) ||
            !bind_argument(tree, &node->arguments[i], node->function->parameters[i]))
            return false;
        node->uniform &= node->arguments[i]->uniform;
    }
    node->locale = node->cast ? scope->locale : NULL;
    return !node->function->bind || node->function->bind(tree, node);
}

int tl_tree_bind(tl_tree *self, const tl_expr_scope *scope)
{
    bind_node(self, self->root, scope);
    return self->status;
}
