#include "proto/value/digits.h"

#define LARGEST_EXPONENT INT64_C(100000000000000000) /* larger ones count as this */

const uint64_t tl_powers_of_ten[20] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

static int digit_count(uint64_t value)
{
    int fewest = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 2^12 is log10(2) */
    return fewest + ((value | 1) >= tl_powers_of_ten[fewest]);
}

char *tl_digits_put(char *out, uint64_t value, int width)
{
#define TEN(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
    static const char pairs[] =
        TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");
#undef TEN
    int count = digit_count(value);
    if (count < width)
        count = width;
    int left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(out + left - 2, pairs + value % 100 * 2, 2);
    if (left)
        *out = (char)('0' + value);
    return out + count;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && tl_is_digit(*at))
        at++;
    return at;
}

/* Reads "e-12", which must be all that is left. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    if ((*at++ | 0x20) != 'e' || at == end)
        return false;
    int sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (at == end || skip_digits(at, end) != end)
        return false;
    int64_t size = 0;
    for (; at < end && size < LARGEST_EXPONENT; at++)
        size = size * 10 + (*at - '0');
    *exponent = sign * (size < LARGEST_EXPONENT ? size : LARGEST_EXPONENT);
    return true;
}

bool tl_numeral_read(tl_span text, tl_numeral *numeral)
{
    text = tl_span_trimmed(text);
    if (!text.size)
        return false;
    const char *end = text.data + text.size;
    const char *first = text.data + (*text.data == '-' || *text.data == '+');
    const char *point = skip_digits(first, end);
    const char *fraction = point + (point < end && *point == '.');
    const char *last = skip_digits(fraction, end);
    int64_t exponent = 0;
    if ((point == first && last == fraction) ||
        (last < end && !read_exponent(last, end, &exponent)))
        return false;

    numeral->negative = *text.data == '-';
    numeral->scale = last - fraction - exponent;
    while (first < last && (*first == '0' || *first == '.'))
        first++;
    while (first < last && (last[-1] == '0' || last[-1] == '.'))
        last--;
    numeral->digits = first;
    numeral->count = last - first - (first < point && point < last);
    numeral->point = first == last ? 0 : (first < point ? point : fraction) - first + exponent;
    return true;
}

static int sign_of(const tl_numeral *self)
{
    return self->count == 0 ? 0 : self->negative ? -1 : 1;
}

static int order(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

int tl_numeral_compare(const tl_numeral *left, const tl_numeral *right)
{
    int sign = sign_of(left);
    if (sign != sign_of(right))
        return order(sign, sign_of(right));
    if (left->point != right->point)
        return sign * order(left->point, right->point);
    const char *left_digits = left->digits, *right_digits = right->digits;
    for (int64_t i = 0; i < left->count && i < right->count; i++) {
        int apart = tl_numeral_take(&left_digits) - tl_numeral_take(&right_digits);
        if (apart)
            return sign * order(apart, 0);
    }
    return sign * order(left->count, right->count);
}

bool tl_numeral_round(const tl_numeral *self, int scale, tl_int128 *units)
{
    int64_t wanted = self->count ? self->point + scale : 0;
    if (wanted > TL_DECIMAL_DIGITS + 1)
        return false;
    /* Summed with its sign, because the lowest value has no positive twin. */
    int sign = self->negative ? -1 : 1;
    const char *digits = self->digits;
    tl_int128 sum = 0;
    for (int64_t i = 0; i < wanted; i++) {
        int digit = i < self->count ? sign * tl_numeral_take(&digits) : 0;
        if (i < TL_DECIMAL_DIGITS)
            sum = sum * 10 + digit;
        else if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    bool away = wanted >= 0 && wanted < self->count && tl_numeral_take(&digits) >= 5;
    return !__builtin_add_overflow(sum, away ? sign : 0, units);
}
