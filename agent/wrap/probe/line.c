#include "agent/wrap/probe/line.h"

#include "proto/csv/syntax.h"

tl_span tl_take_line(tl_span *text, char line_end)
{
    const char *end = memchr(text->data, line_end, text->size);
    tl_span line = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = tl_span_after(*text, line.size + (end != NULL));
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return line;
}

/* In a sentence, a space follows a comma. */
bool tl_looks_like_row(tl_span line, char mark)
{
    if (mark == '{')
        return line.size && *line.data == '{';
    for (const char *found; (found = memchr(line.data, mark, line.size));) {
        line = tl_span_after(line, (size_t)(found + 1 - line.data));
        if (!line.size || *line.data != ' ' || mark == '\t')
            return true;
    }
    return false;
}

/* The word is in the user's language. */
bool tl_is_row_count(tl_span line)
{
    if (line.size < 4 || *line.data != '(' || line.data[line.size - 1] != ')')
        return false;
    size_t at = 1;
    while (tl_is_digit(line.data[at]))
        at++;
    tl_span word = tl_span_after(line, at + 1);
    return at > 1 && line.data[at] == ' ' && !memchr(word.data, '|', word.size) &&
           !memchr(word.data, ' ', word.size);
}

static bool ends_cell(char byte)
{
    return byte == '\t' || tl_csv_is_break(byte);
}

bool tl_has_tab_cell(tl_span lines, const char *cell)
{
    const char *end = lines.data + lines.size;
    size_t size = strlen(cell);
    for (const char *at = lines.data; (at = memmem(at, (size_t)(end - at), cell, size)); at += size)
        if ((at == lines.data || ends_cell(at[-1])) && (at + size == end || ends_cell(at[size])))
            return true;
    return false;
}
