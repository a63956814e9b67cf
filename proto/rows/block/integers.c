/* Integers, decimals, dates and times, in runs. A value of two words has a run for each word. */
#include "proto/rows/block/encoding.h"

static bool suits(tl_type type)
{
    return tl_type_width(type) && type != TL_FLOAT && type != TL_DOUBLE && type != TL_GUID;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    (void)codec, (void)column;
    if (!suits(cells->type))
        return false;
    size_t width = tl_type_width(cells->type);
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        size_t count = tl_run_length(first, cells->count);
        for (size_t word = 0; word < width; word += 8) {
            int64_t run[TL_RUN];
            const char *at = cells->values + first * width + word;
            for (size_t i = 0; i < count; i++, at += width)
                run[i] = width == 4 ? (int32_t)tl_word_load(at) : (int64_t)tl_word_load(at);
            tl_run_pack(run, count, out);
        }
    }
    return true;
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    if (!suits(cells->type))
        return false;
    size_t width = tl_type_width(cells->type);
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        size_t count = tl_run_length(first, cells->count);
        for (size_t word = 0; word < width; word += 8) {
            int64_t run[TL_RUN];
            if (!tl_run_unpack(in, run, count))
                return false;
            /* The upper half of a date's word is overwritten by the next, or lands in the slack. */
            char *at = cells->values + first * width + word;
            for (size_t i = 0; i < count; i++, at += width)
                tl_word_store(at, (uint64_t)run[i]);
        }
    }
    return true;
}

const tl_encoding tl_encoding_integers = {encode, decode};
