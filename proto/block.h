/* block.h - a batch, compressed a column at a time, as it crosses the wire and lies in the store.
 *
 * A block knows its own types but not its columns' names. block.c has the layout. */
#ifndef TL_BLOCK_H
#define TL_BLOCK_H

#include "proto/builder.h"

/* What a writer should aim for. A block may be smaller, or larger by what one more batch adds. */
#define TL_BLOCK_ROWS  32768
#define TL_BLOCK_BYTES (4 << 20)

/* Compression state and scratch memory, for one thread. */
typedef struct tl_block_codec tl_block_codec;

tl_block_codec *tl_block_codec_new(void);
void tl_block_codec_free(tl_block_codec *self);

/* Adds the block to the end of `out`. Returns 0 or -ENOMEM. */
int tl_block_encode(tl_block_codec *self, const tl_batch *batch, tl_buffer *out);

/* Checks the directory of a block from outside, without decoding it, and gives its shape.
 * Returns 0 or -EBADMSG. */
int tl_block_inspect(tl_span block, size_t *rows, size_t *width);

/* Replaces the contents of `out`. Trusts nothing: returns 0, -ENOMEM or -EBADMSG. */
int tl_block_decode(tl_block_codec *self, tl_span block, tl_builder *out);

#endif
