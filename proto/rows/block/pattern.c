/* Text of one length in which each place varies little: dates, times, padded numbers, codes.
 *
 * Cells are cut into words of 8 bytes, read as big-endian so that sorted text gives close numbers.
 * First comes a shape for each word: the least byte at each place, and a mask of the bits that
 * the distance from it can need. Then come runs of those bits alone, a run for each word in turn.
 */
#include "proto/base/avx2.h"
#include "proto/base/simd.h"
#include "proto/rows/block/encoding.h"

#define WORDS_MAX 6

typedef struct {
    uint64_t least, mask;
} shape;

typedef enum { GATHER, SCATTER } direction;

/* Moves the bits of a mask to the bottom of each word, or back. */
static void move_bits_portably(int64_t *words, size_t count, uint64_t mask, direction way)
{
    uint64_t moved[TL_RUN];
    memset(moved, 0, count * sizeof *moved);
    for (int low = 0; mask;) {
        uint64_t field = mask & ~(mask + (mask & -mask));
        int shift = __builtin_ctzll(field) - low;
        for (size_t i = 0; i < count; i++)
            moved[i] |= way == GATHER ? ((uint64_t)words[i] & field) >> shift
                                      : ((uint64_t)words[i] << shift) & field;
        low += __builtin_popcountll(field);
        mask ^= field;
    }
    memcpy(words, moved, count * sizeof *words);
}

#ifdef TL_AVX2
TL_AVX2 static void move_bits_avx2(int64_t *words, size_t count, uint64_t mask, direction way)
{
    for (size_t i = 0; i < count; i++)
        words[i] = (int64_t)(way == GATHER ? _pext_u64((uint64_t)words[i], mask)
                                           : _pdep_u64((uint64_t)words[i], mask));
}
#endif

static void move_bits(int64_t *words, size_t count, uint64_t mask, direction way)
{
#ifdef TL_AVX2
    if (count == TL_RUN && tl_has_avx2()) {
        move_bits_avx2(words, count, mask, way);
        return;
    }
#endif
    move_bits_portably(words, count, mask, way);
}

/* The length that every cell would have; 0 if there is none that suits. */
static size_t common_length(const tl_cells *cells)
{
    size_t length = cells->size / cells->count;
    return cells->offsets && cells->size % cells->count == 0 && length <= WORDS_MAX * 8 ? length
                                                                                        : 0;
}

static shape find_shape(const tl_cells *cells, size_t length, size_t word)
{
    const char *at = cells->values + word;
    tl_simd_bytes least = tl_simd_load(at), greatest = least;
    for (size_t i = 0; i < cells->count; i++, at += length) {
        tl_simd_bytes bytes = tl_simd_load(at);
        least ^= (least ^ bytes) & (tl_simd_bytes)(bytes < least);
        greatest ^= (greatest ^ bytes) & (tl_simd_bytes)(bytes > greatest);
    }
    shape found = {0};
    for (size_t place = 0; place < 8 && word + place < length; place++) {
        unsigned range = (unsigned)(greatest[place] - least[place]);
        found.least |= (uint64_t)least[place] << (56 - 8 * place);
        found.mask |= (uint64_t)(range ? UINT32_MAX >> __builtin_clz(range) : 0)
                      << (56 - 8 * place);
    }
    return found;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    (void)codec, (void)column;
    size_t length = common_length(cells), bits = 0;
    for (size_t i = 0; length && i < cells->count; i++)
        if ((size_t)cells->offsets[i] != i * length)
            return false;
    shape shapes[WORDS_MAX];
    for (size_t word = 0; word < length; word += 8) {
        shapes[word / 8] = find_shape(cells, length, word);
        bits += (size_t)__builtin_popcountll(shapes[word / 8].mask);
        tl_buffer_add(out, &shapes[word / 8], sizeof(shape));
    }
    if (length == 0 || bits > 4 * length)
        return false;

    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        size_t count = tl_run_length(first, cells->count);
        for (size_t word = 0; word < length; word += 8) {
            int64_t run[TL_RUN];
            const char *at = cells->values + first * length + word;
            for (size_t i = 0; i < count; i++, at += length)
                run[i] = (int64_t)(__builtin_bswap64(tl_word_load(at)) - shapes[word / 8].least);
            move_bits(run, count, shapes[word / 8].mask, GATHER);
            tl_run_pack(run, count, out);
        }
    }
    return true;
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    (void)codec;
    size_t length = common_length(cells), words = (length + 7) / 8;
    shape shapes[WORDS_MAX];
    if (length == 0 || !tl_span_read(in, shapes, words * sizeof(shape)))
        return false;
    for (tl_run_walk walk = {0}; tl_run_walk_next(&walk, cells);) {
        int64_t runs[WORDS_MAX][TL_RUN];
        size_t first = walk.done, count = walk.count;
        for (size_t word = 0; word < words; word++) {
            if (!tl_run_walk_unpack(&walk, cells, in, runs[word]))
                return false;
            move_bits(runs[word], count, shapes[word].mask, SCATTER);
        }
        /* The last word goes first, as it may run over into the first word of the next cell. A
         * cell of one word is overwritten in order. */
        for (size_t word = words; word-- > 0;) {
            char *at = cells->values + first * length + word * 8;
            uint64_t least = shapes[word].least;
            for (size_t i = 0; i < count; i++, at += length)
                tl_word_store(at, __builtin_bswap64((uint64_t)runs[word][i] + least));
        }
        int32_t *ends = cells->offsets + first + 1;
        for (size_t i = 0; i < count; i++)
            ends[i] = (int32_t)((first + i + 1) * length);
    }
    return true;
}

const tl_encoding tl_encoding_pattern = {encode, decode, .selective = true};
