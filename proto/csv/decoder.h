/* decoder.h - a stream of bytes in any encoding, as UTF-8. */
#ifndef TL_CSV_DECODER_H
#define TL_CSV_DECODER_H

#include <iconv.h>

#include "proto/base/buffer.h"

/* Set `encoding`, or leave it NULL for UTF-8, and the rest zero. A byte order mark overrides it and
 * is dropped. UTF-8 is passed on unchecked. A code page takes nearly any bytes, so it is refused if
 * the first that are not ASCII show the text to be UTF-8. */
typedef struct {
    const char *encoding;
    bool keep_bad_bytes; /* pass on, as they are, those that the encoding does not have */
    size_t bad_bytes;
    bool is_utf8; /* in spite of its code page; with `keep_bad_bytes` that is no failure */
    bool started, judged, had_mark;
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

/* For text that should be UTF-8, in pieces of whole characters. Gives the first byte that is not,
 * or NULL. It looks only as far as the first piece that is not ASCII, and then sets `judged`. */
const char *tl_csv_find_foreign_byte(tl_span text, bool *judged);

void tl_csv_decoder_free(tl_csv_decoder *self);

#endif
