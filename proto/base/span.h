/* span.h - a view of bytes, and the simplest questions about the text in one. */
#ifndef TL_BASE_SPAN_H
#define TL_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that someone else owns. They may hold NUL and need not end in one. */
typedef struct {
    const char *data;
    size_t size;
} tl_span;

static inline tl_span tl_span_of(const char *text)
{
    return (tl_span){text ? text : "", text ? strlen(text) : 0};
}

/* At most the first `size` bytes. */
static inline tl_span tl_span_first(tl_span text, size_t size)
{
    return (tl_span){text.data, size < text.size ? size : text.size};
}

/* All but the first `size` bytes, which it must have. */
static inline tl_span tl_span_after(tl_span text, size_t size)
{
    return (tl_span){text.data + size, text.size - size};
}

static inline bool tl_span_equal(tl_span left, tl_span right)
{
    return left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0);
}

static inline bool tl_is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Without the spaces, tabs and line ends round it. */
static inline tl_span tl_span_trimmed(tl_span text)
{
    while (text.size && tl_is_space(text.data[text.size - 1]))
        text.size--;
    for (; text.size && tl_is_space(*text.data); text.size--)
        text.data++;
    return text;
}

/* The same, and also without no-break spaces and byte order marks, as files have them. */
tl_span tl_trim_blanks(tl_span text);

/* Whether text is this word of small ASCII letters, in either case. */
bool tl_span_is_word(tl_span text, const char *word);

static inline bool tl_is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* From 0 to 15, or -1. */
static inline int tl_hex_digit(char letter)
{
    if (tl_is_digit(letter))
        return letter - '0';
    return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'f' ? (letter | 0x20) - 'a' + 10 : -1;
}

/* The byte that two digits stand for, or -1. */
static inline int tl_hex_byte(const char *digits)
{
    int high = tl_hex_digit(digits[0]), low = high < 0 ? -1 : tl_hex_digit(digits[1]);
    return low < 0 ? -1 : high << 4 | low;
}

#endif
