#include "agent/runtime/engine/record.h"

#include <math.h>

#include "proto/base/simd.h"

_Static_assert(TL_RECORD_SLACK >= TL_SIMD_SLACK, "cells are copied by tl_simd_copy");

enum { LONG_CELL = 254, NULL_CELL = 255, CELL_OVERHEAD_MAX = 5, FIXED_SIZE_MAX = 16 };
enum { LOOK_AHEAD = 256, TILE_ROWS = 64 };

/* The first byte of a key, and the escape that keeps a text's own bytes from looking like them. */
enum { KEY_NULL, KEY_END, KEY_ESCAPE };

static void store32(uint8_t *out, size_t number)
{
    memcpy(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

size_t tl_records_bound(const tl_sort_order *order, const tl_batch *batch, size_t first,
                        size_t count)
{
    size_t size = TL_RECORD_SLACK + count * TL_RECORD_HEADER;
    for (size_t i = 0; i < batch->width; i++)
        size += tl_column_size(&batch->columns[i], first, count) + count * CELL_OVERHEAD_MAX;
    for (size_t i = 0; i < order->key_count; i++)
        size += 2 * tl_column_size(&batch->columns[order->keys[i].column], first, count) +
                count * (1 + FIXED_SIZE_MAX);
    return size;
}

/* ---- Keys ---- */

static uint8_t *pack_text_key(tl_span text, uint8_t *out)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (__builtin_expect(byte <= KEY_ESCAPE, 0))
            *out++ = KEY_ESCAPE;
        *out++ = byte;
    }
    *out++ = KEY_END;
    return out;
}

static uint8_t *pack_unsigned(uint64_t number, uint8_t *out)
{
    return mempcpy(out, &(uint64_t){__builtin_bswap64(number)}, sizeof number);
}

#define SIGN (UINT64_C(1) << 63)

static uint8_t *pack_signed(int64_t number, uint8_t *out)
{
    return pack_unsigned((uint64_t)number ^ SIGN, out);
}

static uint8_t *pack_real(double number, uint8_t *out)
{
    uint64_t bits;
    number += 0.0; /* makes -0 into 0 */
    memcpy(&bits, &number, sizeof bits);
    return pack_unsigned(isnan(number) ? UINT64_MAX : bits & SIGN ? ~bits : bits | SIGN, out);
}

static uint8_t *pack_fixed_key(tl_type type, tl_value value, uint8_t *out)
{
    *out++ = KEY_END;
    switch (type) {
    case TL_BOOL:
        *out = value.boolean;
        return out + 1;
    case TL_UINT:
        return pack_unsigned(value.unsigned_integer, out);
    case TL_FLOAT:
        return pack_real(value.single, out);
    case TL_DOUBLE:
        return pack_real(value.real, out);
    case TL_DECIMAL:
        return pack_unsigned((uint64_t)value.decimal,
                             pack_signed((int64_t)(value.decimal >> 64), out));
    case TL_DATE:
        return pack_signed(value.days, out);
    case TL_TIMESTAMPTZ:
        return pack_signed(value.zoned.ticks, out);
    case TL_GUID:
        return mempcpy(out, value.guid, sizeof value.guid);
    default:
        return pack_signed(value.integer, out);
    }
}

static uint8_t *pack_key(const tl_column *column, size_t row, bool descending, uint8_t *out)
{
    uint8_t *start = out;
    if (tl_column_is_null(column, row))
        *out++ = KEY_NULL;
    else if (tl_type_is_variable(column->type))
        out = pack_text_key(tl_column_text(column, row), out);
    else
        out = pack_fixed_key(column->type, tl_column_value(column, row), out);
    for (; descending && start < out; start++)
        *start = (uint8_t) ~*start;
    return out;
}

/* ---- Cells ---- */

static uint8_t *pack_any_cell(const tl_column *column, size_t row, uint8_t *out)
{
    tl_value value = tl_column_value(column, row);
    if (value.null) {
        *out = NULL_CELL;
        return out + 1;
    }
    tl_span bytes = value.text;
    if (!tl_type_is_variable(column->type))
        bytes = (tl_span){(const char *)&value,
                          column->type == TL_BOOL ? sizeof(bool) : tl_type_width(column->type)};
    *out++ = bytes.size < LONG_CELL ? (uint8_t)bytes.size : LONG_CELL;
    if (bytes.size >= LONG_CELL) {
        store32(out, bytes.size);
        out += sizeof(uint32_t);
    }
    return mempcpy(out, bytes.data, bytes.size);
}

/* Short text is copied at a fixed size, as long as the column goes on that far. */
static inline uint8_t *pack_cell(const tl_column *column, size_t row, size_t rows, uint8_t *out)
{
    if (!tl_type_is_variable(column->type))
        return pack_any_cell(column, row, out);
    int32_t start = column->offsets[row], size = column->offsets[row + 1] - start;
    /* There are more columns than the processor will follow, and they come from another core. */
    tl_prefetch(column->offsets + row, LOOK_AHEAD);
    tl_prefetch(column->values, (size_t)start + LOOK_AHEAD);
    if (size > TL_RECORD_SLACK || column->offsets[rows] - start < TL_RECORD_SLACK)
        return pack_any_cell(column, row, out);
    size_t null = -(size_t)tl_column_is_null(column, row); /* a mask, to spare a branch */
    memcpy(out + 1, (const char *)column->values + start, TL_RECORD_SLACK);
    *out = (uint8_t)((size_t)size | (null & NULL_CELL));
    return out + 1 + ((size_t)size & ~null);
}

uint8_t *tl_records_pack(const tl_sort_order *order, const tl_batch *batch, size_t first,
                         size_t count, uint8_t *out)
{
    const tl_column *columns = batch->columns, *columns_end = columns + batch->width;
    size_t rows = batch->rows;
    for (size_t row = first; row < first + count; row++) {
        uint8_t *record = out;
        out += TL_RECORD_HEADER;
        for (const tl_sort_column *key = order->keys; key < order->keys + order->key_count; key++)
            out = pack_key(&columns[key->column], row, key->descending, out);
        store32(record + 4, (size_t)(out - record) - TL_RECORD_HEADER);
        for (const tl_column *column = columns; column < columns_end; column++)
            out = pack_cell(column, row, rows, out);
        store32(record, (size_t)(out - record));
    }
    return out;
}

static void unpack_fixed(const uint8_t **cells, size_t count, tl_column_builder *out)
{
    for (size_t row = 0; row < count; row++) {
        size_t size = *cells[row]++;
        tl_value value = {.null = size == NULL_CELL};
        if (!value.null) {
            memcpy(&value, cells[row], size);
            cells[row] += size;
        }
        tl_column_builder_add(out, &value);
    }
}

/* Adds a tile of rows, after whole tiles. */
static void unpack_text(const uint8_t **cells, size_t count, tl_column_builder *out)
{
    if (out->rows == 0)
        tl_buffer_add(&out->offsets, &(int32_t){0}, sizeof(int32_t));
    int32_t *ends = tl_buffer_extend(&out->offsets, count * sizeof *ends);
    if (!ends)
        return;
    char *values = out->values.data;
    size_t end = out->values.size, capacity = out->values.capacity;
    uint64_t nulls = 0;
    for (size_t row = 0; row < count; row++) {
        const uint8_t *cell = cells[row];
        size_t size = *cell++, null = size == NULL_CELL;
        /* NULLs come at random, so no branch depends on them. */
        nulls |= (uint64_t)null << row;
        size &= null - 1;
        if (size == LONG_CELL) {
            size = tl_load32(cell);
            cell += sizeof(uint32_t);
        }
        if (end + size + TL_RECORD_SLACK >= capacity) {
            out->values.size = end;
            if (!tl_buffer_room(&out->values, size + TL_RECORD_SLACK))
                return;
            values = out->values.data;
            capacity = out->values.capacity;
        }
        tl_simd_copy(values + end, (const char *)cell, size);
        cells[row] = cell + size;
        ends[row] = (int32_t)(end += size);
    }
    out->values.size = end;
    uint8_t *validity =
        nulls || out->validity.size ? tl_bitmap_extend(&out->validity, out->rows, count) : NULL;
    if (validity)
        memcpy(validity + out->rows / 8, &(uint64_t){htole64(~nulls)}, tl_bitmap_size(count));
    out->rows += count;
}

/* A tile's records stay in the nearest cache while each column is taken from them. */
void tl_records_unpack(const uint8_t **records, size_t count, tl_builder *out)
{
    for (size_t first = 0; first < count; first += TILE_ROWS) {
        const uint8_t **tile = records + first;
        size_t rows = count - first < TILE_ROWS ? count - first : TILE_ROWS;
        for (size_t row = 0; row < rows; row++) {
            tl_record_prefetch(tile[row]);
            tile[row] += TL_RECORD_HEADER + tl_record_key_size(tile[row]);
        }
        for (tl_column_builder *each = out->columns; each < out->columns + out->width; each++) {
            (tl_type_is_variable(each->type) ? unpack_text : unpack_fixed)(tile, rows, each);
            if (tl_column_builder_failed(each))
                return;
        }
    }
}
