/* digits.h - decimal digits, in and out, for the code that turns values into text and back. */
#ifndef TL_VALUE_DIGITS_H
#define TL_VALUE_DIGITS_H

#include "proto/value/value.h"

#define TL_DECIMAL_DIGITS 38

__extension__ typedef unsigned __int128 tl_uint128;

extern const uint64_t tl_powers_of_ten[20];

/* The exponent is from 0 to TL_DECIMAL_DIGITS. */
static inline tl_int128 tl_power_of_ten(int exponent)
{
    if (exponent < 20)
        return tl_powers_of_ten[exponent];
    return (tl_int128)tl_powers_of_ten[19] * tl_powers_of_ten[exponent - 19];
}

static inline tl_uint128 tl_magnitude(tl_int128 value)
{
    return value < 0 ? -(tl_uint128)value : (tl_uint128)value;
}

/* Writes at least `width` digits, with zeros in front. Returns their end. */
char *tl_digits_put(char *out, uint64_t value, int width);

/* A number as it was written: 0.<digits> times 10^point. */
typedef struct {
    const char *digits; /* from the first that is not 0 to the last; a '.' may be among them */
    int64_t count;      /* without the '.'; 0 for zero */
    int64_t point;
    int64_t scale; /* the places that were written after the point, less the exponent */
    bool negative;
} tl_numeral;

/* Reads a sign, digits with a point and an exponent, between spaces. False for anything else. */
bool tl_numeral_read(tl_span text, tl_numeral *numeral);

/* Orders two by their exact values: -1, 0 or 1. */
int tl_numeral_compare(const tl_numeral *left, const tl_numeral *right);

/* The value in units of 10^-scale, rounded half away from zero. False if that overflows. */
bool tl_numeral_round(const tl_numeral *self, int scale, tl_int128 *units);

static inline bool tl_numeral_is_exact_at(const tl_numeral *self, int scale)
{
    return self->count == 0 || self->count - self->point <= scale;
}

/* Takes the first of the digits that are left, of which there must be one. */
static inline int tl_numeral_take(const char **digits)
{
    *digits += **digits == '.';
    return *(*digits)++ - '0';
}

#endif
