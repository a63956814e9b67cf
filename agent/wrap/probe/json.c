#include "agent/wrap/probe/json.h"

#include <utf8proc.h>

#include "agent/lib/secrets/secrets.h"
#include "proto/base/simd.h"
#include "proto/value/digits.h"
#include "proto/value/json_text.h"

enum { DEPTH_MAX = 256, KEYS_MAX = 2048 };

static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";

typedef tl_json_member member;

typedef struct {
    tl_json_lines *json;
    tl_row_buffer *buffer;
    const char *at, *end;
} reader;

/* ---- Strings ---- */

/* The four hexadecimal digits of `\u`, or -1. */
static int32_t code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int high = tl_hex_byte(at + 2), low = tl_hex_byte(at + 4);
    return high < 0 || low < 0 ? -1 : high << 8 | low;
}

/* Adds the character of a valid escape, and returns what follows. */
static const char *add_escaped(const char *at, const char *end, tl_buffer *out)
{
    int32_t letter = code_unit(at, end);
    if (letter < 0) {
        tl_buffer_add_byte(out, escaped[strchr(escapes, at[1]) - escapes]);
        return at + 2;
    }
    int32_t low = code_unit(at + 6, end);
    bool pair = (letter & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00;
    if (pair)
        letter = 0x10000 + ((letter & 0x3ff) << 10) + (low & 0x3ff);
    uint8_t bytes[4];
    if (utf8proc_codepoint_valid(letter))
        tl_buffer_add(out, bytes, (size_t)utf8proc_encode_char(letter, bytes));
    else
        tl_buffer_add(out, at, 6); /* half of a pair stays as it was written */
    return at + (pair ? 12 : 6);
}

/* The text of a valid string. It lies in the string itself, or in `out`. */
static tl_span unquote(tl_span string, tl_buffer *out)
{
    const char *at = string.data + 1, *end = at + string.size - 2;
    const char *escape = memchr(at, '\\', string.size - 2);
    if (!escape)
        return (tl_span){at, string.size - 2};
    for (tl_buffer_clear(out); escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        tl_buffer_add(out, at, (size_t)(escape - at));
        at = add_escaped(escape, end, out);
    }
    tl_buffer_add(out, at, (size_t)(end - at));
    return tl_buffer_span(out);
}

/* A key with a NUL after it, valid until the next. */
static tl_span name_of(tl_json_lines *self, tl_span key)
{
    tl_span text = unquote(key, &self->text);
    tl_buffer_clear(&self->key);
    tl_buffer_add(&self->key, text.data, text.size);
    return (tl_span){tl_buffer_text(&self->key), self->key.failed ? 0 : text.size};
}

/* ---- The grammar. Each function takes what it names off the front, or returns false. ---- */

static bool take(reader *self, char byte)
{
    bool found = self->at < self->end && *self->at == byte;
    self->at += found;
    return found;
}

static void skip_spaces(reader *self)
{
    while (self->at < self->end && (*self->at == ' ' || *self->at == '\t' || *self->at == '\r'))
        self->at++;
}

static bool take_mark(reader *self, char mark)
{
    skip_spaces(self);
    return take(self, mark);
}

static bool take_word(reader *self, const char *word)
{
    while (*word && take(self, *word))
        word++;
    return !*word;
}

static bool take_digits(reader *self)
{
    const char *start = self->at;
    while (self->at < self->end && tl_is_digit(*self->at))
        self->at++;
    return self->at > start;
}

/* Python writes NaN and Infinity, though JSON has neither. */
static bool take_number(reader *self)
{
    take(self, '-');
    if (take(self, 'I'))
        return take_word(self, "nfinity");
    if ((!take(self, '0') && !take_digits(self)) || (take(self, '.') && !take_digits(self)))
        return false;
    if (!take(self, 'e') && !take(self, 'E'))
        return true;
    (void)(take(self, '+') || take(self, '-'));
    return take_digits(self);
}

static bool take_string(reader *self)
{
    if (!take(self, '"'))
        return false;
    for (const char *at = self->at, *end = self->end; at < end;) {
        if (end - at >= TL_SIMD_WIDTH) {
            tl_simd_bytes bytes = tl_simd_load(at);
            unsigned marks = tl_simd_bits((bytes == '"') | (bytes == '\\'));
            at += marks ? __builtin_ctz(marks) : TL_SIMD_WIDTH;
            if (!marks)
                continue;
        }
        if (*at == '"') {
            self->at = at + 1;
            return true;
        }
        if (*at == '\\' && code_unit(at, end) < 0 &&
            (end - at < 2 || !at[1] || !strchr(escapes, at[1])))
            return false;
        at += *at == '\\' ? 2 : 1;
    }
    return false;
}

static bool take_value(reader *self, int depth);

static bool is_hidden(const reader *self, tl_span key)
{
    const char *name = name_of(self->json, key).data;
    bool secret = tl_probing_is_secret(self->buffer->path, name);
    self->buffer->secret |= secret;
    return secret || tl_probing_is_masked(self->buffer->path, name) || self->json->key.failed;
}

static bool take_member(reader *self, int depth)
{
    skip_spaces(self);
    member next = {.key.data = self->at};
    if (!take_string(self))
        return false;
    next.key.size = (size_t)(self->at - next.key.data);
    if (!take_mark(self, ':'))
        return false;
    skip_spaces(self);
    next.value.data = self->at;
    size_t hidden_before = self->json->hidden.size;
    if (!take_value(self, depth))
        return false;
    next.value.size = (size_t)(self->at - next.value.data);
    if (depth == 1) {
        tl_buffer_add(&self->json->members, &next, sizeof next);
        return self->json->members.size <= KEYS_MAX * sizeof next;
    }
    self->buffer->nested = true;
    if (*next.value.data != 'n' && is_hidden(self, next.key)) {
        self->json->hidden.size = hidden_before;
        tl_buffer_add(&self->json->hidden, &next.value, sizeof next.value);
    }
    return true;
}

static bool take_list(reader *self, int depth, bool (*take_item)(reader *, int), char closer)
{
    self->at++;
    if (take_mark(self, closer))
        return true;
    do {
        if (depth == DEPTH_MAX || !take_item(self, depth + 1))
            return false;
    } while (take_mark(self, ','));
    return take(self, closer);
}

static bool take_value(reader *self, int depth)
{
    skip_spaces(self);
    switch (self->at < self->end ? *self->at : '\0') {
    case '{':
        return take_list(self, depth, take_member, '}');
    case '[':
        return take_list(self, depth, take_value, ']');
    case '"':
        return take_string(self);
    case 't':
        return take_word(self, "true");
    case 'f':
        return take_word(self, "false");
    case 'n':
        return take_word(self, "null");
    case 'N':
        return take_word(self, "NaN");
    default:
        return take_number(self);
    }
}

static bool take_line(reader *self)
{
    skip_spaces(self);
    if (self->at == self->end || *self->at != '{' || !take_value(self, 0))
        return false;
    skip_spaces(self);
    return self->at == self->end;
}

/* ---- Rows ---- */

static tapline_field *field_of(const tl_row_buffer *buffer, size_t column)
{
    return (tapline_field *)buffer->fields.data + column;
}

/* Finds or makes the key's column. Lines mostly keep their order, so `likely` is tried first. */
static bool place(tl_json_lines *self, member *item, size_t likely, tl_row_buffer *buffer)
{
    size_t width = buffer->table.width;
    tl_span name = name_of(self, item->key);
    item->column = likely;
    if (strlen(name.data) != name.size)
        return false;
    if (likely < width && strcmp(field_of(buffer, likely)->name, name.data) == 0)
        return true;
    self->keys.value_size = sizeof self->line;
    item->column = width < KEYS_MAX ? tl_hash_table_add(&self->keys, name)
                                    : tl_hash_table_find(&self->keys, name);
    if (item->column != width)
        return item->column < width;
    if (!tl_row_buffer_add_column(buffer, name))
        return false;
    field_of(buffer, width)->scale = TL_UNTYPED_SCALE;
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *split(tl_json_lines *self, tl_span line, tl_row_buffer *buffer)
{
    tl_buffer_clear(&self->members);
    tl_buffer_clear(&self->hidden);
    self->line++;
    if (!take_line(&(reader){self, buffer, line.data, line.data + line.size}) ||
        self->members.failed || self->hidden.failed)
        return "is not one JSON object of at most 2,048 keys and 256 levels";
    member *members = (member *)self->members.data;
    for (size_t i = 0; i < self->members.size / sizeof *members; i++) {
        if (!place(self, &members[i], i ? members[i - 1].column + 1 : 0, buffer))
            return "has a key with a NUL in it, or one past the 2,048 that a path can have";
        uint64_t *seen_on = (uint64_t *)self->keys.values.data + members[i].column;
        if (*seen_on == self->line)
            return "has the same key twice";
        *seen_on = self->line;
    }
    return buffer->table.width ? NULL : "has no keys";
}

/* A value's text, with stars for those from `*next` on that lie inside it. */
static tl_span with_stars(tl_json_lines *self, tl_span value, size_t *next)
{
    const tl_span *hidden = (const tl_span *)self->hidden.data;
    const char *at = value.data, *end = at + value.size;
    tl_buffer_clear(&self->text);
    for (; *next < self->hidden.size / sizeof *hidden && hidden[*next].data < end; ++*next) {
        tl_buffer_add(&self->text, at, (size_t)(hidden[*next].data - at));
        tl_buffer_add_text(&self->text, "\"" TL_HIDDEN "\"");
        at = hidden[*next].data + hidden[*next].size;
    }
    if (at == value.data)
        return value;
    tl_buffer_add(&self->text, at, (size_t)(end - at));
    return tl_buffer_span(&self->text);
}

/* Gives a column the scale that this value needs. The strings so far go on under the old one. */
static void admit(const member *item, tl_row_buffer *buffer)
{
    int scale = field_of(buffer, item->column)->scale;
    int needed = *item->value.data == '"' ? TL_JSON_STRINGS_SCALE : TL_JSON_VALUES_SCALE;
    if (*item->value.data == 'n' || scale == needed || scale == TL_JSON_VALUES_SCALE)
        return;
    if (scale == TL_JSON_STRINGS_SCALE)
        tl_row_buffer_flush(buffer);
    field_of(buffer, item->column)->scale = needed;
    buffer->announced = 0;
}

static void show_string(tl_json_lines *self, tl_span string, tl_row_buffer *buffer)
{
    tl_span inside = {string.data + 1, string.size - 2};
    if (*string.data == '"' && tl_habits_may_escape(&buffer->habits, inside))
        tl_row_buffer_see_escapes(buffer, inside, unquote(string, &self->text));
}

void tl_json_lines_add(tl_json_lines *self, tl_span line, tl_row_buffer *buffer)
{
    const char *fault = split(self, line, buffer);
    if (fault) {
        tl_row_buffer_add_raw(buffer, line, fault);
        return;
    }
    const member *members = (const member *)self->members.data;
    bool nested = buffer->nested; /* a flush forgets it, but it may be true of this line */
    const size_t count = self->members.size / sizeof *members;
    bool may_escape = tl_habits_may_escape(&buffer->habits, line);
    for (size_t i = 0; i < count; i++) {
        admit(&members[i], buffer);
        if (!may_escape)
            continue;
        show_string(self, members[i].key, buffer);
        show_string(self, members[i].value, buffer);
    }
    buffer->nested = nested;
    tl_habits_see_json(&buffer->habits, line, members, count);
    size_t row = tl_row_buffer_rows(buffer), next_hidden = 0;
    for (size_t i = 0; i < count; i++) {
        tl_span value = members[i].value;
        if (*value.data == 'n')
            continue;
        bool is_string = *value.data == '"';
        value = is_string ? unquote(value, &self->text) : with_stars(self, value, &next_hidden);
        if (is_string && field_of(buffer, members[i].column)->scale == TL_JSON_VALUES_SCALE)
            value = tl_json_cell_of_string(value, &self->key);
        tl_column_builder *column = &buffer->table.columns[members[i].column];
        tl_column_builder_add_text(column, value.data, value.size);
        column->values.failed |= self->text.failed || self->key.failed;
    }
    tl_row_buffer_end_row(buffer, row);
}

void tl_json_lines_free(tl_json_lines *self)
{
    tl_hash_table_free(&self->keys);
    tl_buffer_free(&self->members);
    tl_buffer_free(&self->text);
    tl_buffer_free(&self->key);
    tl_buffer_free(&self->hidden);
}
