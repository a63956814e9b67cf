#include "proto/value/json_text.h"

#include <math.h>

#include "proto/base/escape.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

#define LARGEST_EXACT (INT64_C(1) << 53)

/* The letter after the backslash, or 0 for a byte that stands for itself. DEL is escaped so that
 * JSON is safe to print; so is C1, whose first byte is marked with a question. */
static const char escapes[256] = {
    [0 ... 8] = 'u',   ['\t'] = 't', ['\n'] = 'n',  [11 ... 12] = 'u', ['\r'] = 'r',
    [14 ... 31] = 'u', ['"'] = '"',  ['\\'] = '\\', [0x7f] = 'u',      [0xc2] = '?',
};

static void add_valid(tl_span text, tl_buffer *out)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t done = 0;
    for (size_t i = 0; i < text.size; i++) {
        char letter = escapes[bytes[i]];
        if (!letter || (letter == '?' && bytes[i + 1] >= 0xa0))
            continue;
        tl_buffer_add(out, bytes + done, i - done);
        i += letter == '?';
        if (letter == 'u' || letter == '?')
            tl_buffer_printf(out, "\\u%04x", bytes[i]);
        else
            tl_buffer_add(out, (char[]){'\\', letter}, 2);
        done = i + 1;
    }
    tl_buffer_add(out, bytes + done, text.size - done);
}

void tl_json_string(tl_span text, tl_buffer *out)
{
    tl_buffer_add_byte(out, '"');
    if (tl_utf8_is_valid(text)) {
        add_valid(text, out);
    } else {
        tl_buffer valid = {0};
        tl_escape(text, TL_ESCAPE_INVALID, &valid);
        if (valid.failed)
            out->failed = true;
        else
            add_valid(tl_buffer_span(&valid), out);
        tl_buffer_free(&valid);
    }
    tl_buffer_add_byte(out, '"');
}

static bool is_number(tl_type type, const tl_value *value)
{
    switch (type) {
    case TL_INT:
        return value->integer >= -LARGEST_EXACT && value->integer <= LARGEST_EXACT;
    case TL_UINT:
        return value->unsigned_integer <= LARGEST_EXACT;
    case TL_FLOAT:
        return isfinite(value->single);
    case TL_DOUBLE:
        return isfinite(value->real);
    default:
        return false;
    }
}

void tl_json_scalar(tl_type type, int scale, const tl_value *value, tl_buffer *out)
{
    if (value->null) {
        tl_buffer_add_text(out, "null");
    } else if (type == TL_TEXT) {
        tl_json_string(value->text, out);
    } else if (type == TL_BOOL) {
        tl_buffer_add_text(out, value->boolean ? "true" : "false");
    } else {
        size_t quotes = !is_number(type, value);
        tl_buffer_add(out, "\"", quotes);
        tl_value_print(type, scale, value, out);
        tl_buffer_add(out, "\"", quotes);
    }
}

static bool take_one_of(tl_span *text, const char *bytes)
{
    bool found = text->size && *text->data && strchr(bytes, *text->data);
    *text = tl_span_after(*text, found);
    return found;
}

static bool take_digits(tl_span *text)
{
    size_t count = 0;
    while (count < text->size && tl_is_digit(text->data[count]))
        count++;
    *text = tl_span_after(*text, count);
    return count > 0;
}

/* Whether a text is a number or a boolean of strict JSON. */
static bool is_literal(tl_span text)
{
    if (tl_word_is_among(text, "true false", strncmp))
        return true;
    take_one_of(&text, "-");
    if ((!take_one_of(&text, "0") && !take_digits(&text)) ||
        (take_one_of(&text, ".") && !take_digits(&text)))
        return false;
    if (!take_one_of(&text, "eE"))
        return text.size == 0;
    take_one_of(&text, "+-");
    return take_digits(&text) && text.size == 0;
}

static bool is_other_value(tl_span text)
{
    return take_one_of(&(tl_span){text.data, text.size}, "[{") || is_literal(text) ||
           tl_word_is_among(text, "NaN Infinity -Infinity", strncmp);
}

bool tl_json_cell_is_string(tl_span *cell)
{
    if (cell->size < 2 || cell->data[0] != '"' || cell->data[cell->size - 1] != '"')
        return !is_other_value(*cell);
    *cell = (tl_span){cell->data + 1, cell->size - 2};
    return true;
}

tl_span tl_json_cell_of_string(tl_span text, tl_buffer *room)
{
    if (!(text.size && *text.data == '"') && !is_other_value(text))
        return text;
    tl_buffer_clear(room);
    tl_buffer_add_byte(room, '"');
    tl_buffer_add(room, text.data, text.size);
    tl_buffer_add_byte(room, '"');
    return tl_buffer_span(room);
}

void tl_json_cell(tl_span cell, tl_buffer *out)
{
    if (!tl_json_cell_is_string(&cell) && is_literal(cell))
        tl_buffer_add(out, cell.data, cell.size);
    else
        tl_json_string(cell, out);
}
