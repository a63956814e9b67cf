#include "collector/render/json_rows.h"

#include <stdlib.h>

#include "collector/rows/table_json.h"
#include "proto/base/simd.h"
#include "proto/rows/typed.h"
#include "proto/value/json_text.h"

/* A reader would keep only one of two equal keys, so a second `a` becomes `a_2`. */
const tl_span *tl_json_row_keys(const tl_schema *schema, tl_arena *arena)
{
    tl_field *fields =
        (tl_field *)tl_arena_copy(arena, schema->fields, schema->width * sizeof *fields);
    tl_span *keys = tl_arena_array(arena, schema->width + 1, sizeof *keys);
    if (!fields || !keys || tl_fields_make_distinct(fields, schema->width, arena) < 0)
        return NULL;
    for (size_t i = 0; i < schema->width; i++) {
        tl_buffer key = {0};
        tl_buffer_add(&key, ",", i > 0);
        tl_json_key(&key, fields[i].name);
        tl_buffer_add(&key, (char[TL_SIMD_SLACK]){0}, TL_SIMD_SLACK);
        if (!key.failed)
            keys[i] = (tl_span){tl_arena_copy(arena, key.data, key.size), key.size - TL_SIMD_SLACK};
        tl_buffer_free(&key);
        if (!keys[i].data)
            return NULL;
    }
    return keys;
}

/* Writes valid UTF-8 as tl_json_string does, where both sides have bytes to spare. Returns the end
 * of the string, or NULL at a control character other than a line feed. */
static inline char *copy_string(char *to, tl_span text)
{
    *to++ = '"';
    for (const char *at = text.data, *end = at + text.size;;) {
        tl_simd_bytes bytes = tl_simd_load(at);
        tl_simd_flags is_c1 = (bytes == 0xc2) & ((tl_simd_flags)tl_simd_load(at + 1) < -0x60);
        unsigned escaped = tl_simd_bits((bytes < ' ') | (bytes == '"') | (bytes == '\\') |
                                        (bytes == 0x7f) | is_c1);
        memcpy(to, &bytes, sizeof bytes);
        if (!escaped && end - at > TL_SIMD_WIDTH) {
            to += TL_SIMD_WIDTH;
            at += TL_SIMD_WIDTH;
            continue;
        }
        int plain = __builtin_ctz(escaped | 1U << TL_SIMD_WIDTH);
        if (plain >= end - at) {
            to[end - at] = '"';
            return to + (end - at) + 1;
        }
        to += plain;
        at += plain;
        if (*at != '"' && *at != '\\' && *at != '\n')
            return NULL;
        *to++ = '\\';
        *to++ = (char)(*at == '\n' ? 'n' : *at);
        at++;
    }
}

/* How many of a column's first rows hold strings that copy_string can take. */
static size_t count_quick_rows(const tl_column *column, size_t rows)
{
    if (column->type != TL_TEXT || (column->scale && column->scale != TL_JSON_STRINGS_SCALE) ||
        !tl_column_is_utf8(column, rows))
        return 0;
    size_t count = rows;
    while (count && column->offsets[rows] - column->offsets[count] < TL_SIMD_SLACK)
        count--;
    return count;
}

static inline bool add_quickly(tl_span key, const tl_column *column, size_t row, tl_buffer *out)
{
    tl_span text = tl_column_text(column, row);
    char *to = tl_buffer_room(out, key.size + 2 * (text.size + TL_SIMD_SLACK));
    if (!to)
        return false;
    tl_simd_copy(to, key.data, key.size);
    to += key.size;
    to = tl_column_is_null(column, row) ? mempcpy(to, "null", 4) : copy_string(to, text);
    if (to)
        out->size = (size_t)(to - out->data);
    return to;
}

static void add_member(tl_span key, const tl_column *column, size_t row, tl_buffer *out)
{
    tl_value value = tl_column_value(column, row);
    tl_buffer_add(out, key.data, key.size);
    if (column->type == TL_TEXT && column->scale == TL_JSON_VALUES_SCALE && !value.null)
        tl_json_cell(value.text, out);
    else
        tl_json_value(column->type, column->scale, &value, out);
}

void tl_json_rows(const tl_span *keys, const tl_batch *batch, tl_buffer *out)
{
    const tl_column *columns = batch->columns;
    size_t width = batch->width, *quick_rows = malloc((width + 1) * sizeof *quick_rows);
    if (!quick_rows) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < width; i++)
        quick_rows[i] = count_quick_rows(&columns[i], batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        tl_buffer_add_byte(out, '{');
        for (size_t i = 0; i < width; i++)
            if (row >= quick_rows[i] || !add_quickly(keys[i], &columns[i], row, out))
                add_member(keys[i], &columns[i], row, out);
        tl_buffer_add_text(out, "}\n");
    }
    free(quick_rows);
}
