#include "proto/form/form.h"

#include "proto/base/characters.h"
#include "proto/base/names.h"
#include "proto/csv/syntax.h"
#include "proto/value/json_text.h"

static void add(tl_buffer *out, ProtobufCBinaryData bytes)
{
    tl_buffer_add(out, bytes.data, bytes.len);
}

/* Adds the text with `escape` before each `byte`. */
static void add_escaping(tl_span text, char byte, char escape, tl_buffer *out)
{
    for (const char *at; (at = memchr(text.data, byte, text.size));) {
        tl_buffer_add(out, text.data, (size_t)(at - text.data));
        tl_buffer_add(out, (char[]){escape, byte}, 2);
        text = tl_span_after(text, (size_t)(at + 1 - text.data));
    }
    tl_buffer_add(out, text.data, text.size);
}

/* ---- Quotes ---- */

tl_cell_class tl_form_classify(const tl_form *self, tl_span text)
{
    const char separator = (char)*self->separator.data;
    bool quotes_can_be_text = separator == '\t' || self->separator.len > 1;
    if (text.size == 0 || (*text.data == '"' && !quotes_can_be_text) ||
        (self->n_columns == 1 && tl_span_equal(text, tl_span_of(TL_CSV_LONE_NULL))))
        return TL_CELL_NEEDS_QUOTES;
    unsigned found = *text.data == ' ' || text.data[text.size - 1] == ' ' ? TL_CELL_PADDED : 0;
    for (size_t i = 0; i < text.size; i++) {
        signed char byte = (signed char)text.data[i];
        if (byte == separator || tl_csv_is_break(byte))
            return TL_CELL_NEEDS_QUOTES;
        if (byte == '"')
            found |= TL_CELL_WITH_QUOTE;
        else if (byte == ' ')
            found |= TL_CELL_SPACED;
        else if (byte < ' ' || byte == '\'')
            found |= TL_CELL_FOREIGN;
        else if (!tl_is_digit(byte) && byte != '.' && !(byte == '-' && i == 0))
            found |= TL_CELL_WORD;
    }
    if (found == TL_CELL_WORD && text.size <= 4 &&
        tl_word_is_among(text, "NA NaN NULL null \\N", strncmp))
        return TL_CELL_MISSING;
    return 1U << (31 - __builtin_clz(found | TL_CELL_NUMBER));
}

static void write_delimited(const tl_form *self, const tl_value *cells,
                            const tl_form_exception *exception, tl_buffer *out)
{
    for (size_t i = 0, listed = 0; i < self->n_columns; i++) {
        bool quoted = false;
        if (exception) {
            quoted = listed < exception->n_columns && exception->columns[listed] == i;
            listed += quoted;
        } else if (!cells[i].null) {
            tl_cell_class class = tl_form_classify(self, cells[i].text);
            quoted = class == TL_CELL_NEEDS_QUOTES || (self->columns[i]->quoted & class);
        }
        /* A quote opens a field only straight after the separator, with no space between. */
        tl_buffer_add(out, self->separator.data, i == 0 ? 0 : quoted ? 1 : self->separator.len);
        if (cells[i].null) {
            add(out, self->null);
        } else if (quoted) {
            tl_buffer_add_byte(out, '"');
            add_escaping(cells[i].text, '"', '"', out);
            tl_buffer_add_byte(out, '"');
        } else {
            tl_buffer_add(out, cells[i].text.data, cells[i].text.size);
        }
    }
}

/* ---- Backslashes ---- */

/* The letter that follows a backslash in place of this character, or 0. */
static char dump_escape(unsigned escaped, int32_t code)
{
    static const struct {
        char letter;
        tl_escape_class class;
    } escapes[0x80] = {
        ['\\'] = {'\\', TL_ESCAPED_SYNTAX},      ['\t'] = {'t', TL_ESCAPED_SYNTAX},
        ['\n'] = {'n', TL_ESCAPED_SYNTAX},       ['\r'] = {'r', TL_ESCAPED_RETURN},
        ['\b'] = {'b', TL_ESCAPED_FEED},         ['\f'] = {'f', TL_ESCAPED_FEED},
        ['\v'] = {'v', TL_ESCAPED_VERTICAL_TAB}, ['\0'] = {'0', TL_ESCAPED_NUL},
        ['\''] = {'\'', TL_ESCAPED_APOSTROPHE},
    };
    return code >= 0 && code < 0x80 && (escaped & escapes[code].class) ? escapes[code].letter : 0;
}

static char json_escape(unsigned escaped, int32_t code)
{
    switch (code) {
    case '"':
    case '\\':
        return (char)code;
    case '\b':
    case '\f':
        return escaped & TL_ESCAPED_FEED ? 'u' : dump_escape(~0U, code);
    case '\t':
    case '\n':
    case '\r':
        return dump_escape(~0U, code);
    case '/':
        return escaped & TL_ESCAPED_SLASH ? '/' : 0;
    case '<':
    case '>':
    case '&':
        return escaped & TL_ESCAPED_HTML ? 'u' : 0;
    case '\'':
        return escaped & TL_ESCAPED_APOSTROPHE ? 'u' : 0;
    case 0x7f:
        return escaped & TL_ESCAPED_DELETE ? 'u' : 0;
    case 0x2028:
    case 0x2029:
        return escaped & (TL_ESCAPED_SEPARATOR | TL_ESCAPED_NON_ASCII) ? 'u' : 0;
    default:
        return (code >= 0 && code < ' ') || (code > 0x7f && (escaped & TL_ESCAPED_NON_ASCII)) ? 'u'
                                                                                              : 0;
    }
}

static void add_code_unit(const tl_form *self, int32_t unit, tl_buffer *out)
{
    tl_buffer_printf(out, self->escaped & TL_ESCAPED_IN_CAPITALS ? "\\u%04X" : "\\u%04x", unit);
}

void tl_form_escape(const tl_form *self, tl_span text, tl_buffer *out)
{
    const char *done = text.data;
    for (int32_t code; text.size;) {
        const char *at = tl_character_take(&text, &code).data;
        char letter = self->syntax == TL_SYNTAX(JSON) ? json_escape(self->escaped, code)
                                                      : dump_escape(self->escaped, code);
        if (!letter)
            continue;
        tl_buffer_add(out, done, (size_t)(at - done));
        done = text.data;
        if (letter != 'u') {
            tl_buffer_add(out, (char[]){'\\', letter}, 2);
        } else if (code > 0xffff) {
            add_code_unit(self, 0xd800 + ((code - 0x10000) >> 10), out);
            add_code_unit(self, 0xdc00 + (code & 0x3ff), out);
        } else {
            add_code_unit(self, code, out);
        }
    }
    tl_buffer_add(out, done, (size_t)(text.data - done));
}

/* ---- JSON ---- */

static void add_string(const tl_form *self, tl_span text, tl_buffer *out)
{
    tl_buffer_add_byte(out, '"');
    tl_form_escape(self, text, out);
    tl_buffer_add_byte(out, '"');
}

static void add_json_value(const tl_form *self, int scale, const tl_value *cell, tl_buffer *out)
{
    tl_span text = cell->text;
    if (cell->null)
        tl_buffer_add_text(out, "null");
    else if (scale != TL_JSON_VALUES_SCALE || tl_json_cell_is_string(&text))
        add_string(self, text, out);
    else
        tl_buffer_add(out, text.data, text.size);
}

static void write_json(const tl_form *self, const tl_field *fields, const tl_value *cells,
                       const tl_form_exception *exception, tl_buffer *out)
{
    const uint32_t *order = exception ? exception->columns : self->order;
    size_t count = exception ? exception->n_columns : self->n_order;
    for (size_t i = 0, written = 0; i < count; i++) {
        size_t column = order[i];
        if (cells[column].null && !exception && !self->columns[column]->writes_null)
            continue;
        if (written++)
            add(out, self->separator);
        add_string(self, tl_span_of(fields[column].name), out);
        add(out, self->colon);
        add_json_value(self, fields[column].scale, &cells[column], out);
    }
}

/* ---- Lines, dumps and padded columns ---- */

size_t tl_form_measure(const tl_form *self, tl_span text)
{
    if (self->syntax != TL_SYNTAX(PRINTED))
        return (size_t)tl_characters_count(text);
    size_t width = 0;
    for (int32_t code; text.size; width += code < 0x80 ? 1 : (size_t)utf8proc_charwidth(code))
        tl_character_take(&text, &code);
    return width;
}

/* Pads the cell that `out` has from `start` on. `indent` is its spaces on the left, or NULL. */
static void pad(const tl_form *self, const tl_form_column *column, const uint32_t *indent,
                size_t start, tl_buffer *out)
{
    size_t size = out->size - start;
    size_t filled = tl_form_measure(self, tl_span_after(tl_buffer_span(out), start));
    size_t spaces = column->width > filled ? column->width - filled : 0;
    size_t left = indent && *indent <= spaces ? *indent : column->right ? spaces : 0;
    if (!tl_buffer_extend(out, spaces))
        return;
    char *cell = out->data + start;
    memmove(cell + left, cell, size);
    memset(cell, ' ', left);
    memset(cell + left + size, ' ', spaces - left);
}

static void write_cells(const tl_form *self, const tl_value *cells,
                        const tl_form_exception *exception, tl_buffer *out)
{
    for (size_t i = 0; i < self->n_columns; i++) {
        if (i)
            add(out, self->separator);
        size_t start = out->size;
        if (cells[i].null)
            add(out, self->null);
        else if (self->syntax == TL_SYNTAX(DUMP))
            tl_form_escape(self, cells[i].text, out);
        else if (self->escaped) /* Markdown's pipes */
            add_escaping(cells[i].text, '|', '\\', out);
        else
            tl_buffer_add(out, cells[i].text.data, cells[i].text.size);
        if (self->columns[i]->width)
            pad(self, self->columns[i],
                exception && i < exception->n_columns ? &exception->columns[i] : NULL, start, out);
    }
}

/* ---- Rows ---- */

static bool are_below(const uint32_t *numbers, size_t count, size_t limit)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] >= limit)
            return false;
    return true;
}

bool tl_form_fits(const tl_form *self, size_t width)
{
    bool fits = (width == self->n_columns || width == self->n_columns + 1) &&
                (self->syntax != TL_SYNTAX(DELIMITED) || self->separator.len) &&
                are_below(self->order, self->n_order, self->n_columns);
    for (size_t i = 0; i < self->n_columns; i++)
        fits &= self->columns[i]->width <= TL_CSV_RECORD_MAX;
    for (size_t i = 0; self->syntax == TL_SYNTAX(JSON) && i < self->n_exceptions; i++)
        fits &= are_below(self->exceptions[i]->columns, self->exceptions[i]->n_columns,
                          self->n_columns);
    return fits;
}

void tl_form_write_row(const tl_form *self, const tl_field *fields, const tl_value *cells,
                       const tl_form_exception *exception, tl_buffer *out)
{
    add(out, self->prefix);
    if (self->syntax == TL_SYNTAX(DELIMITED))
        write_delimited(self, cells, exception, out);
    else if (self->syntax == TL_SYNTAX(JSON))
        write_json(self, fields, cells, exception, out);
    else
        write_cells(self, cells, exception, out);
    add(out, exception ? exception->suffix : self->suffix);
}
