/* The layout of a block. Numbers are little-endian, and checksums are the low half of XXH3.
 *
 *   head       4 bytes  "TLB1"
 *              uint32   checksum of the rest of the head and of the directory
 *              uint32   rows
 *              uint32   columns
 *   directory  72 bytes for each column: a tl_block_column, which has its bytes' own checksum
 *   columns    one after another, with no gaps, each of them:
 *                if some of its rows are NULL and some not, a bit for each row that has a value
 *                  (see block/compressed.c for how bytes are written)
 *                if any row has a value, those values alone, in the encoding that the directory
 *                  names; each file in block/ describes one. A BOOL has a bit for every row.
 *                8 bytes of zeros, so that a decoder can always load a whole word
 *
 * Whatever lay under a NULL is left out. A checksum shows damage, not ill will, so the decoders
 * check every size and index as well. */
#include "proto/rows/block.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/hash.h"
#include "proto/rows/block/encoding.h"

#define MAGIC   0x31424c54
#define PADDING 8

typedef struct {
    uint32_t magic, checksum, rows, width;
} block_head;

_Static_assert(sizeof(tl_block_column) == 72 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the directory is stored as it lies in memory");

/* The indexes are stored. The first that suits a column is used, and the last suits all. */
static const tl_encoding *const encodings[] = {
    &tl_encoding_integers, &tl_encoding_scaled,     &tl_encoding_numerals,
    &tl_encoding_pattern,  &tl_encoding_dictionary, &tl_encoding_compressed,
};

tl_block_codec *tl_block_codec_new(void)
{
    return calloc(1, sizeof(tl_block_codec));
}

void tl_block_codec_free(tl_block_codec *self)
{
    if (!self)
        return;
    ZSTD_freeCCtx(self->compressor);
    ZSTD_freeDCtx(self->decompressor);
    tl_buffer_free(&self->offsets);
    tl_buffer_free(&self->values);
    tl_buffer_free(&self->entry_offsets);
    tl_buffer_free(&self->entry_values);
    tl_buffer_free(&self->slots);
    tl_buffer_free(&self->codes);
    tl_buffer_free(&self->places);
    tl_column_builder_free(&self->whole);
    tl_typed_column_free(&self->typed_entries);
    free(self);
}

/* ---- The directory ---- */

size_t tl_block_directory_size(size_t width)
{
    return sizeof(block_head) + width * sizeof(tl_block_column);
}

static uint32_t directory_checksum(const char *block, size_t width)
{
    size_t start = offsetof(block_head, rows);
    return (uint32_t)tl_hash(block + start, tl_block_directory_size(width) - start);
}

tl_block_column tl_block_column_at(tl_span front, size_t index)
{
    tl_block_column column;
    memcpy(&column, front.data + tl_block_directory_size(index), sizeof column);
    return column;
}

static size_t values_size(const tl_block_column *column, size_t rows)
{
    if (column->type == TL_BOOL)
        return tl_bitmap_size(rows);
    return column->text_size + rows * tl_type_width(column->type);
}

/* The memory that a column takes once decoded. */
static size_t column_memory(const tl_block_column *column, size_t rows)
{
    return values_size(column, rows) + (column->nulls ? tl_bitmap_size(rows) : 0) +
           (tl_type_is_variable(column->type) ? rows * sizeof(int32_t) : 0);
}

static bool column_is_valid(const tl_block_column *column, size_t rows)
{
    return tl_type_is_valid(column->type, column->scale) &&
           column->encoding < TL_COUNT(encodings) && column->nulls <= rows &&
           column->size >= PADDING &&
           (column->text_size == 0 || (tl_type_is_variable(column->type) && column->nulls < rows));
}

int tl_block_inspect_directory(tl_span front, size_t size, size_t *rows, size_t *width)
{
    block_head head;
    if (!tl_span_read(&(tl_span){front.data, front.size}, &head, sizeof head) ||
        head.magic != MAGIC || head.rows > TL_BLOCK_ROWS_MAX || head.width > TL_COLUMNS_MAX ||
        front.size < tl_block_directory_size(head.width) ||
        head.checksum != directory_checksum(front.data, head.width))
        return -EBADMSG;
    size_t end = tl_block_directory_size(head.width), memory = 0;
    for (size_t i = 0; i < head.width; i++) {
        tl_block_column column = tl_block_column_at(front, i);
        if (!column_is_valid(&column, head.rows) || column.offset != end)
            return -EBADMSG;
        end += column.size;
        memory += column_memory(&column, head.rows);
    }
    if (end != size || memory > TL_BLOCK_BYTES_MAX)
        return -EBADMSG;
    *rows = head.rows;
    *width = head.width;
    return 0;
}

int tl_block_inspect(tl_span block, size_t *rows, size_t *width)
{
    return tl_block_inspect_directory(block, block.size, rows, width);
}

/* ---- Encoding ---- */

bool tl_cells_place(tl_cells *self, tl_buffer *offsets, tl_buffer *values)
{
    tl_buffer_clear(offsets);
    tl_buffer_clear(values);
    self->values = tl_buffer_room(values, self->size + TL_CELLS_SLACK);
    if (!self->values)
        return false;
    memset(self->values + self->size, 0, TL_CELLS_SLACK);
    if (!tl_type_is_variable(self->type))
        return true;
    self->offsets = (int32_t *)tl_buffer_room(offsets, (self->count + 1) * sizeof(int32_t));
    if (self->offsets)
        self->offsets[0] = 0;
    return self->offsets != NULL;
}

/* Copies rows `first` to `end`, none of which is NULL, to the end of the cells. */
static void add_cells(tl_cells *cells, const tl_column *source, size_t first, size_t end)
{
    size_t width = tl_type_width(source->type);
    size_t from = width ? first * width : (size_t)source->offsets[first];
    size_t to = width ? end * width : (size_t)source->offsets[end];
    memcpy(cells->values + cells->size, (const char *)source->values + from, to - from);
    if (cells->offsets) {
        int32_t *ends = cells->offsets + cells->count + 1;
        int32_t shift = (int32_t)cells->size - (int32_t)from;
        for (size_t row = first; row < end; row++)
            *ends++ = source->offsets[row + 1] + shift;
    }
    cells->size += to - from;
    cells->count += end - first;
}

static bool gather_cells(tl_block_codec *self, const tl_column *source, size_t rows,
                         tl_cells *cells)
{
    *cells = (tl_cells){.type = source->type, .scale = source->scale, .count = rows};
    cells->size = tl_column_size(source, 0, rows);
    if (!tl_cells_place(cells, &self->offsets, &self->values))
        return false;
    if (source->type == TL_BOOL) {
        memset(cells->values, 0, cells->size);
        for (size_t row = 0; row < rows; row++) {
            bool null = tl_column_is_null(source, row);
            cells->count -= null;
            cells->values[row / 8] |= (char)((!null && tl_bit(source->values, row)) << (row % 8));
        }
        return true;
    }
    cells->count = cells->size = 0;
    for (size_t first = 0, end; first < rows; first = end + 1) {
        end = source->validity ? first : rows;
        while (end < rows && tl_bit(source->validity, end))
            end++;
        if (end > first)
            add_cells(cells, source, first, end);
    }
    return true;
}

static int encode_column(tl_block_codec *self, const tl_column *source, size_t rows,
                         tl_block_column *column, tl_buffer *out)
{
    tl_cells cells;
    if (!gather_cells(self, source, rows, &cells))
        return -ENOMEM;
    column->type = (uint8_t)source->type;
    column->scale = (uint8_t)source->scale;
    column->nulls = (uint32_t)(rows - cells.count);
    column->text_size = cells.offsets ? (uint32_t)cells.size : 0;

    size_t start = out->size;
    if (column->nulls && cells.count)
        tl_bytes_compress(self, (const char *)source->validity, tl_bitmap_size(rows), out);
    size_t before = out->size;
    while (cells.count && !encodings[column->encoding]->encode(self, &cells, column, out)) {
        out->size = before;
        column->encoding++;
    }
    tl_cells_find_ranges(&cells, column);
    tl_buffer_add(out, (char[PADDING]){0}, PADDING);
    if (out->failed)
        return -ENOMEM;
    column->size = (uint32_t)(out->size - start);
    column->checksum = (uint32_t)tl_hash(out->data + start, column->size);
    return 0;
}

static bool is_within_limits(const tl_batch *batch)
{
    size_t memory = 0;
    for (size_t i = 0; i < batch->width; i++)
        memory += tl_column_size(&batch->columns[i], 0, batch->rows) + tl_bitmap_size(batch->rows);
    return batch->rows <= TL_BLOCK_ROWS_MAX && batch->width <= TL_COLUMNS_MAX &&
           memory <= TL_BLOCK_BYTES_MAX;
}

int tl_block_encode(tl_block_codec *self, const tl_batch *batch, tl_buffer *out)
{
    if (!is_within_limits(batch))
        return -E2BIG;
    size_t start = out->size;
    if (!tl_buffer_extend(out, tl_block_directory_size(batch->width)))
        return -ENOMEM;
    for (size_t i = 0; i < batch->width; i++) {
        tl_block_column column = {.offset = (uint32_t)(out->size - start)};
        int result = encode_column(self, &batch->columns[i], batch->rows, &column, out);
        if (result < 0) {
            out->size = start;
            return result;
        }
        memcpy(out->data + start + tl_block_directory_size(i), &column, sizeof column);
    }
    block_head head = {MAGIC, 0, (uint32_t)batch->rows, (uint32_t)batch->width};
    memcpy(out->data + start, &head, sizeof head);
    head.checksum = directory_checksum(out->data + start, batch->width);
    memcpy(out->data + start, &head, sizeof head);
    return 0;
}

/* ---- Decoding ---- */

static bool decode_validity(tl_block_codec *self, tl_span *in, size_t rows, size_t present,
                            uint8_t *bits)
{
    size_t size = tl_bitmap_size(rows), set = 0;
    memset(bits, 0, size + sizeof(uint64_t));
    if (present && !tl_bytes_expand(self, in, (char *)bits, size))
        return false;
    if (rows % 8)
        bits[size - 1] &= (uint8_t)((1 << (rows % 8)) - 1);
    for (size_t i = 0; i < size; i += sizeof(uint64_t))
        set += (size_t)__builtin_popcountll(tl_word_load((char *)bits + i));
    return set == present;
}

/* Moves the cells apart, from the last, to leave a place for each NULL. */
static void spread_cells(const tl_cells *cells, const uint8_t *validity, size_t rows)
{
    size_t width = tl_type_width(cells->type), left = cells->count;
    int32_t *offsets = cells->offsets;
    for (size_t row = rows; offsets && row > left; row--) {
        offsets[row] = offsets[left];
        left -= tl_bit(validity, row - 1);
    }
    for (size_t row = rows; width && row > left; row--) {
        size_t end = row;
        while (row > 0 && tl_bit(validity, row - 1))
            row -= row % 8 == 0 && validity[row / 8 - 1] == 0xff ? 8 : 1;
        left -= end - row;
        memmove(cells->values + row * width, cells->values + left * width, (end - row) * width);
        memset(cells->values + (row - 1) * width, 0, width);
    }
}

/* Turns the chosen rows into the places of their values among the cells, and leaves a bit of
 * `validity` for each chosen row. */
static bool choose_cells(tl_block_codec *self, uint8_t *validity, tl_cells *cells)
{
    const uint32_t *rows = cells->chosen;
    size_t count = cells->chosen_count, found = 0, word = 0, before = 0;
    uint32_t *places = (uint32_t *)tl_buffer_room(&self->places, count * sizeof *places);
    if (!places) {
        self->failed = true;
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        for (; word < rows[i] / 64; word++)
            before += (size_t)__builtin_popcountll(tl_word_load((char *)validity + 8 * word));
        uint64_t bits = tl_word_load((char *)validity + 8 * word) << (63 - rows[i] % 64);
        places[found] = (uint32_t)(before + (size_t)__builtin_popcountll(bits) - 1);
        found += bits >> 63;
    }
    for (size_t i = 0; i < count; i++)
        validity[i / 8] ^= (uint8_t)((tl_bit(validity, i) ^ tl_bit(validity, rows[i])) << i % 8);
    cells->chosen = places;
    cells->chosen_count = found;
    return true;
}

/* Rows may be chosen only of a column with a selective encoding. */
static int decode_column(tl_block_codec *self, const tl_block_column *column, size_t rows,
                         const char *bytes, const uint32_t *chosen, size_t count,
                         tl_column_builder *out)
{
    tl_column_builder_reset(out, column->type, column->scale);
    if ((uint32_t)tl_hash(bytes, column->size) != column->checksum)
        return -EBADMSG;
    tl_cells cells = {
        column->type,     column->scale,        rows, .size = values_size(column, rows),
        .chosen = chosen, .chosen_count = count};
    size_t bitmap_size = column->nulls ? tl_bitmap_size(rows) : 0;
    uint8_t *validity = (uint8_t *)tl_buffer_room(&out->validity, bitmap_size + sizeof(uint64_t));
    if (!validity || !tl_cells_place(&cells, &out->offsets, &out->values))
        return -ENOMEM;
    cells.count -= column->nulls;
    cells.size -= column->nulls * tl_type_width(cells.type);
    if (cells.count == 0)
        memset(cells.values, 0, cells.size);

    tl_span in = {bytes, column->size - PADDING};
    self->failed = false;
    if ((column->nulls && !decode_validity(self, &in, rows, cells.count, validity)) ||
        (column->nulls && chosen && !choose_cells(self, validity, &cells)) ||
        (cells.count && !encodings[column->encoding]->decode(self, &in, &cells)) || in.size)
        return self->failed ? -ENOMEM : -EBADMSG;
    if (chosen)
        cells.count = cells.chosen_count;
    if (column->nulls)
        spread_cells(&cells, validity, count);
    out->rows = count;
    out->validity.size = column->nulls ? tl_bitmap_size(count) : 0;
    out->offsets.size = cells.offsets ? (count + 1) * sizeof(int32_t) : 0;
    out->values.size = cells.offsets ? (size_t)cells.offsets[count] : values_size(column, rows);
    return 0;
}

int tl_block_decode_column(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, tl_column_builder *out)
{
    return decode_column(self, column, rows, bytes, NULL, rows, out);
}

int tl_block_decode_chosen(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, const uint32_t *chosen, size_t count,
                           tl_column_builder *out)
{
    if (tl_type_is_variable(column->type) && encodings[column->encoding]->selective)
        return decode_column(self, column, rows, bytes, chosen, count, out);
    tl_column_builder_reset(out, column->type, column->scale);
    int result = tl_block_decode_column(self, column, rows, bytes, &self->whole);
    if (result < 0)
        return result;
    tl_column whole = tl_column_builder_view(&self->whole);
    tl_column_builder_gather(out, &whole, chosen, count);
    return tl_column_builder_failed(out) ? -ENOMEM : 0;
}

bool tl_block_decode_as(tl_block_codec *self, const tl_block_column *column, size_t rows,
                        const char *bytes, const tl_reading *reading, const uint32_t *chosen,
                        size_t count, tl_column_builder *out)
{
    const tl_encoding *encoding = encodings[column->encoding];
    size_t width = tl_type_width(reading->type), present = rows - column->nulls;
    /* This way reads every row, so a few are quicker to get through their text. */
    if (column->type != TL_TEXT || !encoding->read || !width || !present || count < rows / 16 ||
        (uint32_t)tl_hash(bytes, column->size) != column->checksum)
        return false;
    tl_column_builder *all = chosen && count < rows ? &self->whole : out;
    tl_column_builder_reset(all, reading->type, reading->scale);
    uint8_t *validity =
        (uint8_t *)tl_buffer_room(&all->validity, tl_bitmap_size(rows) + sizeof(uint64_t));
    char *values = tl_buffer_extend(&all->values, rows * width);
    tl_cells text = {TL_TEXT, column->scale, present, .size = column->text_size};
    tl_span in = {bytes, column->size - PADDING};
    if (!validity || !values ||
        (column->nulls && !decode_validity(self, &in, rows, present, validity)) ||
        !encoding->read(self, &in, &text, reading, values) || in.size)
        return false;
    all->rows = rows;
    all->validity.size = column->nulls ? tl_bitmap_size(rows) : 0;
    spread_cells(&(tl_cells){reading->type, .count = present, .values = values}, validity, rows);
    if (all == out)
        return true;
    tl_column whole = tl_column_builder_view(all);
    tl_column_builder_reset(out, reading->type, reading->scale);
    tl_column_builder_gather(out, &whole, chosen, count);
    return !tl_column_builder_failed(out);
}

static void add_integer(tl_evidence *evidence, double integer, uint64_t count)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%lld", llround(integer));
    tl_evidence_add_repeated(evidence, tl_span_of(text), count);
}

/* As evidence, one plain date is like any other, and the ends of a range of integers stand for all
 * between them. */
bool tl_block_survey_directory(const tl_block_column *column, size_t rows, tl_evidence *evidence)
{
    const double exact = 1e14; /* Below this, an end of a range is off by less than a half. */
    size_t count = rows - column->nulls;
    if (column->type != TL_TEXT || count == 0)
        return false;
    if (column->ranges & TL_ALL_DATES) {
        tl_evidence_add_repeated(evidence, tl_span_of("2026-01-31"), count);
    } else if (column->ranges & TL_ALL_TIMESTAMPS) {
        tl_evidence_add_repeated(evidence, tl_span_of("2026-01-31 23:59:59"), count);
    } else if ((column->ranges & TL_ALL_INTEGERS) && fabs(column->least_number) < exact &&
               fabs(column->greatest_number) < exact) {
        add_integer(evidence, column->least_number, 1);
        add_integer(evidence, column->greatest_number, count - 1);
    } else {
        return false;
    }
    evidence->quoted |= column->scale == TL_JSON_STRINGS_SCALE;
    return true;
}

static int survey_decoded(tl_block_codec *self, const tl_block_column *column, size_t rows,
                          const char *bytes, tl_evidence *evidence)
{
    int result = tl_block_decode_column(self, column, rows, bytes, &self->whole);
    if (result < 0)
        return result;
    tl_column whole = tl_column_builder_view(&self->whole);
    tl_typed_column text = {0};
    result = tl_typed_column_read(&text, &whole, rows, &(tl_reading){0});
    if (result == 0)
        tl_evidence_add_column(evidence, &text.column, rows);
    tl_typed_column_free(&text);
    return result;
}

int tl_block_survey_column(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, tl_evidence *evidence)
{
    const tl_encoding *encoding = encodings[column->encoding];
    if (column->type != TL_TEXT || !encoding->survey || column->nulls == rows)
        return survey_decoded(self, column, rows, bytes, evidence);
    if ((uint32_t)tl_hash(bytes, column->size) != column->checksum)
        return -EBADMSG;
    tl_buffer_clear(&self->values);
    char *validity = tl_buffer_room(&self->values, tl_bitmap_size(rows) + sizeof(uint64_t));
    if (!validity)
        return -ENOMEM;
    tl_cells cells = {TL_TEXT, column->scale, rows - column->nulls, .size = column->text_size};
    tl_span in = {bytes, column->size - PADDING};
    self->failed = false;
    evidence->quoted |= column->scale == TL_JSON_STRINGS_SCALE;
    if ((column->nulls && !decode_validity(self, &in, rows, cells.count, (uint8_t *)validity)) ||
        !encoding->survey(self, &in, &cells, evidence))
        return self->failed ? -ENOMEM : -EBADMSG;
    return 0;
}

int tl_block_decode(tl_block_codec *self, tl_span block, tl_builder *out)
{
    size_t rows = 0, width = 0;
    int result = tl_block_inspect(block, &rows, &width);
    if (result == 0)
        result = tl_builder_resize(out, width);
    for (size_t i = 0; result == 0 && i < width; i++) {
        tl_block_column column = tl_block_column_at(block, i);
        result = tl_block_decode_column(self, &column, rows, block.data + column.offset,
                                        &out->columns[i]);
    }
    if (result < 0)
        tl_builder_clear(out);
    return result;
}
