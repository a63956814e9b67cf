#include "proto/value/scalar.h"

#include <math.h>

#define XXH_INLINE_ALL /* a call for each short value would cost as much as hashing it */
#include <xxhash.h>

#include "proto/value/calendar.h"
#include "proto/value/digits.h"
#include "proto/value/real_text.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* Numbers with fewer units than this have different doubles, which print as those numbers. */
#define SHORT_UNITS INT64_C(1000000000000000)

enum { SHORT_SCALE = 19, SUM_PLACES = 9 };

typedef enum { NUMBERS, INSTANTS, TIMES, GUIDS, TEXTS, BYTES } family;

static family family_of(tl_type type)
{
    static const uint8_t families[TL_TYPE_COUNT] = {
        [TL_DATE] = INSTANTS, [TL_TIMESTAMP] = INSTANTS, [TL_TIMESTAMPTZ] = INSTANTS,
        [TL_TIME] = TIMES,    [TL_GUID] = GUIDS,         [TL_TEXT] = TEXTS,
        [TL_BYTES] = BYTES,
    };
    return (family)families[type];
}

bool tl_types_are_comparable(tl_type one, tl_type other)
{
    return family_of(one) == family_of(other);
}

/* Of a number that is not a real. */
static tl_int128 units_of(const tl_scalar *self)
{
    switch (self->type) {
    case TL_BOOL:
        return self->value.boolean;
    case TL_INT:
        return self->value.integer;
    case TL_UINT:
        return self->value.unsigned_integer;
    default:
        return self->value.decimal;
    }
}

static tl_int128 nanoseconds_of(const tl_scalar *self)
{
    if (self->type == TL_DATE)
        return (tl_int128)self->value.days * (TL_DAY_SECONDS * INT64_C(1000000000));
    tl_moment moment = tl_moment_of(self->type, self->scale, &self->value);
    return tl_moment_instant(&moment);
}

static tl_span number_text(const tl_scalar *self, char room[TL_VALUE_TEXT_MAX])
{
    if (self->type == TL_BOOL)
        return (tl_span){self->value.boolean ? "1" : "0", 1};
    return (tl_span){room, tl_value_format(self->type, self->scale, &self->value, room)};
}

/* Whether a number is known to be just what its nearest double stands for. */
static bool is_short(const tl_scalar *self)
{
    if (tl_type_is_real(self->type))
        return self->type == TL_DOUBLE || !isfinite(self->value.single);
    /* One comparison, since a branch on the sign would be mispredicted. */
    return self->scale <= SHORT_SCALE &&
           (tl_uint128)units_of(self) + (SHORT_UNITS - 1) < 2 * SHORT_UNITS - 1;
}

static double nearest_double(const tl_scalar *self)
{
    if (tl_type_is_real(self->type) && is_short(self))
        return self->type == TL_DOUBLE ? self->value.real : self->value.single;
    if (self->type == TL_INT)
        return (double)self->value.integer;
    if (is_short(self))
        return (double)(int64_t)units_of(self) / (double)tl_powers_of_ten[self->scale];
    char room[TL_VALUE_TEXT_MAX];
    double real = NAN;
    (void)tl_real_parse(number_text(self, room), false, &real);
    return real;
}

double tl_scalar_real(const tl_scalar *self)
{
    if (self->value.null || family_of(self->type) > TIMES)
        return NAN;
    if (family_of(self->type) == NUMBERS)
        return nearest_double(self);
    if (self->type == TL_DATE)
        return (double)self->value.days * TL_DAY_SECONDS;
    tl_int128 nanoseconds = nanoseconds_of(self),
              seconds = tl_floor_divide(nanoseconds, 1000000000);
    return (double)(int64_t)seconds + (double)(int64_t)(nanoseconds - seconds * 1000000000) / 1e9;
}

/* ---- Order ---- */

static int compare_digits(const tl_scalar *left, const tl_scalar *right)
{
    char rooms[2][TL_VALUE_TEXT_MAX];
    tl_numeral one = {0}, other = {0};
    tl_numeral_read(number_text(left, rooms[0]), &one);
    tl_numeral_read(number_text(right, rooms[1]), &other);
    return tl_numeral_compare(&one, &other);
}

static int compare_numbers(const tl_scalar *left, const tl_scalar *right)
{
    if (left->scale == right->scale && !tl_type_is_real(left->type) &&
        !tl_type_is_real(right->type))
        return ORDER(units_of(left), units_of(right));
    bool floats = left->type == TL_FLOAT && right->type == TL_FLOAT;
    double one = floats ? left->value.single : nearest_double(left);
    double other = floats ? right->value.single : nearest_double(right);
    if (isnan(one) || isnan(other))
        return ORDER(isnan(one) != 0, isnan(other) != 0);
    if (one != other || floats || (is_short(left) && is_short(right)))
        return ORDER(one, other);
    return compare_digits(left, right);
}

static int compare_bytes(tl_span left, tl_span right)
{
    size_t shared = left.size < right.size ? left.size : right.size;
    int order = shared ? memcmp(left.data, right.data, shared) : 0;
    return order ? ORDER(order, 0) : ORDER(left.size, right.size);
}

static tl_span bytes_of(const tl_scalar *self)
{
    if (self->type == TL_GUID)
        return (tl_span){(const char *)self->value.guid, sizeof self->value.guid};
    return self->value.text;
}

int tl_scalar_compare(const tl_scalar *left, const tl_scalar *right)
{
    if (left->value.null || right->value.null)
        return ORDER(left->value.null, right->value.null);
    family kind = family_of(left->type);
    if (kind != family_of(right->type))
        return ORDER(kind, family_of(right->type));
    if (kind == NUMBERS)
        return compare_numbers(left, right);
    if (kind > TIMES)
        return compare_bytes(bytes_of(left), bytes_of(right));
    tl_int128 one = nanoseconds_of(left), other = nanoseconds_of(right);
    return ORDER(one, other);
}

/* ---- Hashes ---- */

static uint64_t hash_wide(tl_int128 value, uint64_t seed)
{
    return tl_hash_mix(tl_hash_mix(seed + (uint64_t)(value >> 64)) ^ (uint64_t)value);
}

/* NaN has many spellings, and zero two. */
static uint64_t hash_double(double real, uint64_t seed)
{
    uint64_t bits = 1 + (UINT64_C(0x7ff) << 52);
    real += 0.0; /* makes -0 into 0 */
    if (!isnan(real))
        memcpy(&bits, &real, sizeof bits);
    return tl_hash_mix(tl_hash_mix(~seed) ^ bits);
}

/* A number that equals a double is hashed as that double, and any other by its digits. */
static uint64_t hash_number(const tl_scalar *self, uint64_t seed)
{
    if (self->type == TL_FLOAT || is_short(self))
        return hash_double(nearest_double(self), seed);
    tl_int128 units = units_of(self);
    int exponent = -self->scale;
    for (; units && (units == (int64_t)units ? (int64_t)units % 10 : units % 10) == 0; units /= 10)
        exponent++;
    if (tl_magnitude(units) < 100 * SHORT_UNITS) {
        tl_scalar real = {TL_DOUBLE, 0, {.real = nearest_double(self)}};
        if (compare_digits(self, &real) == 0)
            return hash_double(real.value.real, seed);
    }
    return hash_wide(units, tl_hash_mix(seed) + (uint64_t)exponent);
}

__attribute__((flatten)) static uint64_t hash_bytes(tl_span bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint64_t tl_scalar_hash(const tl_scalar *self, uint64_t seed)
{
    if (self->value.null)
        return TL_NULL_HASH;
    family kind = family_of(self->type);
    if (kind == NUMBERS)
        return hash_number(self, seed);
    if (kind > TIMES)
        return hash_bytes(bytes_of(self), seed) + kind - TEXTS;
    return hash_wide(nanoseconds_of(self), seed + kind * TL_NULL_HASH);
}

static inline void hash_each(tl_type type, int scale, const char *values, const int32_t *offsets,
                             size_t count, uint64_t seed, uint64_t *hashes)
{
    size_t width = tl_type_width(type);
    for (size_t i = 0; i < count; i++) {
        tl_scalar one = {type, scale};
        if (tl_type_is_variable(type))
            one.value.text = (tl_span){values + offsets[i], (size_t)(offsets[i + 1] - offsets[i])};
        else if (type == TL_BOOL)
            one.value.boolean = (uint8_t)values[i / 8] >> i % 8 & 1;
        else
            memcpy(&one.value, values + i * width, width);
        hashes[i] = tl_scalar_hash(&one, seed);
    }
}

/* Each common type gets a loop of its own, from which the compiler removes the tests of the type.
 */
__attribute__((flatten)) void tl_scalar_hash_all(tl_type type, int scale, const void *values,
                                                 const int32_t *offsets, size_t count,
                                                 uint64_t seed, uint64_t *hashes)
{
    if (type == TL_TEXT)
        hash_each(TL_TEXT, 0, values, offsets, count, seed, hashes);
    else if (type == TL_INT)
        hash_each(TL_INT, 0, values, offsets, count, seed, hashes);
    else if (type == TL_DECIMAL)
        hash_each(TL_DECIMAL, scale, values, offsets, count, seed, hashes);
    else if (type == TL_DATE)
        hash_each(TL_DATE, 0, values, offsets, count, seed, hashes);
    else
        hash_each(type, scale, values, offsets, count, seed, hashes);
}

/* ---- Sums ---- */

/* Neumaier's form of Kahan's summation. */
static void add_inexact(tl_sum *self, double real)
{
    double sum = self->rest + real;
    if (isfinite(sum))
        self->lost +=
            fabs(self->rest) >= fabs(real) ? self->rest - sum + real : real - sum + self->rest;
    self->rest = sum;
    self->inexact = true;
}

static bool widen(tl_int128 *units, int places)
{
    return places <= 0 || !__builtin_mul_overflow(*units, tl_power_of_ten(places), units);
}

static void add_exact(tl_sum *self, tl_int128 units, int scale)
{
    tl_int128 sum = self->units, more = units;
    if (widen(&sum, scale - self->scale) && widen(&more, self->scale - scale) &&
        !__builtin_add_overflow(sum, more, &sum)) {
        self->units = sum;
        self->scale = scale > self->scale ? scale : self->scale;
        return;
    }
    add_inexact(self, nearest_double(&(tl_scalar){TL_DECIMAL, scale, {.decimal = units}}));
}

static void add_real(tl_sum *self, double real)
{
    for (int scale = 0; scale <= SUM_PLACES; scale++) {
        double power = (double)tl_powers_of_ten[scale], scaled = real * power;
        if (!(fabs(scaled) < SHORT_UNITS))
            break;
        int64_t units = (int64_t)(scaled + copysign(0.5, scaled));
        if ((double)units / power == real) {
            add_exact(self, units, scale);
            return;
        }
    }
    add_inexact(self, real);
}

void tl_sum_add(tl_sum *self, const tl_scalar *value)
{
    if (value->value.null || family_of(value->type) != NUMBERS)
        return;
    if (tl_type_is_real(value->type)) {
        double real = nearest_double(value);
        if (isnan(real))
            return;
        add_real(self, real);
    } else {
        add_exact(self, units_of(value), value->scale);
    }
    self->count++;
}

void tl_sum_merge(tl_sum *self, const tl_sum *other)
{
    self->count += other->count;
    add_exact(self, other->units, other->scale);
    if (other->inexact)
        add_inexact(self, other->rest);
    self->lost += other->lost;
}

tl_scalar tl_sum_total(const tl_sum *self)
{
    tl_scalar exact = {TL_DECIMAL, self->scale, {.decimal = self->units, .null = !self->count}};
    if (!self->inexact)
        return exact;
    tl_sum all = *self;
    add_inexact(&all, nearest_double(&exact));
    return (tl_scalar){TL_DOUBLE, 0, {.real = all.rest + all.lost}};
}

double tl_sum_mean(const tl_sum *self)
{
    tl_scalar total = tl_sum_total(self);
    return tl_scalar_real(&total) / (double)self->count;
}
