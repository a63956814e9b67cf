/* A run of integers: a byte for the width in bits, the least value as an int64, then each value's
 * distance from it, lowest bit first. Runs are short, so that sorted values take few bits and an
 * outlier spoils little. */
#include "proto/base/avx2.h"
#include "proto/rows/block/encoding.h"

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

typedef struct {
    uint8_t bits;
    uint64_t least, mask;
    const char *data;
} packed_run;

static inline bool take_run(tl_span *in, size_t count, packed_run *run)
{
    if (!tl_span_read(in, &run->bits, 1) || !tl_span_read(in, &run->least, sizeof run->least) ||
        (run->bits > NARROW_BITS && run->bits != 64))
        return false;
    run->mask = run->bits == 64 ? UINT64_MAX : (UINT64_C(1) << run->bits) - 1;
    run->data = tl_span_take(in, tl_bitmap_size(count * run->bits));
    return run->data != NULL;
}

static inline int64_t value_at(packed_run run, size_t index)
{
    size_t bit = index * run.bits;
    return (int64_t)(run.least + ((tl_word_load(run.data + bit / 8) >> (bit % 8)) & run.mask));
}

#ifdef TL_AVX2
/* The words in which two bits lie, each of them twice. */
TL_AVX2 static inline tl_avx2_words load_pairs(const char *data, size_t bit, size_t other_bit)
{
    __m256i first = _mm256_set1_epi64x((int64_t)tl_word_load(data + bit / 8));
    __m256i second = _mm256_set1_epi64x((int64_t)tl_word_load(data + other_bit / 8));
    return (tl_avx2_words)_mm256_blend_epi32(first, second, 0xf0);
}

/* Eight values end on a whole byte, so every eight lie alike. One word holds any two. */
TL_AVX2 static void unpack_avx2(packed_run run, int64_t *values)
{
    const uint64_t bits = run.bits, second = 2 * bits, third = 4 * bits, fourth = 6 * bits;
    const tl_avx2_words pair = {0, bits, 0, bits};
    const tl_avx2_words low = pair + (tl_avx2_words){0, 0, second, second} % 8;
    const tl_avx2_words high = pair + (tl_avx2_words){third, third, fourth, fourth} % 8;
    for (size_t i = 0; i < TL_RUN; i += 8, run.data += bits) {
        tl_avx2_store(values + i, (load_pairs(run.data, 0, second) >> low & run.mask) + run.least);
        tl_avx2_store(values + i + 4,
                      (load_pairs(run.data, third, fourth) >> high & run.mask) + run.least);
    }
}
#endif

bool tl_run_unpack(tl_span *in, int64_t *values, size_t count)
{
    packed_run run;
    if (!take_run(in, count, &run))
        return false;
#ifdef TL_AVX2
    if (count == TL_RUN && run.bits <= NARROW_BITS / 2 && tl_has_avx2()) {
        unpack_avx2(run, values);
        return true;
    }
#endif
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        values[i] = value_at(run, i);
    return true;
}

bool tl_run_skip_zeros(tl_span *in)
{
    static const char head[1 + sizeof(int64_t)];
    return in->size >= sizeof head && memcmp(in->data, head, sizeof head) == 0 &&
           tl_span_take(in, sizeof head);
}

bool tl_run_walk_next(tl_run_walk *self, const tl_cells *cells)
{
    self->first += self->length;
    self->done += self->count;
    self->length = tl_run_length(self->first, cells->count);
    self->count = cells->chosen ? 0 : self->length;
    while (cells->chosen && self->done + self->count < cells->chosen_count &&
           cells->chosen[self->done + self->count] < self->first + self->length)
        self->count++;
    return self->length > 0;
}

bool tl_run_walk_unpack(const tl_run_walk *self, const tl_cells *cells, tl_span *in,
                        int64_t *values)
{
    if (self->count == self->length)
        return tl_run_unpack(in, values, self->count);
    packed_run run;
    if (!take_run(in, self->length, &run))
        return false;
    for (size_t i = 0; i < self->count; i++)
        values[i] = value_at(run, cells->chosen[self->done + i] - self->first);
    return true;
}
