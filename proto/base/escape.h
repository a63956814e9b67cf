/* escape.h - showing text that may hold any bytes. */
#ifndef TL_BASE_ESCAPE_H
#define TL_BASE_ESCAPE_H

#include "proto/base/buffer.h"

/* What is written as `\xNN`. Each level includes the ones before it. */
typedef enum {
    TL_ESCAPE_INVALID,  /* bytes that are not UTF-8 */
    TL_ESCAPE_CONTROLS, /* what a terminal would obey, except tab and LF */
    TL_ESCAPE_ONE_LINE, /* tab and LF too, for a table's cell or a message */
} tl_escape_level;

/* Overlong forms, surrogates and code points past U+10FFFF are not valid. NUL is. */
bool tl_utf8_is_valid(tl_span text);

static inline bool tl_utf8_continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* At most the first `size` bytes, and no part of a character. */
tl_span tl_utf8_first(tl_span text, size_t size);

/* The size of the byte order mark that `text` starts with, or 0. */
size_t tl_utf8_mark_size(const char *text);

/* Adds `text` to `out`. What it adds is always valid UTF-8. */
void tl_escape(tl_span text, tl_escape_level level, tl_buffer *out);

/* Adds a word, in quotes if a shell would need them. */
void tl_shell_quote(const char *word, tl_buffer *out);

/* Turns each `%NN` of a URL into its byte. */
void tl_percent_decode(char *text);

#endif
