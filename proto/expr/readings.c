/* In a filter, a text column stands for its values, as it does in SQL. These are the exceptions,
 * which a call makes for its arguments before they are checked. */
#include "proto/expr/cast.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

static bool is_call(const tl_expr_node *node, const char *name)
{
    return node->function->name && strcmp(node->function->name, name) == 0;
}

static void use_recorded_text(tl_expr_node *node)
{
    if (!tl_expr_node_is_read(node))
        return;
    node->type = TL_TEXT;
    node->scale = 0;
    node->measured = false;
}

static bool is_literal(const tl_expr_node *node)
{
    return node->kind == TL_NODE_LITERAL && !node->literal.null;
}

static void set_literal(tl_expr_node *node, tl_type type, int scale, tl_value value)
{
    node->type = type;
    node->scale = scale;
    node->literal = value;
}

/* A value in quotes may be spelt as the column's are. One that is no such value, as in
 * `amount = 'n/a'` or `day > '2026-03'`, is compared with the recorded text. */
static void meet_quoted(tl_expr_node *column, tl_expr_node *quoted, bool orders)
{
    tl_span text = quoted->literal.text;
    tl_moment moment;
    tl_value value;
    if (tl_type_is_temporal(column->type) && tl_moment_parse(text, &moment) == 0)
        return;
    tl_reading reading = column->reading;
    if (tl_type_is_temporal(reading.type)) {
        reading.type = TL_TIMESTAMPTZ;
        reading.scale = reading.scale > 6 ? reading.scale : 6;
    }
    if (tl_reading_read(&reading, text, &value) && !value.null)
        set_literal(quoted, reading.type, reading.scale, value);
    else if (!(tl_type_is_number(column->type) && tl_text_is_number(text)) &&
             !(orders && reading.year_last))
        use_recorded_text(column);
}

static bool refuse_if_open(tl_tree *tree, tl_expr_node *column)
{
    column->measured = true;
    if (column->reading.doubt != TL_DOUBT_MARK && column->reading.doubt != TL_DOUBT_DATE_ORDER)
        return true;
    if (!tree->status) {
        tl_reading_explain(&column->reading, column->name, &tree->error);
        tree->status = -EINVAL;
        tree->undecided = true;
    }
    return false;
}

static bool meet(tl_tree *tree, tl_expr_node *column, tl_expr_node *other, bool orders)
{
    tl_moment moment;
    bool quoted = is_literal(other) && other->type == TL_TEXT;
    if (tl_expr_node_is_read(column)) {
        /* A spreadsheet may have saved its dates as counts of days. */
        if (quoted && tl_type_is_number(column->type) && !tl_text_is_number(other->literal.text) &&
            tl_moment_parse(other->literal.text, &moment) == 0 && moment.has_date)
            return tl_tree_fail(tree, other->source.data,
                                "%s holds numbers, so it cannot be compared with a date",
                                column->name);
        if (quoted)
            meet_quoted(column, other, orders);
        else if (column->type == TL_BOOL && is_literal(other) && other->type == TL_INT &&
                 other->literal.unsigned_integer <= 1)
            set_literal(other, TL_BOOL, 0, (tl_value){.boolean = other->literal.integer});
        else if (!orders && other->kind == TL_NODE_COLUMN && other->reading.doubt == TL_DOUBT_CODES)
            use_recorded_text(column);
        return true;
    }
    /* The code 1E3 is not the code 1000. */
    if (!orders && column->reading.doubt == TL_DOUBT_CODES && is_literal(other) && !quoted &&
        tl_text_is_number(other->source)) {
        column->measured = true;
        set_literal(other, TL_TEXT, 0, (tl_value){.text = other->source});
    }
    bool needs_value = other->type != TL_TEXT || other->numeric || (orders && !quoted) ||
                       (column->reading.doubt == TL_DOUBT_MARK && orders) ||
                       (quoted && column->reading.doubt == TL_DOUBT_DATE_ORDER &&
                        (orders || tl_moment_parse(other->literal.text, &moment) == 0));
    return !needs_value || refuse_if_open(tree, column);
}

static bool fit_comparison(tl_tree *tree, tl_expr_node *node)
{
    tl_expr_node **sides = node->arguments;
    bool orders = !is_call(node, "==") && !is_call(node, "!=");
    node->three_valued = true;
    for (size_t i = 0; i < 2; i++)
        if (sides[i]->kind == TL_NODE_COLUMN && !meet(tree, sides[i], sides[!i], orders))
            return false;
    return true;
}

static bool is_plain_text(const tl_expr_node *node)
{
    return node->type == TL_TEXT && !node->numeric;
}

bool tl_tree_fit_readings(tl_tree *self, tl_expr_node *call)
{
    for (const tl_function *each = tl_compare_functions; each->name; each++)
        if (call->function == each)
            return fit_comparison(self, call);
    tl_expr_node **arguments = call->arguments;
    bool joins = is_call(call, "+") && (is_plain_text(arguments[0]) || is_plain_text(arguments[1]));
    bool replaces = is_call(call, "REPLACENULL") && is_plain_text(arguments[1]);
    for (size_t i = 0; i < call->count; i++) {
        tl_expr_node *argument = arguments[i];
        char parameter = call->function->parameters[i];
        if (parameter == 't' || joins || replaces ||
            (call->cast && tl_type_is_variable(call->type)))
            use_recorded_text(argument);
        else if (is_call(call, "/") && tl_expr_node_is_read(argument) && argument->type == TL_INT)
            argument->type = argument->reading.type = TL_DECIMAL; /* so that 7 / 2 is 3.5 */
        else if (argument->kind == TL_NODE_COLUMN && strchr("nird", parameter) &&
                 !refuse_if_open(self, argument))
            return false;
    }
    return true;
}
