/* block.h - a batch, compressed a column at a time, as it crosses the wire and lies in the store.
 *
 * A block knows its own types but not its columns' names. block.c has the layout. */
#ifndef TL_ROWS_BLOCK_H
#define TL_ROWS_BLOCK_H

#include "proto/rows/block/column.h"
#include "proto/rows/typed.h"

/* What a writer should aim for. A block may be smaller, or larger by what one more batch adds. */
#define TL_BLOCK_ROWS  32768
#define TL_BLOCK_BYTES (4 << 20)

/* No block holds more rows, or takes more memory once decoded. */
#define TL_BLOCK_ROWS_MAX  (1 << 24)
#define TL_BLOCK_BYTES_MAX (256 << 20)

/* Compression state and scratch memory, for one thread. */
typedef struct tl_block_codec tl_block_codec;

tl_block_codec *tl_block_codec_new(void);
void tl_block_codec_free(tl_block_codec *self);

/* Adds the block to the end of `out`. Returns 0, -ENOMEM, or -E2BIG past the limits above. */
int tl_block_encode(tl_block_codec *self, const tl_batch *batch, tl_buffer *out);

/* Checks the directory of a block from outside, without decoding it, and gives its shape.
 * Returns 0 or -EBADMSG. */
int tl_block_inspect(tl_span block, size_t *rows, size_t *width);

/* Replaces the contents of `out`. Trusts nothing: returns 0, -ENOMEM or -EBADMSG. */
int tl_block_decode(tl_block_codec *self, tl_span block, tl_builder *out);

/* ---- Reading only a part ---- */

/* How many bytes at the front of a block of this many columns are its directory. */
size_t tl_block_directory_size(size_t width);

/* tl_block_inspect, given only the front of a block of `size` bytes. */
int tl_block_inspect_directory(tl_span front, size_t size, size_t *rows, size_t *width);

/* An entry of a directory that has passed inspection. */
tl_block_column tl_block_column_at(tl_span front, size_t index);

/* Replaces the contents of `out`, from the `size` bytes that were at the column's `offset`.
 * Returns 0, -ENOMEM or -EBADMSG. */
int tl_block_decode_column(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, tl_column_builder *out);

/* The same for only the rows listed, in rising order, which can be much quicker. */
int tl_block_decode_chosen(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, const uint32_t *chosen, size_t count,
                           tl_column_builder *out);

/* The same for a column of text, with each value as a reading of a fixed width gives it. Returns
 * false if it has no quick way to do that, or fails: the text must then be decoded and read. */
bool tl_block_decode_as(tl_block_codec *self, const tl_block_column *column, size_t rows,
                        const char *bytes, const tl_reading *reading, const uint32_t *chosen,
                        size_t count, tl_column_builder *out);

/* Adds a column's text to the evidence for its reading, if the directory says enough about it. */
bool tl_block_survey_directory(const tl_block_column *column, size_t rows, tl_evidence *evidence);

/* The same for any column, from its bytes, which it often need not decode. */
int tl_block_survey_column(tl_block_codec *self, const tl_block_column *column, size_t rows,
                           const char *bytes, tl_evidence *evidence);

#endif
