/* encoding.h - the ways in which a column's values can be written in a block. */
#ifndef TL_ROWS_BLOCK_ENCODING_H
#define TL_ROWS_BLOCK_ENCODING_H

#include <zstd.h>

#include "proto/rows/block/column.h"
#include "proto/rows/typed.h"
#include "proto/value/digits.h"
#include "proto/value/reading.h"

/* Bytes past the end of a column's values that may be read, and written while decoding, so that
 * short values can be moved in whole words. */
#define TL_CELLS_SLACK 64

/* The values of a column that are not NULL, one after another. */
typedef struct {
    tl_type type;
    int scale;
    size_t count;
    int32_t *offsets; /* TEXT, BYTES: count + 1, from 0 to `size` */
    char *values;
    size_t size;

    /* For a selective decoder: the only cells wanted, in rising order. NULL for all. */
    const uint32_t *chosen;
    size_t chosen_count;
} tl_cells;

typedef struct tl_block_codec {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    tl_buffer offsets, values;             /* the cells being encoded */
    tl_buffer entry_offsets, entry_values; /* a dictionary's */
    tl_buffer slots, codes;                /* and what builds it */
    tl_column_builder whole;               /* a column of which only some rows are wanted */
    tl_buffer places;                      /* of the wanted rows among the cells */
    tl_typed_column typed_entries;
    bool failed; /* something could not be allocated */
} tl_block_codec;

typedef struct {
    /* Adds the cells to `out`, or returns false if they do not suit it. It may fill in ranges that
     * it learns on the way. There is at least one cell. */
    bool (*encode)(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out);

    /* Consumes bytes of `in`, after whose end 8 more can be read, and writes nothing past `cells`.
     * Returns false if they make no sense. */
    bool (*decode)(tl_block_codec *codec, tl_span *in, const tl_cells *cells);
    bool selective; /* it writes only the chosen cells, and is for text */

    /* Optional. Adds text cells to the evidence for their reading, without writing them out. */
    bool (*survey)(tl_block_codec *codec, tl_span *in, const tl_cells *cells,
                   tl_evidence *evidence);

    /* Optional. Writes the values that a reading gives to text cells, again without their text.
     * `cells` has no memory. Returns false if a cell is blank, a stray or at all unusual. */
    bool (*read)(tl_block_codec *codec, tl_span *in, const tl_cells *cells,
                 const tl_reading *reading, char *values);
} tl_encoding;

extern const tl_encoding tl_encoding_numerals, tl_encoding_pattern, tl_encoding_dictionary,
    tl_encoding_integers, tl_encoding_scaled, tl_encoding_compressed;

/* Gives the cells their memory, at the start of two buffers. Returns false if there is none. */
bool tl_cells_place(tl_cells *self, tl_buffer *offsets, tl_buffer *values);

/* Works out those ranges that `column` does not have yet. */
void tl_cells_find_ranges(const tl_cells *self, tl_block_column *column);

/* Records a range of numbers whose ends may each be off by a few roundings. */
void tl_block_column_set_numbers(tl_block_column *self, double least, double greatest);

/* Bytes as they are, or through lz4 or zstd. */
void tl_bytes_compress(tl_block_codec *codec, const char *data, size_t size, tl_buffer *out);
bool tl_bytes_expand(tl_block_codec *codec, tl_span *in, char *data, size_t size);

/* Integers are bit-packed in runs of at most this many. */
#define TL_RUN 256

void tl_run_pack(const int64_t *values, size_t count, tl_buffer *out);
bool tl_run_unpack(tl_span *in, int64_t *values, size_t count);

/* Consumes a run if it is written as all zeros. */
bool tl_run_skip_zeros(tl_span *in);

static inline size_t tl_run_length(size_t first, size_t total)
{
    return total - first < TL_RUN ? total - first : TL_RUN;
}

/* Steps through the runs of some cells, for a selective decoder. Start with all zeros. */
typedef struct {
    size_t first, length; /* the run's cells */
    size_t done, count;   /* how many cells were wanted before it, and in it */
} tl_run_walk;

bool tl_run_walk_next(tl_run_walk *self, const tl_cells *cells);

/* Consumes a run, and gives the `count` values that are wanted of it. */
bool tl_run_walk_unpack(const tl_run_walk *self, const tl_cells *cells, tl_span *in,
                        int64_t *values);

static inline tl_span tl_cells_text(const tl_cells *self, size_t index)
{
    return (tl_span){self->values + self->offsets[index],
                     (size_t)(self->offsets[index + 1] - self->offsets[index])};
}

/* Consumes `size` bytes and returns them, or NULL if there are fewer. */
static inline const char *tl_span_take(tl_span *self, size_t size)
{
    if (size > self->size)
        return NULL;
    self->data += size;
    self->size -= size;
    return self->data - size;
}

static inline bool tl_span_read(tl_span *self, void *value, size_t size)
{
    const char *bytes = tl_span_take(self, size);
    if (bytes)
        memcpy(value, bytes, size);
    return bytes != NULL;
}

static inline uint64_t tl_word_load(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void tl_word_store(char *bytes, uint64_t word)
{
    memcpy(bytes, &word, sizeof word);
}

/* The first 16 bytes of a cell, with zeros after its end. */
static inline void tl_cell_prefix(tl_span cell, uint64_t words[2])
{
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)ones_then_zeros + 16 - (cell.size < 16 ? cell.size : 16);
    words[0] = tl_word_load(cell.data) & tl_word_load(mask);
    words[1] = tl_word_load(cell.data + 8) & tl_word_load(mask + 8);
}

/* As many as any int64 can hold. The powers of ten up to there are exact as doubles too. */
#define TL_DIGITS_MAX 18

static inline double tl_real_power_of_ten(size_t exponent)
{
    return (double)(int64_t)tl_power_of_ten((int)exponent);
}

#endif
