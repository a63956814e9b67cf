/* Text in which every cell is empty, or a number in its plainest spelling: `0`, `-12`, `1.10`, but
 * not `007`, `+1`, `.5` or `-0`. Two runs take turns: the digits as an integer, and how many of
 * them follow the point, which is -1 for an empty cell. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/base/avx2.h"
#include "proto/rows/block/encoding.h"

#define EMPTY       (-1)
#define EIGHT_ZEROS UINT64_C(0x3030303030303030)
#define EIGHT_NINES 99999999

static bool read_numeral(tl_span text, int64_t *units, int64_t *places)
{
    bool negative = text.data[0] == '-';
    const char *digits = text.data + negative, *end = text.data + text.size, *point = end;
    uint64_t value = 0;
    for (const char *at = digits; at < end; at++) {
        unsigned digit = (unsigned char)*at - (unsigned)'0';
        if (digit <= 9)
            value = value * 10 + digit;
        else if (*at == '.' && point == end)
            point = at;
        else
            return false;
    }
    ptrdiff_t whole = point - digits;
    *places = point == end ? 0 : end - point - 1;
    if (whole == 0 || point == end - 1 || whole + *places > TL_DIGITS_MAX ||
        (*digits == '0' && whole > 1) || (negative && value == 0))
        return false;
    *units = negative ? -(int64_t)value : (int64_t)value;
    return true;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    (void)codec;
    if (cells->type != TL_TEXT)
        return false;
    double least = INFINITY, greatest = -INFINITY;
    bool any_empty = false;
    int64_t any_places = 0;
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t units[TL_RUN], places[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        for (size_t i = 0; i < count; i++) {
            tl_span text = tl_cells_text(cells, first + i);
            if (text.size == 0) {
                units[i] = i ? units[i - 1] : 0;
                places[i] = EMPTY;
                any_empty = true;
                continue;
            }
            if (!read_numeral(text, &units[i], &places[i]))
                return false;
            any_places |= places[i];
            double number = (double)units[i] / tl_real_power_of_ten((size_t)places[i]);
            least = number < least ? number : least;
            greatest = number > greatest ? number : greatest;
        }
        tl_run_pack(units, count, out);
        tl_run_pack(places, count, out);
    }
    if (!any_empty)
        tl_block_column_set_numbers(column, least, greatest);
    if (!any_empty && !any_places)
        column->ranges |= TL_ALL_INTEGERS;
    return true;
}

/* The eight digits of a value that has no more, one to a byte and the first lowest. Each step
 * halves every group of digits, and divides by multiplying. */
static inline uint64_t find_digits(uint64_t value)
{
    uint64_t high = value / 10000, groups = high | (value - high * 10000) << 32;
    high = (groups * 5243 >> 19) & UINT64_C(0x7f0000007f);
    groups = high | (groups - high * 100) << 16;
    high = (groups * 103 >> 10) & UINT64_C(0xf000f000f000f);
    return high | (groups - high * 10) << 8;
}

TL_ALWAYS_INLINE char *write_short(char *at, uint64_t digits, unsigned places)
{
    /* The digit before the point is written even if it is zero. */
    size_t skipped = (size_t)__builtin_ctzll(digits | UINT64_C(1) << (56 - 8 * places)) & 56;
    digits |= EIGHT_ZEROS;
    tl_word_store(at, digits >> skipped);
    at += 8 - places - skipped / 8;
    if (places == 0)
        return at;
    *at = '.';
    tl_word_store(at + 1, digits >> (64 - 8 * places));
    return at + 1 + places;
}

static char *write_any(char *at, int64_t units, size_t places)
{
    *at = '-';
    at = tl_digits_put(at + (units < 0), (uint64_t)tl_magnitude(units), (int)places + 1);
    if (places == 0)
        return at;
    memmove(at - places + 1, at - places, places);
    *(at - places) = '.';
    return at + 1;
}

/* A run's numbers, and where their ends go. */
typedef struct {
    int64_t units[TL_RUN], places[TL_RUN];
    size_t count;
    int32_t *ends;
} numeral_run;

/* Each returns the end of the text that it writes from `at` on, or NULL if that makes no sense. */
static char *write_portably(const numeral_run *run, const tl_cells *cells, char *at)
{
    const char *start = cells->values, *end = start + cells->size;
    for (size_t i = 0, count = run->count; i < count; i++) {
        int64_t units = run->units[i];
        uint64_t places = (uint64_t)run->places[i];
        *at = '-';
        if (units >= -EIGHT_NINES && units <= EIGHT_NINES && places < 8)
            at = write_short(at + (units < 0), find_digits((uint64_t)llabs(units)), places);
        else if (places <= TL_DIGITS_MAX)
            at = write_any(at, units, places);
        else if (run->places[i] != EMPTY)
            return NULL;
        if (at > end)
            return NULL;
        run->ends[i] = (int32_t)(at - start);
    }
    return at;
}

#ifdef TL_AVX2
/* find_digits, for four values at once. */
TL_AVX2 static inline tl_avx2_words find_digits_avx2(__m256i values)
{
    typedef uint16_t groups __attribute__((vector_size(sizeof values)));
    __m256i high = _mm256_srli_epi64(_mm256_mul_epu32(values, _mm256_set1_epi64x(0xd1b71759)), 45);
    __m256i low = values - _mm256_mul_epu32(high, _mm256_set1_epi64x(10000));
    groups fours = (groups)(high | _mm256_slli_epi64(low, 32));
    groups hundreds = (groups)_mm256_mulhi_epu16((__m256i)fours, _mm256_set1_epi16(5243)) >> 3;
    groups twos = hundreds | (groups)((tl_avx2_words)(fours - hundreds * 100) << 16);
    groups tens = (groups)_mm256_mulhi_epu16((__m256i)twos, _mm256_set1_epi16(6554));
    return (tl_avx2_words)(tens | (twos - tens * 10) << 8);
}

TL_ALWAYS_INLINE char *write_alike(const numeral_run *run, const uint64_t *digits,
                                   const char *start, char *at, unsigned places, bool signs)
{
    int32_t *ends = run->ends;
#pragma GCC unroll 4
    for (size_t i = 0; i < TL_RUN; i++) {
        if (signs) {
            *at = '-';
            at += run->units[i] < 0;
        }
        at = write_short(at, digits[i], places);
        ends[i] = (int32_t)(at - start);
    }
    return at;
}

/* Most runs have only short numbers, all with the same places, and need no check of each. */
TL_AVX2 static char *write_avx2(const numeral_run *run, const tl_cells *cells, char *at)
{
    uint64_t digits[TL_RUN], places = (uint64_t)run->places[0];
    __m256i odd = {0}, signs = {0};
    for (size_t i = 0; i < TL_RUN; i += 4) {
        __m256i units = (__m256i)tl_avx2_load(run->units + i), negative = units < 0;
        odd |= (units > EIGHT_NINES) | (units < -EIGHT_NINES) |
               ((__m256i)tl_avx2_load(run->places + i) ^ run->places[0]);
        signs |= negative;
        tl_avx2_store(digits + i, find_digits_avx2(_mm256_abs_epi32(units)));
    }
    if (!_mm256_testz_si256(odd, odd) || places >= 8 ||
        (size_t)(at - cells->values) + TL_RUN * strlen("-1234.5678") > cells->size)
        return write_portably(run, cells, at);
    if (!_mm256_testz_si256(signs, signs))
        return write_alike(run, digits, cells->values, at, places, true);
    return places ? write_alike(run, digits, cells->values, at, places, false)
                  : write_alike(run, digits, cells->values, at, 0, false);
}
#endif

static char *write_run(const numeral_run *run, const tl_cells *cells, char *at)
{
#ifdef TL_AVX2
    if (run->count == TL_RUN && tl_has_avx2())
        return write_avx2(run, cells, at);
#endif
    return write_portably(run, cells, at);
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    char *at = cells->type == TL_TEXT ? cells->values : NULL;
    for (tl_run_walk walk = {0}; at && tl_run_walk_next(&walk, cells);) {
        numeral_run run;
        run.count = walk.count;
        run.ends = cells->offsets + walk.done + 1;
        if (!tl_run_walk_unpack(&walk, cells, in, run.units) ||
            !tl_run_walk_unpack(&walk, cells, in, run.places))
            return false;
        at = write_run(&run, cells, at);
    }
    return at != NULL;
}

/* Numbers that agree in all of these differ, as evidence, only in their length, so the longest can
 * stand for the others. */
typedef struct {
    uint64_t count, greatest;
} numeral_classes[TL_DIGITS_MAX + 1][TL_DIGITS_MAX + 1][4]; /* places, last zeros, and these: */
enum { NEGATIVE = 1, MAY_BE_GROUPED = 2 };

/* Evidence does not count numbers by their sign, so the two ends stand for a run of integers. */
static void classify_whole(const numeral_run *run, numeral_classes classes)
{
    int64_t least = 0, greatest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < run->count; i++) {
        least = run->units[i] < least ? run->units[i] : least;
        greatest = run->units[i] > greatest ? run->units[i] : greatest;
    }
    size_t negatives = least < 0 ? (greatest > 0 ? 1 : run->count) : 0;
    classes[0][0][NEGATIVE].count += negatives;
    classes[0][0][NEGATIVE].greatest = MAX(classes[0][0][NEGATIVE].greatest, -(uint64_t)least);
    classes[0][0][0].count += run->count - negatives;
    classes[0][0][0].greatest = MAX(classes[0][0][0].greatest, (uint64_t)greatest);
}

static bool classify(const numeral_run *run, numeral_classes classes)
{
    for (size_t i = 0; i < run->count; i++) {
        uint64_t places = (uint64_t)run->places[i], zeros = 0;
        uint64_t size = run->units[i] < 0 ? -(uint64_t)run->units[i] : (uint64_t)run->units[i];
        if (places > TL_DIGITS_MAX) {
            if (run->places[i] != EMPTY)
                return false;
            continue;
        }
        for (uint64_t rest = size; zeros < places && rest % 10 == 0; rest /= 10)
            zeros++;
        int kind = (run->units[i] < 0 ? NEGATIVE : 0) |
                   (places == 3 && size >= 1000 && size < 1000000 ? MAY_BE_GROUPED : 0);
        classes[places][zeros][kind].count++;
        if (size > classes[places][zeros][kind].greatest)
            classes[places][zeros][kind].greatest = size;
    }
    return true;
}

static bool survey(tl_block_codec *codec, tl_span *in, const tl_cells *cells, tl_evidence *evidence)
{
    (void)codec;
    numeral_classes classes = {0};
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        numeral_run run;
        run.count = tl_run_length(first, cells->count);
        if (!tl_run_unpack(in, run.units, run.count))
            return false;
        if (tl_run_skip_zeros(in))
            classify_whole(&run, classes);
        else if (!tl_run_unpack(in, run.places, run.count) || !classify(&run, classes))
            return false;
    }
    for (size_t places = 0; places <= TL_DIGITS_MAX; places++) {
        for (size_t i = 0; i < (places + 1) * 4; i++) {
            uint64_t count = classes[places][i / 4][i % 4].count;
            uint64_t size = classes[places][i / 4][i % 4].greatest;
            char text[32];
            char *end =
                count ? write_any(text, (int64_t)(i & NEGATIVE ? -size : size), places) : text;
            tl_evidence_add_repeated(evidence, (tl_span){text, (size_t)(end - text)}, count);
        }
    }
    return true;
}

static bool write_decimals(const numeral_run *run, const tl_reading *reading, tl_int128 *decimals)
{
    for (size_t i = 0; i < run->count; i++) {
        uint64_t places = (uint64_t)run->places[i], missing = (uint64_t)reading->scale - places;
        if (places > TL_DIGITS_MAX || missing > TL_DIGITS_MAX || (places && reading->decimal_comma))
            return false;
        decimals[i] = (tl_int128)run->units[i] * (int64_t)tl_powers_of_ten[missing];
    }
    return true;
}

static bool read_values(tl_block_codec *codec, tl_span *in, const tl_cells *cells,
                        const tl_reading *reading, char *values)
{
    (void)codec;
    bool whole = reading->type == TL_INT, fits = whole || reading->type == TL_DECIMAL;
    for (size_t first = 0; fits && first < cells->count; first += TL_RUN) {
        numeral_run run;
        run.count = tl_run_length(first, cells->count);
        if (whole)
            fits = tl_run_unpack(in, (int64_t *)values + first, run.count) && tl_run_skip_zeros(in);
        else
            fits = tl_run_unpack(in, run.units, run.count) &&
                   tl_run_unpack(in, run.places, run.count) &&
                   write_decimals(&run, reading, (tl_int128 *)values + first);
    }
    return fits;
}

const tl_encoding tl_encoding_numerals = {encode, decode, .selective = true, .survey = survey,
                                          .read = read_values};
