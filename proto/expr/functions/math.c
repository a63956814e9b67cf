/* The mathematical functions. Those that can be exact keep their argument's type. */
#include <math.h>

#include "proto/expr/number.h"
#include "proto/value/value_text.h"

static bool is_real(const tl_expr_call *call)
{
    return tl_type_is_real(tl_expr_call_type(call, 0));
}

static const char *abs_row(tl_expr_call *call)
{
    if (is_real(call))
        return tl_expr_call_give_real(call, fabs(tl_expr_call_real(call, 0)));
    tl_exact number;
    const char *reason = tl_expr_call_exact(call, 0, &number);
    if (reason)
        return reason;
    if (number.units < 0 && __builtin_sub_overflow(0, number.units, &number.units))
        return tl_overflows;
    return tl_expr_call_give_exact(call, number);
}

static const char *sign_row(tl_expr_call *call)
{
    double real = call->arguments[0].real;
    call->result.integer = (real > 0) - (real < 0);
    return isnan(real) ? "NaN has no sign" : NULL;
}

/* The variant is the direction: 1 for CEILING, -1 for FLOOR. */
static const char *whole_row(tl_expr_call *call)
{
    int direction = call->node->function->variant;
    if (is_real(call))
        return tl_expr_call_give_real(call,
                                      direction * ceil(direction * tl_expr_call_real(call, 0)));
    tl_exact number;
    const char *reason = tl_expr_call_exact(call, 0, &number);
    if (reason)
        return reason;
    tl_int128 unit = tl_power_of_ten(number.scale);
    bool further = number.units % unit * direction > 0;
    return tl_expr_call_give_exact(call,
                                   (tl_exact){number.units / unit + (further ? direction : 0)});
}

/* Rounds the digits that it prints as, so 2.675 gives 2.68 although the double is just below. */
static const char *round_real(tl_expr_call *call, int64_t places)
{
    tl_type type = call->node->type;
    char text[TL_VALUE_TEXT_MAX * 2];
    tl_span digits = {text, tl_value_format(type, 0, call->arguments, text)};
    tl_numeral numeral;
    call->result = call->arguments[0];
    if (!tl_numeral_read(digits, &numeral) || numeral.count - numeral.point <= places)
        return NULL;
    tl_value units;
    tl_numeral_round(&numeral, (int)places, &units.decimal); /* it has at most 17 digits */
    char *end = mempcpy(text + tl_value_format(TL_DECIMAL, 0, &units, text), "e-", 2);
    digits.size = (size_t)(tl_digits_put(end, (uint64_t)places, 1) - text);
    return tl_value_parse(type, 0, digits, &call->result) == 0 ? NULL : tl_overflows;
}

static const char *round_row(tl_expr_call *call)
{
    int64_t places = call->arguments[1].integer;
    if (places < 0)
        return "the number of places is negative";
    if (is_real(call))
        return round_real(call, places);
    tl_exact number;
    const char *reason = tl_expr_call_exact(call, 0, &number);
    if (reason)
        return reason;
    if (places < number.scale)
        tl_exact_rescale(&number, (int)places);
    return tl_expr_call_give_exact(call, number);
}

static const char *power_row(tl_expr_call *call)
{
    return tl_expr_call_give_real(call, pow(call->arguments[0].real, call->arguments[1].real));
}

static const char *square_row(tl_expr_call *call)
{
    return tl_expr_call_give_real(call, call->arguments[0].real * call->arguments[0].real);
}

static const char *sqrt_row(tl_expr_call *call)
{
    return tl_expr_call_give_real(call, sqrt(call->arguments[0].real));
}

static const char *exp_row(tl_expr_call *call)
{
    return tl_expr_call_give_real(call, exp(call->arguments[0].real));
}

static const char *log_row(tl_expr_call *call)
{
    double real = call->arguments[0].real;
    if (real <= 0)
        return "only a number above zero has a logarithm";
    return tl_expr_call_give_real(call,
                                  call->node->function->variant == 10 ? log10(real) : log(real));
}

const tl_function tl_math_functions[] = {
    {"ABS", "n", .row = abs_row, tl_bind_same_number},
    {"CEILING", "n", .row = whole_row, tl_bind_same_number, .variant = 1},
    {"FLOOR", "n", .row = whole_row, tl_bind_same_number, .variant = -1},
    {"ROUND", "ni", .row = round_row, tl_bind_same_number},
    {"SIGN", "r", TL_INT, sign_row},
    {"POWER", "rr", TL_DOUBLE, power_row},
    {"SQUARE", "r", TL_DOUBLE, square_row},
    {"SQRT", "r", TL_DOUBLE, sqrt_row},
    {"EXP", "r", TL_DOUBLE, exp_row},
    {"LN", "r", TL_DOUBLE, log_row},
    {"LOG", "r", TL_DOUBLE, log_row, .variant = 10},
    {0},
};
