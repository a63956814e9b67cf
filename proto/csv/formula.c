#include "proto/csv/formula.h"

#include "proto/value/digits.h"
#include "proto/value/value_text.h"

enum { FULL_WIDTH_LEAD = 0xef, FULL_WIDTH_SIZE = 3, PHONE_DIGITS_MIN = 5 };

const bool tl_csv_formula_starts[256] = {
    ['='] = true,  ['+'] = true,  ['-'] = true,  ['@'] = true,
    ['\t'] = true, ['\r'] = true, ['\n'] = true, [FULL_WIDTH_LEAD] = true,
};

static bool starts_with_full_width_sign(tl_span text)
{
    static const char *const signs[] = {"＝", "＋", "－", "＠"};
    for (size_t i = 0; text.size > FULL_WIDTH_SIZE && i < TL_COUNT(signs); i++)
        if (memcmp(text.data, signs[i], FULL_WIDTH_SIZE) == 0)
            return true;
    return false;
}

/* What follows the sign in `-12`, `-1,234.50`, `-1 234,5` or `+3%`. */
static bool is_amount(const char *at, const char *end)
{
    bool digits = false;
    for (end -= end[-1] == '%'; at < end; at++) {
        if (tl_is_digit(*at))
            digits = true;
        else if (*at != '.' && *at != ',' && *at != ' ')
            return false;
    }
    return digits;
}

/* What follows the plus in `+44 (0)20 7946-0000` or `+1-555-0100x12`. */
static bool is_phone_number(const char *at, const char *end)
{
    size_t digits = 0;
    for (; at < end; at++) {
        bool extension =
            *at == 'x' && digits >= PHONE_DIGITS_MIN && (tl_is_digit(at[-1]) || at[-1] == ' ');
        if (tl_is_digit(*at))
            digits++;
        else if (!extension && (*at == '\0' || !strchr(" -()./", *at)))
            return false;
    }
    return digits >= PHONE_DIGITS_MIN;
}

bool tl_csv_is_formula(tl_span text)
{
    if (text.size < 2 || !tl_csv_formula_starts[(uint8_t)text.data[0]])
        return false;
    const char *rest = text.data + 1, *end = text.data + text.size;
    switch ((uint8_t)text.data[0]) {
    case FULL_WIDTH_LEAD:
        return starts_with_full_width_sign(text);
    case '-':
        return !is_amount(rest, end) && !tl_text_is_number(text);
    case '+':
        return !is_phone_number(rest, end) && !is_amount(rest, end) && !tl_text_is_number(text);
    default:
        return true;
    }
}
