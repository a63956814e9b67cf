#include "collector/sql/place.h"

#include <strings.h>
#include <utf8proc.h>

#include "collector/sql/token.h"
#include "proto/base/escape.h"

enum { CONTEXT = 60 }; /* bytes on each side of the place */

int tl_sql_find_name(const char *text, const char *name)
{
    tl_buffer found = {0};
    tl_sql_token token = tl_sql_next_token(text);
    for (const char *dot = strrchr(name, '.'); token.kind != TL_SQL_END;
         token = tl_sql_token_after(token)) {
        found.size = 0;
        tl_sql_unquote(token.text, &found);
        if (strcasecmp(tl_buffer_text(&found), name) == 0 ||
            (dot && strcasecmp(tl_buffer_text(&found), dot + 1) == 0))
            break;
    }
    tl_buffer_free(&found);
    return token.kind == TL_SQL_END ? -1 : (int)(token.text.data - text);
}

/* Adds the characters that begin before `end`, and returns their width. */
static int add_text(const char *at, const char *end, tl_buffer *out)
{
    int width = 0;
    while (at < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
        bool printable = size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
        tl_buffer_add(out, printable ? at : " ", printable ? (size_t)size : 1);
        width += printable ? utf8proc_charwidth(code) : 1;
        at += size > 0 ? size : 1;
    }
    return width;
}

void tl_sql_show_place(const char *text, size_t offset, tl_error *error)
{
    const char *place = text + strnlen(text, offset), *start = text;
    size_t line = 1, column = 1;
    for (const char *at = text; at < place; at++) {
        column += !tl_utf8_continues(*at);
        if (*at == '\n') {
            line++;
            column = 1;
            start = at + 1;
        }
    }
    if (place - start > CONTEXT)
        start = place - CONTEXT;
    while (start < place && tl_utf8_continues(*start))
        start++;
    size_t after = strcspn(place, "\r\n");

    tl_buffer shown = {0};
    int width = add_text(start, place, &shown);
    add_text(place, place + (after < CONTEXT ? after : CONTEXT), &shown);
    tl_error_append(error, "\n  line %zu, column %zu:\n  %s\n  %*s^", line, column,
                    tl_buffer_text(&shown), width, "");
    tl_buffer_free(&shown);
}
