#include "proto/rows/builder.h"

#include <stdlib.h>

uint8_t *tl_bitmap_extend(tl_buffer *bitmap, size_t first, size_t count)
{
    size_t size = tl_bitmap_size(first + count);
    size_t missing = size > bitmap->size ? size - bitmap->size : 0;
    void *fresh = tl_buffer_extend(bitmap, missing);
    if (!fresh)
        return NULL;
    memset(fresh, 0xff, missing);
    uint8_t *bits = (uint8_t *)bitmap->data;
    if (first % 8)
        bits[first / 8] |= (uint8_t)(0xff << (first % 8));
    return bits;
}

/* Adds bits at `first`: those of the listed `rows`, or else the run that starts at `from`. */
static void add_bits(tl_buffer *bitmap, size_t first, const uint8_t *source, const uint32_t *rows,
                     size_t from, size_t count)
{
    uint8_t *bits = tl_bitmap_extend(bitmap, first, count);
    if (!bits || !source)
        return;
    size_t done = 0;
    if (!rows && first % 8 == 0 && from % 8 == 0) {
        memcpy(bits + first / 8, source + from / 8, count / 8);
        done = count / 8 * 8;
    }
    for (size_t i = done, at = first + done; i < count; i++, at++)
        bits[at / 8] &= (uint8_t) ~(!tl_bit(source, rows ? rows[i] : from + i) << (at % 8));
}

static void add_validity(tl_column_builder *self, const uint8_t *source, const uint32_t *rows,
                         size_t from, size_t count)
{
    if (source || self->validity.size)
        add_bits(&self->validity, self->rows, source, rows, from, count);
}

int32_t *tl_column_builder_add_offsets(tl_column_builder *self, size_t count, size_t bytes)
{
    if (bytes > INT32_MAX - self->values.size) {
        self->values.failed = true;
        return NULL;
    }
    if (self->offsets.size == 0)
        tl_buffer_add(&self->offsets, &(int32_t){0}, sizeof(int32_t));
    return tl_buffer_extend(&self->offsets, count * sizeof(int32_t));
}

static void add_bytes(tl_column_builder *self, const char *data, size_t size)
{
    int32_t *end = tl_column_builder_add_offsets(self, 1, size);
    if (!end)
        return;
    tl_buffer_add(&self->values, data, size);
    *end = (int32_t)self->values.size;
}

void tl_column_builder_add_text(tl_column_builder *self, const char *data, size_t size)
{
    add_validity(self, NULL, NULL, 0, 1);
    add_bytes(self, data, size);
    self->rows++;
}

void tl_column_builder_add(tl_column_builder *self, const tl_value *value)
{
    static const tl_value blank;
    add_validity(self, value->null ? &(uint8_t){0} : NULL, NULL, 0, 1);
    if (value->null)
        value = &blank;
    if (tl_type_is_variable(self->type))
        add_bytes(self, value->text.data, value->text.size);
    else if (self->type == TL_BOOL)
        add_bits(&self->values, self->rows, &(uint8_t){value->boolean}, NULL, 0, 1);
    else
        tl_buffer_add(&self->values, value, tl_type_width(self->type));
    self->rows++;
}

void tl_column_builder_add_null(tl_column_builder *self)
{
    tl_column_builder_add(self, &(tl_value){.null = true});
}

static void append_text(tl_column_builder *self, const tl_column *source, size_t first,
                        size_t count)
{
    const int32_t *offsets = source->offsets + first;
    size_t bytes = (size_t)(offsets[count] - offsets[0]);
    int32_t *ends = tl_column_builder_add_offsets(self, count, bytes);
    if (!ends)
        return;
    int32_t shift = (int32_t)self->values.size - offsets[0];
    for (size_t i = 0; i < count; i++)
        ends[i] = offsets[i + 1] + shift;
    tl_buffer_add(&self->values, (const char *)source->values + offsets[0], bytes);
}

void tl_column_builder_append(tl_column_builder *self, const tl_column *source, size_t first,
                              size_t count)
{
    if (count == 0)
        return;
    size_t width = tl_type_width(self->type);
    add_validity(self, source->validity, NULL, first, count);
    if (width)
        tl_buffer_add(&self->values, (const char *)source->values + first * width, count * width);
    else if (self->type == TL_BOOL)
        add_bits(&self->values, self->rows, source->values, NULL, first, count);
    else
        append_text(self, source, first, count);
    self->rows += count;
}

static void gather_text(tl_column_builder *self, const tl_column *source, const uint32_t *rows,
                        size_t count)
{
    size_t bytes = 0, end = self->values.size;
    for (size_t i = 0; i < count; i++)
        bytes += tl_column_text(source, rows[i]).size;
    int32_t *ends = tl_column_builder_add_offsets(self, count, bytes);
    if (!ends || !tl_buffer_extend(&self->values, bytes))
        return;
    for (size_t i = 0; i < count; i++) {
        tl_span text = tl_column_text(source, rows[i]);
        memcpy(self->values.data + end, text.data, text.size);
        end += text.size;
        ends[i] = (int32_t)end;
    }
}

/* Inlined for each width, so that the copy becomes a move. */
static inline void gather_fixed(tl_buffer *values, const char *source, const uint32_t *rows,
                                size_t count, size_t width)
{
    char *out = tl_buffer_extend(values, count * width);
    for (size_t i = 0; out && i < count; i++)
        memcpy(out + i * width, source + rows[i] * width, width);
}

void tl_column_builder_gather(tl_column_builder *self, const tl_column *source,
                              const uint32_t *rows, size_t count)
{
    if (count == 0)
        return;
    size_t width = tl_type_width(self->type);
    add_validity(self, source->validity, rows, 0, count);
    if (width == 4)
        gather_fixed(&self->values, source->values, rows, count, 4);
    else if (width == 8)
        gather_fixed(&self->values, source->values, rows, count, 8);
    else if (width == 16)
        gather_fixed(&self->values, source->values, rows, count, 16);
    else if (self->type == TL_BOOL)
        add_bits(&self->values, self->rows, source->values, rows, 0, count);
    else
        gather_text(self, source, rows, count);
    self->rows += count;
}

bool tl_column_builder_failed(const tl_column_builder *self)
{
    return self->validity.failed || self->offsets.failed || self->values.failed;
}

tl_column tl_column_builder_view(const tl_column_builder *self)
{
    static const int64_t nothing[1];
    return (tl_column){
        .type = self->type,
        .scale = self->scale,
        .validity = self->validity.size ? (const uint8_t *)self->validity.data : NULL,
        .offsets = self->offsets.size ? (const void *)self->offsets.data : nothing,
        .values = self->values.data ? (const void *)self->values.data : nothing,
    };
}

void tl_column_builder_reset(tl_column_builder *self, tl_type type, int scale)
{
    self->type = type;
    self->scale = scale;
    self->rows = 0;
    tl_buffer_clear(&self->validity);
    tl_buffer_clear(&self->offsets);
    tl_buffer_clear(&self->values);
}

void tl_column_builder_free(tl_column_builder *self)
{
    tl_buffer_free(&self->validity);
    tl_buffer_free(&self->offsets);
    tl_buffer_free(&self->values);
    self->rows = 0;
}

int tl_builder_resize(tl_builder *self, size_t width)
{
    if (width == self->width) {
        tl_builder_clear(self);
        return 0;
    }
    tl_builder_free(self);
    self->columns = calloc(width + 1, sizeof *self->columns);
    self->views = calloc(width + 1, sizeof *self->views);
    if (!self->columns || !self->views)
        return -ENOMEM;
    self->width = width;
    return 0;
}

int tl_builder_reset(tl_builder *self, const tl_schema *schema)
{
    int result = tl_builder_resize(self, schema->width);
    for (size_t i = 0; result == 0 && i < schema->width; i++)
        tl_column_builder_reset(&self->columns[i], schema->fields[i].type, schema->fields[i].scale);
    return result;
}

int tl_builder_reset_like(tl_builder *self, const tl_batch *batch)
{
    int result = tl_builder_resize(self, batch->width);
    for (size_t i = 0; result == 0 && i < batch->width; i++)
        tl_column_builder_reset(&self->columns[i], batch->columns[i].type, batch->columns[i].scale);
    return result;
}

void tl_builder_append(tl_builder *self, const tl_batch *source, size_t first, size_t count)
{
    for (size_t i = 0; i < self->width; i++)
        tl_column_builder_append(&self->columns[i], &source->columns[i], first, count);
}

void tl_builder_gather(tl_builder *self, const tl_batch *source, const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < self->width; i++)
        tl_column_builder_gather(&self->columns[i], &source->columns[i], rows, count);
}

size_t tl_builder_size(const tl_builder *self)
{
    size_t size = 0;
    for (size_t i = 0; i < self->width; i++) {
        const tl_column_builder *column = &self->columns[i];
        size += column->validity.size + column->offsets.size + column->values.size;
    }
    return size;
}

int tl_builder_view(tl_builder *self, tl_batch *batch)
{
    for (size_t i = 0; i < self->width; i++) {
        if (tl_column_builder_failed(&self->columns[i]))
            return -ENOMEM;
        self->views[i] = tl_column_builder_view(&self->columns[i]);
    }
    *batch = (tl_batch){self->views, self->width, tl_builder_rows(self)};
    return 0;
}

void tl_builder_clear(tl_builder *self)
{
    for (size_t i = 0; i < self->width; i++) {
        tl_column_builder *column = &self->columns[i];
        tl_column_builder_reset(column, column->type, column->scale);
    }
}

void tl_builder_free(tl_builder *self)
{
    for (size_t i = 0; i < self->width; i++)
        tl_column_builder_free(&self->columns[i]);
    free(self->columns);
    free(self->views);
    *self = (tl_builder){0};
}
