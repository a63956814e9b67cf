#include "proto/csv/decoder.h"

#include <strings.h>

#include "proto/base/characters.h"
#include "proto/base/escape.h"
#include "proto/base/simd.h"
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
            self->had_mark = true;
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

static size_t unit_size(const tl_csv_decoder *self)
{
    return strncasecmp(self->encoding, "UTF-16", 6) == 0   ? 2
           : strncasecmp(self->encoding, "UTF-32", 6) == 0 ? 4
                                                           : 1;
}

static size_t ascii_size(tl_span text)
{
    enum { STEP = 8 * TL_SIMD_WIDTH };
    size_t at = 0;
    for (; at + STEP <= text.size; at += STEP) {
        tl_simd_bytes all = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < STEP; i += TL_SIMD_WIDTH)
            all |= tl_simd_load(text.data + at + i);
        if (tl_simd_bits((tl_simd_flags)all < 0))
            break;
    }
    while (at < text.size && (uint8_t)text.data[at] < 0x80)
        at++;
    return at;
}

const char *tl_csv_find_foreign_byte(tl_span text, bool *judged)
{
    text = tl_span_after(text, *judged ? text.size : ascii_size(text));
    *judged |= text.size != 0;
    if (tl_utf8_is_valid(text))
        return NULL;
    for (int32_t code; text.size;) {
        const char *at = tl_character_take(&text, &code).data;
        if (code < 0)
            return at;
    }
    return NULL;
}

/* `É’` and `ß“` of code page 1252 are UTF-8 by chance, for characters that few files have. */
static bool shows_utf8(tl_span text)
{
    bool shown = false;
    for (const uint8_t *at = (const uint8_t *)text.data; text.size; at++, text.size--)
        shown |= *at >= 0xC2 && !(*at >= 0xC6 && *at <= 0xCB) && !(*at >= 0xDA && *at <= 0xDF);
    return shown;
}

/* Returns how many of the bytes can be converted now. */
static size_t judge(tl_csv_decoder *self, tl_span bytes, bool last)
{
    enum { ENOUGH = 64 };
    if (self->judged || unit_size(self) > 1)
        return bytes.size;
    size_t plain = ascii_size(bytes);
    tl_span sample = tl_span_after(bytes, plain);
    if (!last && sample.size < ENOUGH && !memchr(sample.data, '\n', sample.size))
        return plain;
    while (!last && sample.size && ((uint8_t)sample.data[--sample.size] & 0xC0) == 0x80)
        continue; /* its last character may be cut */
    self->judged = true;
    self->is_utf8 = tl_utf8_is_valid(sample) && shows_utf8(sample);
    return self->is_utf8 && !self->keep_bad_bytes ? plain : bytes.size;
}

/* Passes on a whole code unit, so that the characters after it are still in step. */
static void keep_bad_unit(tl_csv_decoder *self, tl_span *bytes, tl_buffer *out)
{
    tl_span unit = tl_span_first(*bytes, unit_size(self));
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
        tl_span ready = tl_span_first(rest, judge(self, rest, last));
        result = convert(self, &ready, last, out, error);
        rest = tl_span_after(rest, (size_t)(ready.data - rest.data));
        if (result == 0 && self->is_utf8 && !self->keep_bad_bytes)
            result =
                tl_fail(error, -EINVAL,
                        "the text is UTF-8, and would be garbled if read as %s; set `encoding` "
                        "to UTF-8, which is SSIS's code page 65001, or save the file with a "
                        "byte order mark",
                        self->encoding);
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
