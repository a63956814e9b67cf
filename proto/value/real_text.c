/* Everyday sizes are done here in exact arithmetic, and the rest by libc. No decimal point is given
 * to libc or taken from it, so the locale has no say. */
#include "proto/value/real_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/value/digits.h"

enum {
    DECIDING_DIGITS = 800, /* no two doubles need more to find the point between them */
    LARGEST_POINT = 400,   /* past any double, either way */
};

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} scientific;

/* Adds the exponent to the digits that are in `text`, and reads the whole. */
static double read_by_libc(char *text, char *end, int exponent, bool single)
{
    snprintf(end, sizeof "e-99999", "e%d", exponent);
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static scientific shortest_by_libc(double value, bool single)
{
    /* A normal value that has a shorter form shows it as zeros at the end of these digits. */
    int count = value < (single ? FLT_MIN : DBL_MIN) ? 1 : single ? FLT_DIG : DBL_DIG;
    for (;; count++) {
        char text[48];
        snprintf(text, sizeof text, "%.*e", count - 1, value);
        const char *mark = strrchr(text, 'e');
        scientific found = {0, (int)strtol(mark + 1, NULL, 10) - count + 1};
        for (const char *at = text; at < mark; at++)
            if (tl_is_digit(*at))
                found.digits = found.digits * 10 + (uint64_t)(*at - '0');
        if (count == DBL_DECIMAL_DIG)
            return found;
        /* A power of two has more room above than below, so the next one up may do instead. */
        for (int tries = 0; tries < 2; tries++, found.digits++) {
            char *end = tl_digits_put(text, found.digits, 1);
            if (read_by_libc(text, end, found.exponent, single) == value)
                return found;
        }
    }
}

/* The whole part of value * 2^shift, and whether that is all of it. */
static uint64_t shifted(tl_uint128 value, int shift, bool *whole)
{
    *whole = shift >= 0 || value << (128 + shift) == 0;
    return (uint64_t)(shift >= 0 ? value << shift : value >> -shift);
}

/* Scales the range of numbers that read as `value` to integers of 18 or 19 digits, then drops
 * digits for as long as the range still holds an integer. False if 128 bits are too few. */
static bool shortest_by_integers(double value, bool single, scientific *found)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int binary = (int)(bits >> 52) - 1023, width = single ? FLT_MANT_DIG : DBL_MANT_DIG;
    int tens = 17 - (binary * 78913 >> 18); /* 78913 / 2^18 is log10(2) */
    if (tens < 0 || tens > 31)
        return false;
    uint64_t fraction = bits << 12 >> 12;
    uint64_t mantissa = (fraction | UINT64_C(1) << 52) >> (DBL_MANT_DIG - width);
    tl_uint128 fives = (tl_uint128)tl_power_of_ten(tens) >> tens, quarters = fives * mantissa * 4;
    int shift = binary - width - 1 + tens;

    /* The range is from `below`, left out, to `top`. An even value also owns its two ends. */
    bool even = mantissa % 2 == 0, whole;
    uint64_t below = shifted(quarters - (fraction ? 2 : 1) * fives, shift, &whole);
    below -= whole && even;
    uint64_t top = shifted(quarters + 2 * fives, shift, &whole);
    top -= whole && !even;
    uint64_t middle = shifted(quarters, shift, &whole);

    int dropped = 0;
#pragma GCC unroll 5
    for (int step = 16; step; step /= 2) {
        uint64_t unit = step == 16  ? 1e16
                        : step == 8 ? 1e8
                        : step == 4 ? 1e4
                        : step == 2 ? 100
                                    : 10;
        if (below / unit < top / unit) {
            below /= unit;
            top /= unit;
            dropped += step;
        }
    }
    uint64_t digits = top;
    if (top - below > 1) {
        uint64_t unit = (uint64_t)tl_power_of_ten(dropped), rest = middle % unit;
        digits = middle / unit;
        digits += rest > unit / 2 || (rest == unit / 2 && (!whole || digits % 2));
        digits = digits <= below ? below + 1 : digits > top ? top : digits;
    }
    *found = (scientific){digits, dropped - tens};
    return true;
}

/* Lays digits out as JavaScript does: with an exponent only below 1e-6 and from 1e21. */
static char *put_scientific(char *out, scientific number)
{
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    char digits[20];
    int count = (int)(tl_digits_put(digits, number.digits, 1) - digits);
    int point = count + number.exponent;
    bool plain = point > -6 && point <= 21;
    if (plain && point <= 0)
        return tl_digits_put(mempcpy(out, "0.", 2), number.digits, count - point);
    int before = plain ? point : 1;
    for (int i = 0; i < count || i < before; i++) {
        if (i == before)
            *out++ = '.';
        *out++ = i < count ? digits[i] : '0';
    }
    if (plain)
        return out;
    return tl_digits_put(mempcpy(out, point > 0 ? "e+" : "e-", 2), (uint64_t)abs(point - 1), 1);
}

char *tl_real_put(char *out, double value, bool single)
{
    if (isnan(value))
        return mempcpy(out, "NaN", 3);
    if (signbit(value))
        *out++ = '-';
    value = fabs(value);
    if (isinf(value))
        return mempcpy(out, "Infinity", 8);
    if (value == 0)
        return mempcpy(out, "0", 1);
    scientific number;
    if (!shortest_by_integers(value, single, &number))
        number = shortest_by_libc(value, single);
    return put_scientific(out, number);
}

/* When the digits and the power of ten are both exact, one operation rounds correctly. */
static bool read_quickly(const tl_numeral *numeral, bool single, double *value)
{
    int64_t exponent = numeral->point - numeral->count;
    if (numeral->count > (single ? 7 : 15) || llabs(exponent) > (single ? 10 : 19))
        return false;
    int64_t digits = 0;
    const char *at = numeral->digits;
    for (int64_t i = 0; i < numeral->count; i++)
        digits = digits * 10 + tl_numeral_take(&at);
    double power = (double)(uint64_t)tl_power_of_ten((int)llabs(exponent));
    *value = exponent < 0 ? (double)digits / power : (double)digits * power;
    if (single)
        *value = (float)*value;
    return true;
}

static double read_slowly(const tl_numeral *numeral, bool single)
{
    if (llabs(numeral->point) > LARGEST_POINT)
        return numeral->point > 0 ? INFINITY : 0;
    char text[DECIDING_DIGITS + 16];
    const char *at = numeral->digits;
    int count = 0;
    while (count < numeral->count && count < DECIDING_DIGITS)
        text[count++] = (char)('0' + tl_numeral_take(&at));
    if (count < numeral->count)
        text[count++] = '1'; /* stands for the rest, which is not zero */
    return read_by_libc(text, text + count, (int)numeral->point - count, single);
}

static int read_word(tl_span text, double *value)
{
    text = tl_span_trimmed(text);
    bool negative = text.size && *text.data == '-';
    if (negative || (text.size && *text.data == '+'))
        text = (tl_span){text.data + 1, text.size - 1};
    if (tl_span_is_word(text, "nan"))
        *value = NAN;
    else if (tl_span_is_word(text, "infinity") || tl_span_is_word(text, "inf"))
        *value = negative ? -INFINITY : INFINITY;
    else
        return -EINVAL;
    return 0;
}

int tl_real_parse(tl_span text, bool single, double *value)
{
    tl_numeral numeral;
    if (!tl_numeral_read(text, &numeral))
        return read_word(text, value);
    double size;
    if (!read_quickly(&numeral, single, &size)) {
        size = read_slowly(&numeral, single);
        if (size == 0 || isinf(size))
            return -ERANGE;
    }
    *value = numeral.negative ? -size : size;
    return 0;
}
