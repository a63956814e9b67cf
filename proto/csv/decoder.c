#include "proto/csv/decoder.h"

#include <strings.h>

#include "proto/csv/syntax.h"

/* The mark of UTF-32LE comes before that of UTF-16LE, which is the start of it. */
static const struct {
    tl_span bytes;
    const char *encoding;
} marks[] = {
    {{TL_CSV_BYTE_ORDER_MARK, 3}, "UTF-8"}, {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE"},      {{"\xff\xfe", 2}, "UTF-16LE"},
    {{"\xfe\xff", 2}, "UTF-16BE"},
};

/* Chooses the encoding, unless `bytes` may yet become a mark. */
static int start(tl_csv_decoder *self, tl_span *bytes, bool last, tl_error *error)
{
    for (size_t i = 0; i < TL_COUNT(marks); i++) {
        tl_span head = tl_span_first(*bytes, marks[i].bytes.size);
        if (memcmp(head.data, marks[i].bytes.data, head.size) != 0)
            continue;
        if (head.size == marks[i].bytes.size) {
            self->encoding = marks[i].encoding;
            *bytes = tl_span_after(*bytes, head.size);
            break;
        }
        if (!last)
            return 0;
    }
    if (self->encoding && strcasecmp(self->encoding, "UTF-8") != 0) {
        iconv_t converter = iconv_open("UTF-8", self->encoding);
        if (converter == (iconv_t)-1)
            return tl_fail(error, -EINVAL, "there is no encoding '%s'; `iconv -l` lists them",
                           self->encoding);
        self->converter = converter;
    }
    self->started = true;
    return 0;
}

/* Passes on a whole code unit, so that the characters after it are still in step. */
static void keep_bad_unit(tl_csv_decoder *self, tl_span *bytes, tl_buffer *out)
{
    size_t size = strncasecmp(self->encoding, "UTF-16", 6) == 0   ? 2
                  : strncasecmp(self->encoding, "UTF-32", 6) == 0 ? 4
                                                                  : 1;
    tl_span unit = tl_span_first(*bytes, size);
    tl_buffer_add(out, unit.data, unit.size);
    self->bad_bytes += unit.size;
    *bytes = tl_span_after(*bytes, unit.size);
}

/* Takes all but an unfinished character from `bytes`. */
static int convert(tl_csv_decoder *self, tl_span *bytes, bool last, tl_buffer *out, tl_error *error)
{
    for (;;) {
        size_t room = 2 * bytes->size + 64;
        char *to = tl_buffer_room(out, room), *from = (char *)bytes->data;
        if (!to)
            return tl_fail_memory(error);
        /* Some code pages keep a letter back in case an accent follows; no input lets it go. */
        bool flush = last && bytes->size == 0;
        size_t result = iconv(self->converter, flush ? NULL : &from, &bytes->size, &to, &room);
        bytes->data = from;
        out->size = (size_t)(to - out->data);
        if (result != (size_t)-1 || (errno == EINVAL && !last))
            return 0;
        if (errno != E2BIG && self->keep_bad_bytes && !flush)
            keep_bad_unit(self, bytes, out);
        else if (errno != E2BIG)
            return tl_fail(error, -EINVAL,
                           "the byte 0x%02X starts no character of %s; check that the file is "
                           "whole, or set `encoding` to the one that it was saved in",
                           (uint8_t)*from, self->encoding);
    }
}

int tl_csv_decode(tl_csv_decoder *self, tl_span bytes, tl_buffer *out, tl_error *error)
{
    bool last = bytes.size == 0;
    tl_buffer_add(&self->held, bytes.data, bytes.size);
    tl_span rest = tl_buffer_span(&self->held);
    int result = self->started ? 0 : start(self, &rest, last, error);
    if (self->converter) {
        result = convert(self, &rest, last, out, error);
    } else if (self->started) {
        tl_buffer_add(out, rest.data, rest.size);
        rest.size = 0;
    }
    tl_buffer_drop(&self->held, self->held.size - rest.size);
    return self->held.failed || out->failed ? tl_fail_memory(error) : result;
}

void tl_csv_decoder_free(tl_csv_decoder *self)
{
    if (self->converter)
        iconv_close(self->converter);
    tl_buffer_free(&self->held);
    self->converter = NULL;
}
