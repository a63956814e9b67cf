#include "proto/expr/number.h"

#include <math.h>

#include "proto/value/value_text.h"

const char tl_overflows[] = "the result does not fit its type";
const char tl_not_a_number[] = "the text is not a number";

void tl_expr_node_promote(tl_expr_node *self, const tl_expr_node *left, const tl_expr_node *right)
{
    if (left->type == right->type)
        self->type = left->type;
    else if (tl_type_is_real(left->type) || tl_type_is_real(right->type))
        self->type = TL_DOUBLE;
    else if (left->type == TL_TEXT || right->type == TL_TEXT)
        self->type = TL_TEXT;
    else
        self->type = left->type == TL_DECIMAL || right->type == TL_DECIMAL ? TL_DECIMAL : TL_INT;
    self->numeric = self->type == TL_TEXT;
    self->scale = self->type == TL_DECIMAL ? tl_larger_scale(left, right) : 0;
}

bool tl_bind_same_number(tl_tree *tree, tl_expr_node *node)
{
    (void)tree;
    tl_expr_node_promote(node, node->arguments[0], node->arguments[0]);
    return true;
}

bool tl_exact_rescale(tl_exact *self, int scale)
{
    int more = scale - self->scale;
    self->scale = scale;
    if (more >= 0)
        return !more || !__builtin_mul_overflow(self->units, tl_power_of_ten(more), &self->units);
    tl_int128 unit = tl_power_of_ten(-more), rest = self->units % unit;
    self->units = self->units / unit + (rest >= unit / 2) - (rest <= -unit / 2);
    return true;
}

const char *tl_exact_parse(tl_span text, tl_exact *exact)
{
    int64_t units;
    if (tl_short_number_read(text, '.', &units, &exact->scale)) {
        exact->units = units;
        return NULL;
    }
    tl_numeral numeral;
    if (!tl_numeral_read(text, &numeral))
        return tl_span_trimmed(text).size ? tl_not_a_number : tl_gives_null;
    int64_t scale = numeral.scale < TL_DECIMAL_DIGITS ? numeral.scale : TL_DECIMAL_DIGITS;
    exact->scale = scale < 0 ? 0 : (int)scale;
    if (!tl_numeral_is_exact_at(&numeral, exact->scale) ||
        !tl_numeral_round(&numeral, exact->scale, &exact->units))
        return "the number has more than 38 digits; cast it with (DT_R8)";
    return NULL;
}

static bool fits_digits(tl_exact exact)
{
    return tl_magnitude(exact.units) < (tl_uint128)tl_power_of_ten(TL_DECIMAL_DIGITS);
}

const char *tl_expr_call_give_exact(tl_expr_call *self, tl_exact exact)
{
    tl_expr_node *node = self->node;
    if (node->type == TL_TEXT) {
        tl_value_print(TL_DECIMAL, exact.scale, &(tl_value){.decimal = exact.units}, &node->values);
        return NULL;
    }
    if (!tl_exact_rescale(&exact, node->scale))
        return tl_overflows;
    if (node->type == TL_DECIMAL) {
        self->result.decimal = exact.units;
        return fits_digits(exact) ? NULL : tl_overflows;
    }
    self->result.unsigned_integer = (uint64_t)exact.units;
    bool fits = node->type == TL_INT ? exact.units == (int64_t)exact.units
                                     : exact.units == (uint64_t)exact.units;
    return fits ? NULL : tl_overflows;
}

/* NaN and the infinities pass through, but may not arise. */
const char *tl_expr_call_give_real(tl_expr_call *self, double real)
{
    if (self->node->type == TL_FLOAT)
        real = self->result.single = (float)real;
    else
        self->result.real = real;
    if (isfinite(real))
        return NULL;
    for (size_t i = 0; i < self->node->count; i++)
        if (tl_type_is_real(tl_expr_call_type(self, i)) && !isfinite(tl_expr_call_real(self, i)))
            return NULL;
    return isnan(real) ? "the result is not a real number" : tl_overflows;
}
