/* decoder.h - a stream of bytes in any encoding, as UTF-8. */
#ifndef TL_CSV_DECODER_H
#define TL_CSV_DECODER_H

#include <iconv.h>

#include "proto/buffer.h"

/* Set `encoding`, or leave it NULL for UTF-8, and the rest zero. A byte order mark overrides it and
 * is dropped. UTF-8 is passed on unchecked. */
typedef struct {
    const char *encoding;
    bool keep_bad_bytes; /* pass on, as they are, those that the encoding does not have */
    size_t bad_bytes;
    bool started;
    iconv_t converter;
    tl_buffer held; /* what may be the start of a mark or of a character */
} tl_csv_decoder;

/* Adds the text of the next bytes to `out`; no bytes mean the end. Returns 0, -ENOMEM, or -EINVAL
 * for an unknown encoding or for bytes that it does not have, with the text before them added. */
int tl_csv_decode(tl_csv_decoder *self, tl_span bytes, tl_buffer *out, tl_error *error);

/* Whether decoding would only copy from now on, so that the caller can do without. */
static inline bool tl_csv_decoder_is_idle(const tl_csv_decoder *self)
{
    return self->started && !self->converter;
}

void tl_csv_decoder_free(tl_csv_decoder *self);

#endif
