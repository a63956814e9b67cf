/* A run of integers: a byte for the width in bits, the least value as an int64, then each value's
 * distance from it, lowest bit first. Runs are short, so that sorted values take few bits and an
 * outlier spoils little. */
#include "proto/block/encoding.h"

/* A value of up to this many bits lies within one word, whatever bit of a byte it starts at. */
#define NARROW_BITS 56

void tl_run_pack(const int64_t *values, size_t count, tl_buffer *out)
{
    int64_t least = values[0], greatest = values[0];
    for (size_t i = 1; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    uint64_t range = (uint64_t)greatest - (uint64_t)least;
    unsigned bits = range ? 64 - (unsigned)__builtin_clzll(range) : 0;
    bits = bits > NARROW_BITS ? 64 : bits;
    tl_buffer_add_byte(out, (char)bits);
    tl_buffer_add(out, &least, sizeof least);
    char *at = tl_buffer_room(out, (count + 1) * sizeof(uint64_t));
    if (!at || bits == 0)
        return;
    out->size += tl_bitmap_size(count * bits);

    uint64_t pending = 0;
    unsigned used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = (uint64_t)values[i] - (uint64_t)least;
        pending |= distance << used;
        used += bits;
        if (used >= 64) {
            tl_word_store(at, pending);
            at += sizeof pending;
            used -= 64;
            pending = used ? distance >> (bits - used) : 0;
        }
    }
    tl_word_store(at, pending);
}

bool tl_run_unpack(tl_span *in, int64_t *values, size_t count)
{
    uint8_t bits;
    uint64_t least;
    if (!tl_span_read(in, &bits, 1) || !tl_span_read(in, &least, sizeof least) ||
        (bits > NARROW_BITS && bits != 64))
        return false;
    const char *packed = tl_span_take(in, tl_bitmap_size(count * bits));
    if (!packed)
        return false;
    if (bits == 0) {
        for (size_t i = 0; i < count; i++)
            values[i] = (int64_t)least;
        return true;
    }
    uint64_t mask = bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
#pragma GCC unroll 4
    for (size_t i = 0, bit = 0; i < count; i++, bit += bits)
        values[i] = (int64_t)(least + ((tl_word_load(packed + bit / 8) >> (bit % 8)) & mask));
    return true;
}
