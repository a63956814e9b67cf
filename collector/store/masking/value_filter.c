#include "collector/store/masking/value_filter.h"

#include <stdlib.h>

#include "proto/base/hash.h"

enum {
    WORDS = 1 << 22, /* 32 MiB, of which only the pages in use are ever touched */
    LONGEST = 64,    /* a longer value is known by its start, and hides all that follows it */
    SURE_LETTERS = 3,
    SURE_DIGITS = 6,
};

struct tl_value_filter {
    bool sizes[LONGEST + 1];
    uint64_t words[WORDS];
};

tl_value_filter *tl_value_filter_new(void)
{
    return calloc(1, sizeof(tl_value_filter));
}

void tl_value_filter_free(tl_value_filter *self)
{
    free(self);
}

/* 0 for what is no part of a word. */
static char fold(char byte)
{
    if ((uint8_t)((byte | ' ') - 'a') < 26)
        return (char)(byte | ' ');
    return (uint8_t)(byte - '0') < 10 || (uint8_t)byte >= 0x80 ? byte : '\0';
}

/* All of a key's bits are in one word, so that a look costs one cache miss. */
static uint64_t bits_of(const char *key, size_t size, size_t *word)
{
    uint64_t hash = tl_hash(key, size), bits = 0;
    *word = hash % WORDS;
    for (hash /= WORDS; hash; hash /= 64)
        bits |= UINT64_C(1) << hash % 64;
    return bits;
}

static bool has_key(const tl_value_filter *self, const char *key, size_t size)
{
    size_t word;
    if (!self->sizes[size])
        return false;
    uint64_t bits = bits_of(key, size, &word);
    return (self->words[word] & bits) == bits;
}

static size_t make_key(tl_span value, char key[LONGEST])
{
    size_t size = 0;
    for (size_t i = 0; i < value.size && size < LONGEST; i++)
        size += (key[size] = fold(value.data[i])) != '\0';
    return size;
}

void tl_value_filter_add(tl_value_filter *self, tl_span value)
{
    char key[LONGEST];
    size_t size = make_key(value, key), word;
    if (size == 0)
        return;
    uint64_t bits = bits_of(key, size, &word);
    self->words[word] |= bits;
    self->sizes[size] = true;
}

bool tl_value_filter_has(const tl_value_filter *self, tl_span value)
{
    char key[LONGEST];
    return has_key(self, key, make_key(value, key));
}

/* The end of the longest value that begins at `start`, or 0. */
static size_t match(const tl_value_filter *self, tl_span text, size_t start, bool lenient)
{
    char key[LONGEST];
    size_t size = 0, end = 0, least = lenient ? SURE_DIGITS : 1;
    for (size_t at = start; at < text.size && size < LONGEST; at++) {
        if (!(key[size] = fold(text.data[at])))
            continue;
        if (lenient && (uint8_t)key[size] > '9')
            least = SURE_LETTERS;
        size++;
        bool ends_word = size == LONGEST || at + 1 == text.size || !fold(text.data[at + 1]);
        if (ends_word && size >= least && has_key(self, key, size))
            end = size == LONGEST ? text.size : at + 1;
    }
    return end;
}

bool tl_value_filter_finds(const tl_value_filter *self, tl_span text)
{
    return match(self, text, 0, true) > 0;
}

void tl_value_filter_hide(const tl_value_filter *self, tl_span text, bool lenient, tl_buffer *out)
{
    size_t done = 0; /* what is before this has been added or hidden; values may overlap */
    for (size_t at = 0; at < text.size && done < text.size; at++) {
        if (!fold(text.data[at]) || (at > 0 && fold(text.data[at - 1])))
            continue;
        size_t end = match(self, text, at, lenient);
        if (end && at >= done) {
            tl_buffer_add(out, text.data + done, at - done);
            tl_buffer_add_text(out, TL_HIDDEN);
        }
        done = end > done ? end : done;
    }
    tl_buffer_add(out, text.data + done, text.size - done);
}
