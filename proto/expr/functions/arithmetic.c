/* + - * / % and the bit operators. Nothing wraps round, and only a quotient is ever rounded. */
#include "proto/expr/cast.h"
#include "proto/expr/number.h"

enum { QUOTIENT_PLACES = 12, QUOTIENT_EXTRA_PLACES = 6 };

const char tl_divides_by_zero[] = "division by zero";

static int quotient_scale(int dividend_scale)
{
    int scale = dividend_scale + QUOTIENT_EXTRA_PLACES;
    return scale < QUOTIENT_PLACES     ? QUOTIENT_PLACES
           : scale > TL_DECIMAL_DIGITS ? TL_DECIMAL_DIGITS
                                       : scale;
}

/* The next digit of a long division. Ten additions, as ten times the rest may not fit. */
static unsigned next_digit(tl_uint128 *rest, tl_uint128 divisor)
{
    unsigned digit = 0;
    tl_uint128 sum = 0;
    for (int i = 0; i < 10; i++) {
        sum += *rest;
        if (sum >= divisor) {
            sum -= divisor;
            digit++;
        }
    }
    *rest = sum;
    return digit;
}

/* Rounds half away from zero. */
static bool divide(tl_exact *left, tl_exact right, int scale)
{
    tl_uint128 dividend = tl_magnitude(left->units), divisor = tl_magnitude(right.units), scaled;
    int places = scale - left->scale + right.scale;
    if (places <= TL_DECIMAL_DIGITS &&
        !__builtin_mul_overflow(dividend, tl_power_of_ten(places), &scaled)) {
        dividend = scaled;
        places = 0;
    }
    tl_uint128 quotient = dividend / divisor, rest = dividend - quotient * divisor;
    for (; places; places--)
        if (__builtin_mul_overflow(quotient, 10, &quotient) ||
            __builtin_add_overflow(quotient, next_digit(&rest, divisor), &quotient))
            return false;
    int sign = (left->units < 0) == (right.units < 0) ? 1 : -1;
    left->scale = scale;
    return !__builtin_add_overflow(quotient, (int)(rest >= divisor - rest), &quotient) &&
           !__builtin_mul_overflow(quotient, sign, &left->units);
}

static void drop_zeros(tl_exact *self, int fewest_places)
{
    for (; self->scale > fewest_places && self->units % 10 == 0; self->scale--)
        self->units /= 10;
}

/* Leaves the result in `left`. False if it overflows. */
static bool operate(const tl_expr_node *node, tl_exact *left, tl_exact right)
{
    int operation = node->function->variant, places = left->scale;
    if (operation == '*') {
        left->scale += right.scale;
        return left->scale <= TL_DECIMAL_DIGITS &&
               !__builtin_mul_overflow(left->units, right.units, &left->units);
    }
    if (operation == '/' && tl_type_is_integer(node->type)) {
        left->units /= right.units;
        return true;
    }
    if (operation == '/') {
        bool fits = divide(left, right, quotient_scale(places));
        if (node->numeric)
            drop_zeros(left, places);
        return fits;
    }
    if (places != right.scale && !(places < right.scale ? tl_exact_rescale(left, right.scale)
                                                        : tl_exact_rescale(&right, places)))
        return false;
    if (operation == '+')
        return !__builtin_add_overflow(left->units, right.units, &left->units);
    if (operation == '-')
        return !__builtin_sub_overflow(left->units, right.units, &left->units);
    left->units = right.units < -1 || right.units > 1 ? left->units % right.units : 0;
    return true;
}

static const char *exact_row(tl_expr_call *call)
{
    tl_exact left, right;
    const char *reason;
    if ((reason = tl_expr_call_exact(call, 0, &left)) ||
        (reason = tl_expr_call_exact(call, 1, &right)))
        return reason;
    int operation = call->node->function->variant;
    if (right.units == 0 && (operation == '/' || operation == '%'))
        return tl_divides_by_zero;
    return operate(call->node, &left, right) ? tl_expr_call_give_exact(call, left) : tl_overflows;
}

static const char *real_row(tl_expr_call *call)
{
    double left = tl_expr_call_real(call, 0), right = tl_expr_call_real(call, 1);
    switch (call->node->function->variant) {
    case '+':
        return tl_expr_call_give_real(call, left + right);
    case '-':
        return tl_expr_call_give_real(call, left - right);
    case '*':
        return tl_expr_call_give_real(call, left * right);
    default:
        return right == 0 ? tl_divides_by_zero : tl_expr_call_give_real(call, left / right);
    }
}

static const char *arithmetic_row(tl_expr_call *call)
{
    if (call->node->type != TL_TEXT || call->node->numeric)
        return tl_type_is_real(call->node->type) ? real_row(call) : exact_row(call);
    const char *reason = tl_expr_call_add(call, call->arguments[0].text);
    return reason ? reason : tl_expr_call_add(call, call->arguments[1].text);
}

static inline bool operate_on_integers(int operation, int64_t left, int64_t right, int64_t *out)
{
    if (operation == '+')
        return !__builtin_add_overflow(left, right, out);
    if (operation == '-')
        return !__builtin_sub_overflow(left, right, out);
    if (operation == '*')
        return !__builtin_mul_overflow(left, right, out);
    if (right == 0 || (right == -1 && left == INT64_MIN))
        return false;
    *out = operation == '/' ? left / right : left % right;
    return true;
}

/* Two signed integers. A row that fails is left for the slow way to explain. */
static bool integer_column(tl_expr_call *call)
{
    const tl_expr_node *left = call->node->arguments[0], *right = call->node->arguments[1];
    if (left->type != TL_INT || right->type != TL_INT)
        return false;
    const int64_t *lefts = left->result.values, *rights = right->result.values;
    size_t left_step = !left->uniform, right_step = !right->uniform;
    int64_t *out = (int64_t *)call->node->values.data;
    int operation = call->node->function->variant;
    for (size_t row = 0, rows = call->pass->rows; row < rows; row++)
        if (tl_bit(call->live, row) && !operate_on_integers(operation, lefts[row * left_step],
                                                            rights[row * right_step], &out[row]))
            return false;
    return true;
}

static bool bind_arithmetic(tl_tree *tree, tl_expr_node *node)
{
    const tl_expr_node *left = node->arguments[0], *right = node->arguments[1];
    int operation = node->function->variant;
    tl_expr_node_promote(node, left, right);
    if (tl_type_is_real(node->type)) {
        if (operation == '%')
            return tl_tree_refuse(tree, tl_type_is_real(left->type) ? left : right,
                                  "% needs exact numbers; cast it with (DT_I8)");
        return tl_tree_convert(tree, &node->arguments[0], node->type, 0) &&
               tl_tree_convert(tree, &node->arguments[1], node->type, 0);
    }
    if (node->type == TL_DECIMAL && operation == '/')
        node->scale = quotient_scale(left->scale);
    if (node->type == TL_DECIMAL && operation == '*')
        node->scale = left->scale + right->scale;
    return node->scale <= TL_DECIMAL_DIGITS ||
           tl_tree_fail(tree, node->source.data,
                        "the product would have more than 38 places; cast a factor to fewer");
}

/* Joins two texts, and adds anything else. */
static bool bind_plus(tl_tree *tree, tl_expr_node *node)
{
    bool adds =
        tl_expr_node_is_number(node->arguments[0]) || tl_expr_node_is_number(node->arguments[1]);
    for (size_t i = 0; i < 2; i++) {
        const tl_expr_node *side = node->arguments[i];
        if (side->type != TL_TEXT && !tl_type_is_number(side->type))
            return tl_tree_refuse(tree, side,
                                  "+ needs numbers or text; to join it, cast it with (DT_WSTR,50)");
        tl_exact number;
        if (adds && side->kind == TL_NODE_LITERAL && side->type == TL_TEXT && !side->literal.null &&
            tl_exact_parse(side->literal.text, &number))
            return tl_tree_refuse(tree, side,
                                  "the other side is a number; to join them, cast that with "
                                  "(DT_WSTR,50)");
    }
    return !adds || bind_arithmetic(tree, node);
}

static const char *negate_row(tl_expr_call *call)
{
    if (tl_type_is_real(call->node->type))
        return tl_expr_call_give_real(call, -tl_expr_call_real(call, 0));
    tl_exact number;
    const char *reason = tl_expr_call_exact(call, 0, &number);
    if (reason)
        return reason;
    return __builtin_sub_overflow(0, number.units, &number.units)
               ? tl_overflows
               : tl_expr_call_give_exact(call, number);
}

static bool bind_negate(tl_tree *tree, tl_expr_node *node)
{
    tl_bind_same_number(tree, node);
    if (node->type == TL_UINT)
        node->type = TL_INT;
    return true;
}

static const char *bits_row(tl_expr_call *call)
{
    uint64_t left = call->arguments[0].unsigned_integer,
             right = call->arguments[1].unsigned_integer;
    int operation = call->node->function->variant;
    call->result.unsigned_integer = operation == '&'   ? left & right
                                    : operation == '|' ? left | right
                                    : operation == '^' ? left ^ right
                                                       : ~left;
    int width = (int)call->node->detail;
    if (width && width < 64 && left >> width == 0)
        call->result.unsigned_integer &= (UINT64_C(1) << width) - 1;
    return NULL;
}

/* The result is unsigned if any side is. `~` turns only the bits that an unsigned type has. */
static bool bind_bits(tl_tree *tree, tl_expr_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        if (node->arguments[i]->type == TL_UINT)
            node->type = TL_UINT;
        else if (!tl_tree_convert(tree, &node->arguments[i], TL_INT, 0))
            return false;
    }
    if (node->count == 1 && node->type == TL_UINT)
        node->detail = tl_integer_width(node->arguments[0]);
    return true;
}

const tl_function tl_arithmetic_functions[] = {
    {"+", "**", TL_TEXT, arithmetic_row, bind_plus, integer_column, .variant = '+'},
    {"-", "nn", TL_INT, arithmetic_row, bind_arithmetic, integer_column, .variant = '-'},
    {"*", "nn", TL_INT, arithmetic_row, bind_arithmetic, integer_column, .variant = '*'},
    {"/", "nn", TL_INT, arithmetic_row, bind_arithmetic, integer_column, .variant = '/'},
    {"%", "nn", TL_INT, arithmetic_row, bind_arithmetic, integer_column, .variant = '%'},
    {"-x", "n", TL_INT, negate_row, bind_negate},
    {"&", "nn", TL_INT, bits_row, bind_bits, .variant = '&'},
    {"|", "nn", TL_INT, bits_row, bind_bits, .variant = '|'},
    {"^", "nn", TL_INT, bits_row, bind_bits, .variant = '^'},
    {"~", "n", TL_INT, bits_row, bind_bits, .variant = '~'},
    {0},
};
