#include "agent/lib/spool/plain.h"

enum { HAS_VALIDITY = 0x80, COLUMN_HEADER = 2 };

size_t tl_plain_size(const tl_slice *rows)
{
    size_t size = sizeof(tl_plain_header);
    for (size_t i = 0; i < rows->batch.width; i++) {
        const tl_column *column = &rows->batch.columns[i];
        size += COLUMN_HEADER + tl_column_size(column, rows->first, rows->count);
        size += column->validity ? tl_bitmap_size(rows->count) : 0;
        size += tl_type_is_variable(column->type) ? sizeof(int32_t) : 0;
    }
    return size;
}

static char *put_bits(char *out, const uint8_t *bits, size_t first, size_t count)
{
    size_t size = tl_bitmap_size(count), shift = first % 8;
    size_t last = (shift + count - 1) / 8; /* the source may end there */
    bits += first / 8;
    for (size_t i = 0; i < size; i++)
        out[i] = (char)((bits[i] | (i < last ? bits[i + 1] << 8 : 0)) >> shift);
    return out + size;
}

void tl_plain_write(tl_plain_header header, const tl_slice *rows, char *out)
{
    size_t first = rows->first, count = rows->count;
    header.rows = (uint32_t)count;
    header.width = (uint16_t)rows->batch.width;
    out = mempcpy(out, &header, sizeof header);
    for (size_t i = 0; i < rows->batch.width; i++) {
        const tl_column *column = &rows->batch.columns[i];
        const char *values = column->values;
        *out++ = (char)(column->type | (column->validity ? HAS_VALIDITY : 0));
        *out++ = (char)column->scale;
        if (column->validity)
            out = put_bits(out, column->validity, first, count);
        size_t width = tl_type_width(column->type);
        if (width) {
            out = mempcpy(out, values + first * width, count * width);
        } else if (column->type == TL_BOOL) {
            out = put_bits(out, column->values, first, count);
        } else {
            const int32_t *offsets = column->offsets + first;
            out = mempcpy(out, offsets, (count + 1) * sizeof *offsets);
            out = mempcpy(out, values + offsets[0], (size_t)(offsets[count] - offsets[0]));
        }
    }
}

/* Takes bytes off the front, or returns NULL. */
static const void *take(tl_span *plain, size_t size)
{
    if (size > plain->size)
        return NULL;
    plain->data += size;
    plain->size -= size;
    return plain->data - size;
}

int tl_plain_read_header(tl_span plain, tl_plain_header *header)
{
    if (plain.size < sizeof *header)
        return -EBADMSG;
    memcpy(header, plain.data, sizeof *header);
    return header->rows && header->width ? 0 : -EBADMSG;
}

/* Copies the offsets, to align them and to make them start at 0. Returns the size of the text. */
static int64_t take_offsets(tl_span *plain, size_t rows, tl_column *column, tl_buffer *scratch)
{
    size_t size = (rows + 1) * sizeof(int32_t);
    const void *source = take(plain, size);
    tl_buffer_clear(scratch);
    int32_t *offsets = source ? tl_buffer_extend(scratch, size) : NULL;
    if (!offsets)
        return -1;
    memcpy(offsets, source, size);
    if (!tl_offsets_are_valid(offsets, rows))
        return -1;
    int32_t start = offsets[0];
    for (size_t i = 0; start && i <= rows; i++)
        offsets[i] -= start;
    column->offsets = offsets;
    return offsets[rows];
}

static bool take_column(tl_span *plain, size_t rows, tl_column *column, tl_buffer *scratch)
{
    const uint8_t *header = take(plain, COLUMN_HEADER);
    if (!header || !tl_type_is_valid(header[0] & ~HAS_VALIDITY, header[1]))
        return false;
    *column = (tl_column){.type = header[0] & ~HAS_VALIDITY, .scale = header[1]};
    if (header[0] & HAS_VALIDITY) {
        column->validity = take(plain, tl_bitmap_size(rows));
        if (!column->validity)
            return false;
    }
    int64_t size = tl_type_is_variable(column->type) ? take_offsets(plain, rows, column, scratch)
                                                     : (int64_t)tl_column_size(column, 0, rows);
    column->values = size < 0 ? NULL : take(plain, (size_t)size);
    return column->values;
}

/* With no builder it only checks. */
static int read_columns(tl_span plain, const tl_plain_header *header, const tl_builder *expected,
                        tl_builder *out, tl_buffer *scratch)
{
    take(&plain, sizeof *header);
    for (size_t i = 0; i < header->width; i++) {
        tl_column column;
        if (!take_column(&plain, header->rows, &column, scratch))
            return scratch->failed ? -ENOMEM : -EBADMSG;
        if (expected && expected->columns[i].type != column.type)
            return -EBADMSG;
        if (out && !expected)
            tl_column_builder_reset(&out->columns[i], column.type, column.scale);
        if (out)
            tl_column_builder_append(&out->columns[i], &column, 0, header->rows);
    }
    return 0;
}

int tl_plain_append(tl_span plain, tl_builder *out, tl_buffer *scratch)
{
    tl_plain_header header;
    const tl_builder *expected = tl_builder_rows(out) ? out : NULL;
    if (tl_plain_read_header(plain, &header) < 0 || (expected && out->width != header.width))
        return -EBADMSG;
    /* Checked whole first, so that a bad frame leaves every column as long as the others. */
    int result = read_columns(plain, &header, expected, NULL, scratch);
    if (result == 0 && !expected)
        result = tl_builder_resize(out, header.width);
    return result < 0 ? result : read_columns(plain, &header, expected, out, scratch);
}
