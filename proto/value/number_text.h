/* number_text.h - numbers as people write them: -1,234.50, 12,50 €, ($5), 45%. */
#ifndef TL_VALUE_NUMBER_TEXT_H
#define TL_VALUE_NUMBER_TEXT_H

#include <endian.h>

#include "proto/value/value.h"

enum {
    TL_NUMBER_NEGATIVE = 1 << 0,
    TL_NUMBER_PLUS = 1 << 1,
    TL_NUMBER_LEADING_ZERO = 1 << 2,
    TL_NUMBER_GROUPED = 1 << 3,
    TL_NUMBER_MARKED = 1 << 4,        /* it has a decimal mark */
    TL_NUMBER_FRACTION = 1 << 5,      /* and a digit after it is not 0 */
    TL_NUMBER_EXPONENT = 1 << 6,      /* as programs write it: 1e-05, 1.0E10 */
    TL_NUMBER_BARE_EXPONENT = 1 << 7, /* as in a part number: 20E4 */
    TL_NUMBER_LONG = 1 << 8,          /* an integer of more than 15 digits */
    TL_NUMBER_HUGE = 1 << 9,          /* its whole part does not fit in 64 bits with a sign */
};

#define TL_NUMBER_TEXT_MAX 120

typedef struct {
    unsigned traits;
    int whole_digits, places;
    int digits;  /* without zeros in front, or at the end of a fraction */
    bool padded; /* its fraction ends in 0 */
    tl_span unit;

    size_t size;
    char plain[TL_NUMBER_TEXT_MAX + 1]; /* the same number as value_text.h reads it */
} tl_written_number;

/* `mark` is the decimal mark, a point or a comma. The other of the two may group the thousands, as
 * may a space or an apostrophe. The text has no blanks round it. */
bool tl_written_number_read(tl_span text, char mark, tl_written_number *number);

/* The common case: up to 15 digits, with at most a minus sign and a decimal mark. */
static inline bool tl_short_number_read(tl_span text, char mark, int64_t *units, int *scale)
{
    if (text.size - 1 >= 15)
        return false;
    size_t first = *text.data == '-', point = text.size;
    int64_t sum = 0;
    for (size_t i = first; i < text.size; i++) {
        if (tl_is_digit(text.data[i]))
            sum = sum * 10 + (text.data[i] - '0');
        else if (text.data[i] == mark && point == text.size)
            point = i;
        else
            return false;
    }
    *units = first ? -sum : sum;
    *scale = point < text.size ? (int)(text.size - point - 1) : 0;
    return text.size > first + (point < text.size);
}

/* Reads up to eight digits with at most one mark among them, all at once: numbers of mixed lengths
 * would defeat the branch predictor. The text has one to eight bytes, and the eight that end with
 * it must be readable. */
static inline bool tl_eight_digits_read(tl_span text, char mark, int64_t *units, int *scale)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, text.data + text.size - sizeof word, sizeof word);
    word = (le64toh(word) ^ each * '0') & UINT64_MAX << 8 * (sizeof word - text.size);
    uint64_t point = ((word + each * (0x80 - 10)) | word) >> 7 & each; /* 1 in each non-digit */
    if ((point & (point - 1)) | ((word & point * 0xff) ^ point * (uint8_t)(mark ^ '0')) |
        ((text.size == 1) & (point != 0)))
        return false;
    uint64_t before = point - (point != 0);
    word = (word & before) << 8 | (word & ~(before | point * 0xff));
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *units = (uint32_t)(word * 10000 + (word >> 32));
    *scale = __builtin_clzll(point | 1) / 8 * (point != 0);
    return true;
}

#endif
