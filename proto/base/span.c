#include "proto/base/span.h"

bool tl_span_is_word(tl_span text, const char *word)
{
    for (size_t i = 0; i < text.size; i++) {
        char letter = text.data[i];
        if (!word[i] || word[i] != (letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter))
            return false;
    }
    return !word[text.size];
}

tl_span tl_trim_blanks(tl_span text)
{
    static const tl_span spaces[] = {{" ", 1},  {"\t", 1},       {"\r", 1},
                                     {"\n", 1}, {"\xc2\xa0", 2}, {"\xef\xbb\xbf", 3}};
    /* Most text begins and ends with a visible ASCII character. */
    if (text.size && (signed char)*text.data > ' ' && (signed char)text.data[text.size - 1] > ' ')
        return text;
    for (size_t before = 0; before != text.size;) {
        before = text.size;
        for (const tl_span *space = spaces; space < spaces + sizeof spaces / sizeof *spaces;
             space++) {
            size_t size = space->size;
            if (text.size >= size && memcmp(text.data, space->data, size) == 0)
                text = tl_span_after(text, size);
            if (text.size >= size && memcmp(text.data + text.size - size, space->data, size) == 0)
                text.size -= size;
        }
    }
    return text;
}
