#include "collector/arrow/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/escape.h"
#include "proto/value/digits.h"

enum { MICROSECONDS = 6, NANOSECONDS = 9 };

tl_arrow_format tl_arrow_format_of(const tl_field *field, bool views)
{
    static const tl_arrow_format formats[TL_TYPE_COUNT] = {
        [TL_BYTES] = {"z"},        [TL_BOOL] = {"b"},
        [TL_INT] = {"l"},          [TL_UINT] = {"L"},
        [TL_FLOAT] = {"f"},        [TL_DOUBLE] = {"g"},
        [TL_DATE] = {"tdD"},       [TL_TIME] = {"ttu"},
        [TL_TIMESTAMP] = {"tsu:"}, [TL_TIMESTAMPTZ] = {"tsu:UTC"},
    };
    tl_arrow_format format = formats[field->type];
    if (field->type == TL_TEXT || field->type == TL_GUID)
        snprintf(format.text, sizeof format.text, "%s", views ? "vu" : "u");
    else if (field->type == TL_DECIMAL)
        snprintf(format.text, sizeof format.text, "d:%d,%d", TL_DECIMAL_DIGITS, field->scale);
    else if (tl_type_is_temporal(field->type) && field->scale > MICROSECONDS)
        format.text[2] = 'n';
    return format;
}

/* ---- Memory ---- */

enum { ALIGNMENT = 64, WORTH_POPULATING = 32 << 10 };

/* A fault for each page would take longer than decoding what goes in it. */
static char *allocate(size_t size)
{
    char *memory = aligned_alloc(ALIGNMENT, roundup(size, ALIGNMENT));
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    if (memory && size >= WORTH_POPULATING)
        (void)madvise(memory - into_page, size + into_page, MADV_POPULATE_WRITE);
    return memory;
}

/* Takes some of that room, and fills it from `data` unless that is NULL. */
static void *take(char **room, const void *data, size_t size)
{
    char *start = *room;
    *room += roundup(size, ALIGNMENT);
    return data ? memcpy(start, data, size) : start;
}

void tl_arrow_column_free(tl_arrow_column *self)
{
    free(self->memory);
    self->memory = NULL;
}

void tl_arrow_writer_free(tl_arrow_writer *self)
{
    tl_typed_column_free(&self->printed);
    tl_column_builder_free(&self->escaped);
}

/* ---- Text ---- */

static bool escape_text(tl_column *column, size_t rows, tl_column_builder *escaped)
{
    tl_buffer text = {0};
    tl_column_builder_reset(escaped, TL_TEXT, 0);
    for (size_t row = 0; row < rows; row++) {
        text.size = 0;
        tl_escape(tl_column_text(column, row), TL_ESCAPE_INVALID, &text);
        tl_value value = {.text = tl_buffer_span(&text), .null = tl_column_is_null(column, row)};
        tl_column_builder_add(escaped, &value);
    }
    bool failed = text.failed || tl_column_builder_failed(escaped);
    tl_buffer_free(&text);
    *column = tl_column_builder_view(escaped);
    return !failed;
}

/* A short value lies in its view, with zeros after it. A long one has only its start there. */
typedef struct {
    uint32_t size, start;
    uint64_t rest; /* or the number of its buffer, and above that its offset */
} text_view;

enum { SHORT_TEXT = 12 };

/* SHORT_TEXT bytes after the values can be read. */
static void write_views(const tl_column *column, size_t rows, text_view *views)
{
    static const uint8_t ones_then_zeros[2 * SHORT_TEXT] = {[0 ... SHORT_TEXT - 1] = 0xff};
    const int32_t *offsets = column->offsets;
    for (size_t row = 0; row < rows; row++) {
        text_view view = {(uint32_t)(offsets[row + 1] - offsets[row])}, mask;
        const char *text = (const char *)column->values + offsets[row];
        const uint8_t *kept = ones_then_zeros + SHORT_TEXT - MIN(view.size, SHORT_TEXT);
        memcpy(&view.start, text, sizeof view.start);
        memcpy(&view.rest, text + sizeof view.start, sizeof view.rest);
        memcpy(&mask.start, kept, sizeof mask.start);
        memcpy(&mask.rest, kept + sizeof mask.start, sizeof mask.rest);
        view.start &= mask.start;
        view.rest = view.size > SHORT_TEXT ? (uint64_t)offsets[row] << 32 : view.rest & mask.rest;
        views[row] = view;
    }
}

/* ---- Columns ---- */

/* Returns false if a time does not fit. */
static bool write_times(tl_column *column, size_t rows, int64_t *ticks)
{
    int scale = column->scale > MICROSECONDS ? NANOSECONDS : MICROSECONDS;
    int64_t factor = (int64_t)tl_powers_of_ten[scale - column->scale];
    const int64_t *given = column->values;
    size_t stride = tl_type_width(column->type) / sizeof *given;
    for (size_t row = 0; row < rows; row++)
        if (__builtin_mul_overflow(given[row * stride], factor, &ticks[row]) &&
            !tl_column_is_null(column, row))
            return false;
    *column = (tl_column){column->type == TL_TIME ? TL_TIME : TL_TIMESTAMP, scale, column->validity,
                          .values = ticks};
    return true;
}

int tl_arrow_write(tl_arrow_writer *self, const char *name, tl_column column, size_t rows,
                   tl_arrow_column *out, tl_error *error)
{
    if (column.type == TL_GUID) {
        if (tl_typed_column_read(&self->printed, &column, rows, &(tl_reading){0}) < 0)
            return tl_fail_memory(error);
        column = self->printed.column;
    }
    if (column.type == TL_TEXT && !tl_column_is_utf8(&column, rows) &&
        !escape_text(&column, rows, &self->escaped))
        return tl_fail_memory(error);
    bool variable = tl_type_is_variable(column.type), views = self->views && column.type == TL_TEXT;
    size_t size = variable ? (size_t)column.offsets[rows] : tl_column_size(&column, 0, rows);
    size_t index_size = views ? rows * sizeof(text_view) : variable * (rows + 1) * sizeof(int32_t);
    char *room = out->memory =
        allocate(size + index_size + tl_bitmap_size(rows) + 4 * (size_t)ALIGNMENT);
    if (!room)
        return tl_fail_memory(error);

    if (column.validity)
        column.validity = take(&room, column.validity, tl_bitmap_size(rows));
    if (!tl_type_is_temporal(column.type) || column.type == TL_DATE)
        column.values = take(&room, column.values, size);
    else if (!write_times(&column, rows, take(&room, NULL, rows * sizeof(int64_t))))
        return tl_fail(error, -ERANGE,
                       "%s has a time that Arrow's nanoseconds cannot reach; read it as text",
                       name);
    void *index = take(&room, views ? NULL : column.offsets, index_size);
    if (views)
        write_views(&column, rows, index);
    column.offsets = variable && !views ? index : NULL;
    *out = (tl_arrow_column){column, views ? index : NULL, (int64_t)size, out->memory};
    return 0;
}
