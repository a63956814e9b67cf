/* The encoding that suits any column: the lengths of TEXT and BYTES in runs, then all the values'
 * bytes. Those are a byte for the method, a uint32 size, and what the method made of them. */
#include <lz4.h>

#include "proto/rows/block/encoding.h"

enum { STORED, LZ4, ZSTD };

#define HEAD_SIZE   (1 + sizeof(uint32_t))
#define SAMPLE_SIZE (32 << 10)
#define SMALL_SIZE  64

static size_t compress_lz4(const char *data, size_t size, char *out, size_t room)
{
    return (size_t)LZ4_compress_default(data, out, (int)size, (int)room);
}

static size_t compress_zstd(tl_block_codec *codec, const char *data, size_t size, char *out)
{
    if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
        return 0;
    size_t made = ZSTD_compressCCtx(codec->compressor, out, size, data, size, 1);
    return ZSTD_isError(made) ? 0 : made;
}

/* lz4 is read three times as fast, so zstd is only for bytes that lz4 leaves large. */
static int choose_method(const char *data, size_t size, char *scratch)
{
    if (size < SMALL_SIZE)
        return STORED;
    size_t sample = size < SAMPLE_SIZE ? size : SAMPLE_SIZE;
    return compress_lz4(data, sample, scratch, sample * 2 / 3) ? LZ4 : ZSTD;
}

void tl_bytes_compress(tl_block_codec *codec, const char *data, size_t size, tl_buffer *out)
{
    size_t room = (size_t)LZ4_compressBound((int)size);
    char *head = tl_buffer_room(out, HEAD_SIZE + room);
    if (!head)
        return;
    char *body = head + HEAD_SIZE;
    int method = choose_method(data, size, body);
    size_t made = method == LZ4    ? compress_lz4(data, size, body, room)
                  : method == ZSTD ? compress_zstd(codec, data, size, body)
                                   : 0;
    if (made == 0 || made >= size) {
        method = STORED;
        made = size;
        memcpy(body, data, size);
    }
    head[0] = (char)method;
    memcpy(head + 1, &(uint32_t){(uint32_t)made}, sizeof(uint32_t));
    out->size += HEAD_SIZE + made;
}

bool tl_bytes_expand(tl_block_codec *codec, tl_span *in, char *data, size_t size)
{
    uint8_t method;
    uint32_t made;
    if (!tl_span_read(in, &method, 1) || !tl_span_read(in, &made, sizeof made) || made > size)
        return false;
    if (method == STORED)
        return made == size && tl_span_read(in, data, size);
    const char *body = tl_span_take(in, made);
    if (body && method == LZ4)
        return LZ4_decompress_safe(body, data, (int)made, (int)size) == (int)size;
    if (!body || method != ZSTD)
        return false;
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx())) {
        codec->failed = true;
        return false;
    }
    return ZSTD_decompressDCtx(codec->decompressor, data, size, body, made) == size;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    (void)column;
    for (size_t first = 0; cells->offsets && first < cells->count; first += TL_RUN) {
        int64_t lengths[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        for (size_t i = 0; i < count; i++)
            lengths[i] = (int64_t)tl_cells_text(cells, first + i).size;
        tl_run_pack(lengths, count, out);
    }
    tl_bytes_compress(codec, cells->values, cells->size, out);
    return true;
}

static bool decode_lengths(tl_span *in, const tl_cells *cells)
{
    uint64_t end = 0, seen = 0;
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t lengths[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        if (!tl_run_unpack(in, lengths, count))
            return false;
        int32_t *ends = cells->offsets + first + 1;
        for (size_t i = 0; i < count; i++) {
            seen |= (uint64_t)lengths[i];
            end += (uint64_t)lengths[i];
            ends[i] = (int32_t)end;
        }
    }
    return seen <= INT32_MAX && end == cells->size;
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    return (!cells->offsets || decode_lengths(in, cells)) &&
           tl_bytes_expand(codec, in, cells->values, cells->size);
}

const tl_encoding tl_encoding_compressed = {encode, decode};
