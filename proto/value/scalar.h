/* scalar.h - the order, equality, hash and sum of typed values, whatever their types.
 *
 * Numbers are compared by their exact values, with false as 0 and true as 1. A float or a double
 * stands for the digits that it is written with, so the double 0.1 equals the decimal 0.10. NaN
 * equals itself and is above every number. Dates and timestamps are compared as instants, in UTC if
 * they have no zone. Text is compared byte by byte, and equals no number: give it a reading first.
 * Unlike values are in the order numbers, instants, times, GUIDs, text, bytes, NULL. */
#ifndef TL_VALUE_SCALAR_H
#define TL_VALUE_SCALAR_H

#include "proto/value/value.h"

typedef struct {
    tl_type type;
    int scale;
    tl_value value;
} tl_scalar;

/* Whether values of two types can be equal. */
bool tl_types_are_comparable(tl_type one, tl_type other);

/* Returns -1, 0 or 1. NULL equals NULL here; a filter must test for it first. */
int tl_scalar_compare(const tl_scalar *left, const tl_scalar *right);

#define TL_NULL_HASH UINT64_C(0x6a09e667f3bcc909)

/* Equal values have the same hash. Another `seed` gives unrelated hashes, except to NULL. */
uint64_t tl_scalar_hash(const tl_scalar *self, uint64_t seed);

/* The same for each of an array of values that is laid out as in a column, none of which is taken
 * to be NULL. `offsets` is for TEXT and BYTES. */
void tl_scalar_hash_all(tl_type type, int scale, const void *values, const int32_t *offsets,
                        size_t count, uint64_t seed, uint64_t *hashes);

/* Spreads the bits of a word, and gives no two words the same result. */
static inline uint64_t tl_hash_mix(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return word ^ word >> 32;
}

/* The nearest double to a number, or an instant's or a time's seconds. Otherwise NaN. It never
 * reverses the order of two values, but may make them equal. */
double tl_scalar_real(const tl_scalar *self);

/* All zeros is an empty sum. Integers and decimals are added exactly, and so is a real that has at
 * most 15 digits and 9 places. Other reals, and what overflows 38 digits, are added as doubles with
 * the rounding error carried along. */
typedef struct {
    uint64_t count;
    tl_int128 units; /* of 10^-scale */
    int scale;
    bool inexact;
    double rest, lost;
} tl_sum;

/* Leaves out NULL, NaN and whatever is not a number or a boolean. */
void tl_sum_add(tl_sum *self, const tl_scalar *value);
void tl_sum_merge(tl_sum *self, const tl_sum *other);

/* A DECIMAL while the sum is exact, and otherwise a DOUBLE. It is NULL if nothing was added. */
tl_scalar tl_sum_total(const tl_sum *self);

/* NaN if nothing was added. */
double tl_sum_mean(const tl_sum *self);

#endif
