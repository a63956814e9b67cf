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
            double number = (double)units[i] / tl_real_power_of_ten((size_t)places[i]);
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

/* Gives the eight digits of each value that has no more, one to a byte. Each step
 * halves every group of digits, in a loop that the compiler turns into vector instructions. */
static void find_digits(const int64_t *units, size_t count, char *digits)
{
    enum { GROUP = 32 };
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t eights[GROUP] = {0};
        uint16_t fours[2 * GROUP], twos[4 * GROUP];
        for (size_t i = 0; i < GROUP && first + i < count; i++)
            eights[i] = (uint32_t)units[first + i];
        for (size_t i = 0; i < TL_COUNT(eights); i++)
            eights[i] = (int32_t)eights[i] < 0 ? -eights[i] : eights[i];
        for (size_t i = 0; i < TL_COUNT(eights); i++) {
            fours[2 * i] = (uint16_t)(eights[i] / 10000);
            fours[2 * i + 1] = (uint16_t)(eights[i] % 10000);
        }
        for (size_t i = 0; i < TL_COUNT(fours); i++) {
            twos[2 * i] = fours[i] / 100;
            twos[2 * i + 1] = fours[i] % 100;
        }
        for (size_t i = 0; i < TL_COUNT(twos); i++)
            twos[i] = (uint16_t)(twos[i] / 10 | (twos[i] % 10) << 8);
        memcpy(digits + first * 8, twos, sizeof twos);
    }
}

static inline char *write_short(char *at, uint64_t digits, unsigned places)
{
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

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    if (cells->type != TL_TEXT)
        return false;
    char *start = cells->values, *at = start, *end = start + cells->size;
    for (tl_run_walk walk = {0}; tl_run_walk_next(&walk, cells);) {
        int64_t units[TL_RUN], places[TL_RUN];
        char digits[TL_RUN * 8];
        if (!tl_run_walk_unpack(&walk, cells, in, units) ||
            !tl_run_walk_unpack(&walk, cells, in, places))
            return false;
        find_digits(units, walk.count, digits);
        int32_t *ends = cells->offsets + walk.done + 1;
        for (size_t i = 0, count = walk.count; i < count; i++) {
            uint64_t after = (uint64_t)places[i];
            *at = '-';
            if (units[i] >= -EIGHT_NINES && units[i] <= EIGHT_NINES && after < 8)
                at =
                    write_short(at + (units[i] < 0), tl_word_load(digits + i * 8), (unsigned)after);
            else if (after <= TL_DIGITS_MAX)
                at = write_any(at, units[i], after);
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
