/* characters.h - text a character at a time. A byte that is not UTF-8 counts as one. */
#ifndef TL_BASE_CHARACTERS_H
#define TL_BASE_CHARACTERS_H

#include <utf8proc.h>

#include "proto/base/buffer.h"

enum { TL_CHARACTER_MAX = 4 }; /* bytes */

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
    *text = tl_span_after(*text, character.size);
    return character;
}

/* Takes a character off `text`, and gives it as a capital or else as a small letter. */
static inline tl_span tl_character_take_in_case(tl_span *text, bool upper,
                                                char room[TL_CHARACTER_MAX])
{
    enum { SHARP_S = 0xdf };
    int32_t code;
    tl_span character = tl_character_take(text, &code);
    /* utf8proc has a capital for the sharp s, but Unicode's own table, SSIS and SQL Server do not.
     */
    if (code < 0 || code == SHARP_S)
        return character;
    code = upper ? utf8proc_toupper(code) : utf8proc_tolower(code);
    return (tl_span){room, (size_t)utf8proc_encode_char(code, (uint8_t *)room)};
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

/* Adds them from the last to the first. */
static inline void tl_characters_reverse(tl_span text, tl_buffer *out)
{
    char *room = tl_buffer_extend(out, text.size);
    for (int32_t code; room && text.size;) {
        tl_span character = tl_character_take(&text, &code);
        memcpy(room + text.size, character.data, character.size);
    }
}

#endif
