/* Doubles that began as short decimals, such as prices. Each run is a byte for a power of ten, and
 * the integers that give the doubles, bit for bit, when divided by it. */
#include <math.h>

#include "proto/rows/block/encoding.h"

static uint64_t unscale(int64_t units, double power)
{
    double value = (double)units / power;
    return tl_word_load((const char *)&value);
}

static bool scale_run(const char *values, size_t count, double power, int64_t *run)
{
    for (size_t i = 0; i < count; i++, values += sizeof(double)) {
        double value;
        memcpy(&value, values, sizeof value);
        if (!(fabs(value * power) < 0x1p50))
            return false;
        run[i] = (int64_t)(value * power + copysign(0.5, value));
        if (unscale(run[i], power) != tl_word_load(values))
            return false;
    }
    return true;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    (void)codec, (void)column;
    if (cells->type != TL_DOUBLE)
        return false;
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t run[TL_RUN];
        size_t count = tl_run_length(first, cells->count), digits = 0;
        const char *values = cells->values + first * sizeof(double);
        while (!scale_run(values, count, tl_real_power_of_ten(digits), run))
            if (++digits > TL_DIGITS_MAX)
                return false;
        tl_buffer_add_byte(out, (char)digits);
        tl_run_pack(run, count, out);
    }
    return true;
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    if (cells->type != TL_DOUBLE)
        return false;
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t run[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        uint8_t digits;
        if (!tl_span_read(in, &digits, 1) || digits > TL_DIGITS_MAX ||
            !tl_run_unpack(in, run, count))
            return false;
        char *at = cells->values + first * sizeof(double);
        for (size_t i = 0; i < count; i++, at += sizeof(double))
            tl_word_store(at, unscale(run[i], tl_real_power_of_ten(digits)));
    }
    return true;
}

const tl_encoding tl_encoding_scaled = {encode, decode};
