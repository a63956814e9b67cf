#include "collector/arrow/layout.h"

#include <stdio.h>

#include "proto/base/escape.h"
#include "proto/rows/typed.h"
#include "proto/value/digits.h"

enum { MICROSECONDS = 6, NANOSECONDS = 9 };

tl_arrow_format tl_arrow_format_of(const tl_field *field)
{
    static const tl_arrow_format formats[TL_TYPE_COUNT] = {
        [TL_TEXT] = {"u"},   [TL_BYTES] = {"z"},        [TL_BOOL] = {"b"},
        [TL_INT] = {"l"},    [TL_UINT] = {"L"},         [TL_FLOAT] = {"f"},
        [TL_DOUBLE] = {"g"}, [TL_DATE] = {"tdD"},       [TL_TIME] = {"ttu"},
        [TL_GUID] = {"u"},   [TL_TIMESTAMP] = {"tsu:"}, [TL_TIMESTAMPTZ] = {"tsu:UTC"},
    };
    tl_arrow_format format = formats[field->type];
    if (field->type == TL_DECIMAL)
        snprintf(format.text, sizeof format.text, "d:%d,%d", TL_DECIMAL_DIGITS, field->scale);
    else if (tl_type_is_temporal(field->type) && field->scale > MICROSECONDS)
        format.text[2] = 'n';
    return format;
}

void tl_column_builder_print(tl_column_builder *column)
{
    if (column->type == TL_TEXT || tl_column_builder_failed(column))
        return;
    tl_column view = tl_column_builder_view(column);
    tl_typed_column text = {0};
    text.values.values.failed |=
        tl_typed_column_read(&text, &view, column->rows, &(tl_reading){0}) < 0;
    tl_column_builder_free(column);
    *column = text.values;
}

/* Bytes that are valid together may be halves of a character in two cells. */
static bool is_utf8(const tl_column *view, size_t rows)
{
    tl_span all = {view->values, (size_t)view->offsets[rows]};
    bool split = false;
    for (size_t row = 1; row < rows && (size_t)view->offsets[row] < all.size; row++)
        split |= tl_utf8_continues(all.data[view->offsets[row]]);
    return !split && tl_utf8_is_valid(all);
}

static void escape_text(tl_column_builder *column)
{
    tl_column view = tl_column_builder_view(column);
    if (is_utf8(&view, column->rows))
        return;
    tl_column_builder escaped = {TL_TEXT};
    tl_buffer text = {0};
    for (size_t row = 0; row < column->rows; row++) {
        text.size = 0;
        tl_escape(tl_column_text(&view, row), TL_ESCAPE_INVALID, &text);
        tl_value value = {.text = tl_buffer_span(&text), .null = tl_column_is_null(&view, row)};
        tl_column_builder_add(&escaped, &value);
    }
    escaped.values.failed |= text.failed;
    tl_buffer_free(&text);
    tl_column_builder_free(column);
    *column = escaped;
}

/* Returns false if a time does not fit. */
static bool rescale_times(tl_column_builder *column)
{
    int scale = column->scale > MICROSECONDS ? NANOSECONDS : MICROSECONDS;
    int64_t factor = (int64_t)tl_powers_of_ten[scale - column->scale];
    int64_t *ticks = (int64_t *)column->values.data;
    size_t stride = tl_type_width(column->type) / sizeof *ticks;
    tl_column view = tl_column_builder_view(column);
    for (size_t row = 0; row < column->rows; row++)
        if (__builtin_mul_overflow(ticks[row * stride], factor, &ticks[row]) &&
            !tl_column_is_null(&view, row))
            return false;
    column->type = column->type == TL_TIME ? TL_TIME : TL_TIMESTAMP;
    column->scale = scale;
    column->values.size = column->rows * sizeof *ticks;
    return true;
}

int tl_arrow_conform(tl_column_builder *column, const char *name, tl_error *error)
{
    if (tl_column_builder_failed(column))
        return tl_fail_memory(error);
    if (column->type == TL_GUID)
        tl_column_builder_print(column);
    else if (column->type == TL_TEXT)
        escape_text(column);
    else if (tl_type_is_temporal(column->type) && column->type != TL_DATE && !rescale_times(column))
        return tl_fail(error, -ERANGE,
                       "%s has a time that Arrow's nanoseconds cannot reach; read it as text",
                       name);
    return tl_column_builder_failed(column) ? tl_fail_memory(error) : 0;
}
