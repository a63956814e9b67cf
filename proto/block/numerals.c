/* Text in which every cell is empty, or a number in its plainest spelling: `0`, `-12`, `1.10`, but
 * not `007`, `+1`, `.5` or `-0`. Two runs take turns: the digits as an integer, and how many of
 * them follow the point, which is -1 for an empty cell. */
#include <math.h>

#include "proto/block/encoding.h"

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
            double number = (double)units[i] / tl_block_powers_of_ten[places[i]];
            least = number < least ? number : least;
            greatest = number > greatest ? number : greatest;
        }
        tl_run_pack(units, count, out);
        tl_run_pack(places, count, out);
    }
    if (!any_empty)
        tl_block_column_set_numbers(column, least, greatest);
    return true;
}

/* The eight digits of a value below 10^8, one to a byte and the first in the lowest. Each step
 * halves every group of digits at once, dividing by a multiplication. */
static inline uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static inline char *write_short(char *at, uint64_t value, unsigned places)
{
    uint64_t digits = eight_digits(value);
    /* The digit before the point is written even if it is zero. */
    unsigned skipped = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << (56 - 8 * places)) / 8;
    digits |= EIGHT_ZEROS;
    tl_word_store(at, digits >> (8 * skipped));
    at += 8 - skipped - places;
    if (places == 0)
        return at;
    *at = '.';
    tl_word_store(at + 1, digits >> (64 - 8 * places));
    return at + 1 + places;
}

static char *write_long(char *at, uint64_t value, unsigned places)
{
    enum { DIGITS = 24 };
    char digits[2 * DIGITS] = {0};
    for (int word = DIGITS - 8; word >= 0; word -= 8, value /= EIGHT_NINES + 1)
        tl_word_store(digits + word, eight_digits(value % (EIGHT_NINES + 1)) | EIGHT_ZEROS);
    unsigned point = DIGITS - places, skipped = 0;
    while (skipped + 1 < point && digits[skipped] == '0')
        skipped++;
    memcpy(at, digits + skipped, DIGITS);
    at += point - skipped;
    *at = '.';
    memcpy(at + 1, digits + point, DIGITS);
    return places ? at + 1 + places : at;
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    if (cells->type != TL_TEXT)
        return false;
    char *start = cells->values, *at = start, *end = start + cells->size;
    for (tl_run_walk walk = {0}; tl_run_walk_next(&walk, cells);) {
        int64_t units[TL_RUN], places[TL_RUN];
        if (!tl_run_walk_unpack(&walk, cells, in, units) ||
            !tl_run_walk_unpack(&walk, cells, in, places))
            return false;
        int32_t *ends = cells->offsets + walk.done + 1;
        for (size_t i = 0, count = walk.count; i < count; i++) {
            uint64_t value = units[i] < 0 ? -(uint64_t)units[i] : (uint64_t)units[i];
            uint64_t after = (uint64_t)places[i];
            *at = '-';
            if (value <= EIGHT_NINES && after < 8)
                at = write_short(at + (units[i] < 0), value, (unsigned)after);
            else if (after <= TL_DIGITS_MAX)
                at = write_long(at + (units[i] < 0), value, (unsigned)after);
            else if (places[i] != EMPTY)
                return false;
            if (at > end)
                return false;
            ends[i] = (int32_t)(at - start);
        }
    }
    return true;
}

const tl_encoding tl_encoding_numerals = {encode, decode, .selective = true};
