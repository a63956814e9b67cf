/* characters.h - text a character at a time. A byte that is not UTF-8 counts as one. */
#ifndef TL_EXPR_CHARACTERS_H
#define TL_EXPR_CHARACTERS_H

#include <utf8proc.h>

#include "proto/buffer.h"

static inline tl_span tl_span_from(tl_span text, size_t start)
{
    return (tl_span){text.data + start, text.size - start};
}

/* Takes the first character of a text that has one. `code` is -1 for a stray byte. */
static inline tl_span tl_character_take(tl_span *text, int32_t *code)
{
    const uint8_t *bytes = (const uint8_t *)text->data;
    *code = *bytes;
    utf8proc_ssize_t size =
        *bytes < 0x80 ? 1 : utf8proc_iterate(bytes, (utf8proc_ssize_t)text->size, code);
    if (size < 0)
        *code = -1;
    tl_span character = {text->data, size < 0 ? 1 : (size_t)size};
    *text = tl_span_from(*text, character.size);
    return character;
}

/* The first `count` characters, or all that there are. */
static inline tl_span tl_characters_first(tl_span text, int64_t count)
{
    if ((uint64_t)count >= text.size)
        return text;
    tl_span rest = text;
    for (int32_t code; count && rest.size; count--)
        tl_character_take(&rest, &code);
    return (tl_span){text.data, text.size - rest.size};
}

static inline int64_t tl_characters_count(tl_span text)
{
    int64_t count = 0;
    for (int32_t code; text.size; count++)
        tl_character_take(&text, &code);
    return count;
}

#endif
