#include "proto/base/names.h"

#include <utf8proc.h>

#include "proto/base/buffer.h"

enum { COMPARED_LETTERS = 128 }; /* of a name, when looking for the nearest */

static tl_span trimmed(tl_span name)
{
    while (name.size && (*name.data == ' ' || *name.data == '\t'))
        name = tl_span_after(name, 1);
    while (name.size && (name.data[name.size - 1] == ' ' || name.data[name.size - 1] == '\t'))
        name.size--;
    return name;
}

int32_t tl_name_take_folded(tl_span *text)
{
    int32_t letter = (uint8_t)*text->data;
    if (letter < 0x80) {
        *text = tl_span_after(*text, 1);
        return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter;
    }
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &letter);
    letter = size > 0 ? utf8proc_tolower(utf8proc_toupper(letter)) : -(uint8_t)*text->data;
    size = size > 0 ? size : 1;
    text->data += size;
    text->size -= (size_t)size;
    return letter;
}

bool tl_name_take_start(tl_span *text, tl_span start)
{
    tl_span rest = *text;
    while (start.size)
        if (!rest.size || tl_name_take_folded(&rest) != tl_name_take_folded(&start))
            return false;
    *text = rest;
    return true;
}

/* Most names that are compared differ, and plain ASCII shows that at little cost. */
static bool plainly_differ(const char *left, const char *right)
{
    for (; (int8_t)*left >= ' ' && (int8_t)*right >= ' ' && (*left == ' ') == (*right == ' ');
         left++, right++)
        if ((*left | ' ') != (*right | ' '))
            return true;
    return false;
}

bool tl_name_spans_equal(tl_span left, tl_span right)
{
    tl_span rest = trimmed(left);
    return tl_name_take_start(&rest, trimmed(right)) && rest.size == 0;
}

bool tl_name_equal(const char *left, const char *right)
{
    return !plainly_differ(left, right) && tl_name_spans_equal(tl_span_of(left), tl_span_of(right));
}

uint64_t tl_name_hash(tl_span name)
{
    uint64_t hash = 0;
    for (name = trimmed(name); name.size; hash ^= hash >> 32)
        hash = (hash + (uint32_t)tl_name_take_folded(&name)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

bool tl_name_contains(const char *name, const char *part)
{
    for (tl_span from = tl_span_of(name); from.size; tl_name_take_folded(&from)) {
        tl_span rest = from;
        if (tl_name_take_start(&rest, trimmed(tl_span_of(part))))
            return true;
    }
    return false;
}

static size_t fold(const char *name, int32_t letters[COMPARED_LETTERS])
{
    size_t count = 0;
    for (tl_span text = trimmed(tl_span_of(name)); text.size && count < COMPARED_LETTERS;)
        letters[count++] = tl_name_take_folded(&text);
    return count;
}

/* Levenshtein's distance, a row at a time. */
static size_t distance(const char *left_name, const char *right_name)
{
    int32_t left[COMPARED_LETTERS], right[COMPARED_LETTERS];
    size_t left_count = fold(left_name, left), right_count = fold(right_name, right);
    size_t row[COMPARED_LETTERS + 1];
    for (size_t j = 0; j <= right_count; j++)
        row[j] = j;
    for (size_t i = 0; i < left_count; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < right_count; j++) {
            size_t replaced = diagonal + (left[i] != right[j]);
            size_t shifted = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
            diagonal = row[j + 1];
            row[j + 1] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[right_count];
}

void tl_nearest_offer(tl_nearest *self, const char *candidate)
{
    /* Someone who typed part of a long name meant that name, not a short and different one. */
    size_t apart =
        tl_name_contains(candidate, self->wanted) ? 1 : distance(self->wanted, candidate);
    if (!self->best || apart < self->distance) {
        self->best = candidate;
        self->distance = apart;
    }
}

void tl_nearest_explain(const tl_nearest *self, const char *what, tl_error *error)
{
    tl_error_set(error, "there is no %s '%s'", what, self->wanted);
    if (self->best)
        tl_error_append(error, "; the nearest is '%s'", self->best);
}

bool tl_word_is_among(tl_span word, const char *words,
                      int (*compare)(const char *, const char *, size_t))
{
    for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
        if (size == word.size && compare(words, word.data, size) == 0)
            return true;
    return false;
}

int tl_name_choose(const char *taker, const char *text, const char *const *words, size_t count,
                   tl_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && tl_name_equal(words[i], text))
            return (int)i;
    tl_error list = {0};
    for (size_t i = 0; i < count; i++)
        if (words[i])
            tl_error_append(&list, "%s%s",
                            !*list.text     ? ""
                            : i + 1 < count ? ", "
                                            : " or ",
                            words[i]);
    return tl_fail(error, -EINVAL, "%s takes %s, not '%s'", taker, list.text, text);
}
