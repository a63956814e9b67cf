#include "agent/wrap/probe/unpack.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "agent/lib/api/routing.h"
#include "lazy/z.h"

enum { PIECE = 256 << 10, GZIP_WINDOW = 16 + MAX_WBITS };

/* Inflates some of `bytes` into `out`, whose size is its room, and leaves in both what was not
 * taken and what was made. Returns what is wrong with the stream, or NULL. */
typedef const char *inflater(tl_unpacker *self, tl_span *bytes, tl_span *out);

static const char *inflate_gzip(tl_unpacker *self, tl_span *bytes, tl_span *out)
{
    if (!self->gzip) {
        self->gzip = calloc(1, sizeof *self->gzip);
        if (!self->gzip || inflateInit2(self->gzip, GZIP_WINDOW) != Z_OK)
            return "out of memory";
    }
    /* Tapes and some archivers pad a file with zeros, which gzip itself lets by. */
    while (!self->in_member && bytes->size && *bytes->data == 0)
        *bytes = tl_span_after(*bytes, 1);
    z_stream *stream = self->gzip;
    stream->next_in = (const Bytef *)bytes->data;
    stream->avail_in = (uInt)bytes->size;
    stream->next_out = (Bytef *)out->data;
    stream->avail_out = (uInt)out->size;
    self->in_member |= bytes->size > 0;
    int result = inflate(stream, Z_NO_FLUSH);
    *bytes = tl_span_after(*bytes, bytes->size - stream->avail_in);
    out->size -= stream->avail_out;
    if (result == Z_STREAM_END) {
        self->in_member = false;
        result = inflateReset(stream);
    }
    return result == Z_OK || result == Z_BUF_ERROR ? NULL : stream->msg ?: "out of memory";
}

/* The library refuses a window of over 128 MiB, which bounds its memory. */
static const char *inflate_zstd(tl_unpacker *self, tl_span *bytes, tl_span *out)
{
    if (!self->zstd && !(self->zstd = ZSTD_createDCtx()))
        return "out of memory";
    ZSTD_inBuffer input = {bytes->data, bytes->size};
    ZSTD_outBuffer output = {(void *)out->data, out->size};
    size_t result = ZSTD_decompressStream(self->zstd, &output, &input);
    *bytes = tl_span_after(*bytes, input.pos);
    out->size = output.pos;
    if (input.pos || output.pos)
        self->in_member = result != 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

typedef struct tl_binary_format {
    const char *name;
    tl_span magic;
    inflater *inflate_some;
    size_t offset; /* of the magic */
} binary_format;

// clang-format off
#define MAGIC(bytes) {bytes, sizeof(bytes) - 1}
// clang-format on

/* Where a format's magic could begin a header, the bytes that always follow it are added. */
static const binary_format formats[] = {
    {"gzip", MAGIC("\x1f\x8b"), inflate_gzip},
    {"zstd", MAGIC("\x28\xb5\x2f\xfd"), inflate_zstd},
    {"zstd", MAGIC("\x50\x2a\x4d\x18"), inflate_zstd}, /* pzstd begins with a skippable frame */
    {"xz", MAGIC("\3757zXZ\0")},
    {"bzip2", MAGIC("1AY&SY"), .offset = 4},
    {"bzip2", MAGIC("\x17\x72\x45\x38\x50\x90"), .offset = 4}, /* an empty file */
    {"LZ4", MAGIC("\x04\x22\x4d\x18")},
    {"a zip archive, such as an Excel workbook", MAGIC("PK\3\4")},
    {"a 7-Zip archive", MAGIC("7z\xbc\xaf\x27\x1c")},
    {"a tar archive", MAGIC("\0ustar"), .offset = 256},
    {"Parquet", MAGIC("PAR1\x15")},
    {"Arrow", MAGIC("ARROW1\0\0")},
    {"Arrow", MAGIC("\xff\xff\xff\xff")},
    {"Avro", MAGIC("Obj\1")},
    {"an SQLite database", MAGIC("SQLite format 3\0")},
    {"an archive of pg_dump", MAGIC("PGDMP\1")},
    {"PostgreSQL's binary COPY format", MAGIC("PGCOPY\n\xff")},
};

/* Whether more bytes could yet give a format its magic. Text must not wait long for that, so a
 * magic that lies further in is waited for only until a line has ended. */
static bool could_become(const binary_format *format, tl_span start)
{
    if (format->offset && memchr(start.data, '\n', start.size))
        return false;
    tl_span part = tl_span_after(start, tl_span_first(start, format->offset).size);
    return part.size < format->magic.size && memcmp(part.data, format->magic.data, part.size) == 0;
}

/* Returns the bytes that can go on, which are none until the format is known. */
static tl_span identify(tl_stream_start *self, tl_span bytes, bool last)
{
    if (self->known)
        return bytes;
    tl_buffer_add(&self->held, bytes.data, bytes.size);
    tl_span start = self->held.failed ? bytes : tl_buffer_span(&self->held);
    bool open = false;
    for (const binary_format *each = formats; each < formats + TL_COUNT(formats); each++) {
        open |= could_become(each, start);
        if (!self->format && start.size >= each->offset + each->magic.size &&
            memcmp(start.data + each->offset, each->magic.data, each->magic.size) == 0)
            self->format = each;
    }
    self->known = self->format || !open || last || self->held.failed;
    return tl_span_first(start, self->known ? start.size : 0);
}

static void pass_on(tl_unpacker *self, tl_span text)
{
    if (self->observe)
        self->observe(self->context, text);
    if (self->records)
        tl_records_add(self->records, text);
}

static void give_up(tl_unpacker *self, const char *reason)
{
    self->stopped = true;
    if (!self->records)
        return;
    tl_row_buffer *buffer = &self->records->buffer;
    tl_probing_reach(buffer->path);
    tl_row_buffer_log(buffer, TAPLINE_WARNING, "%s", reason);
    tl_path_note_uncounted(buffer->path, reason);
}

static void refuse_format(tl_unpacker *self)
{
    const binary_format *outer = self->outer.format, *inner = self->inner.format;
    tl_error reason;
    tl_error_set(&reason,
                 "the input is %s%s%s, so its rows are not counted; put the probe where the rows "
                 "are text",
                 inner ? inner->name : "", inner ? " inside " : "", outer->name);
    give_up(self, reason.text);
}

static void take_inflated(tl_unpacker *self, tl_span bytes, bool last)
{
    bytes = identify(&self->inner, bytes, last);
    if (self->inner.format)
        refuse_format(self);
    else if (bytes.size)
        pass_on(self, bytes);
}

static void inflate_all(tl_unpacker *self, tl_span bytes)
{
    static char piece[PIECE];
    for (bool more = true; more && !self->stopped;) {
        tl_span out = {piece, sizeof piece};
        const char *fault = self->outer.format->inflate_some(self, &bytes, &out);
        if (!fault) {
            take_inflated(self, out, false);
            more = bytes.size || out.size == sizeof piece;
            continue;
        }
        /* Damage may show only in the checksum, long after it has spoilt rows. */
        tl_error reason;
        tl_error_set(&reason,
                     "the %s stream could not be read to its end (%s), so the number of its rows "
                     "is unknown, and those that were read may be wrong",
                     self->outer.format->name, fault);
        if (self->records)
            tapline_keep_last_rows(self->records->buffer.task);
        give_up(self, reason.text);
    }
}

static void take(tl_unpacker *self, tl_span bytes, bool last)
{
    bytes = identify(&self->outer, bytes, last);
    if (bytes.size == 0 || self->stopped)
        return;
    if (self->outer.format && self->records)
        self->records->compression = self->outer.format->inflate_some == inflate_gzip
                                         ? TAPLINE__FORM__COMPRESSION__GZIP
                                         : TAPLINE__FORM__COMPRESSION__ZSTD;
    if (!self->outer.format)
        pass_on(self, bytes);
    else if (self->outer.format->inflate_some)
        inflate_all(self, bytes);
    else
        refuse_format(self);
    tl_buffer_free(&self->outer.held);
}

void tl_unpacker_add(tl_unpacker *self, tl_span bytes)
{
    if (self->records)
        tl_probing_reach(self->records->buffer.path);
    take(self, bytes, false);
}

static void end_records(tl_unpacker *self, bool whole)
{
    tl_row_buffer *buffer = &self->records->buffer;
    tl_records_end(self->records, whole && !self->in_member && !self->stopped);
    if (whole && self->in_member && !self->stopped) {
        tapline_keep_last_rows(buffer->task);
        tl_row_buffer_log(buffer, TAPLINE_WARNING,
                          "the %s stream is cut short after %" PRIu64
                          " whole rows; its writer may have failed",
                          self->outer.format->name, buffer->position);
    }
}

void tl_unpacker_end(tl_unpacker *self, bool whole)
{
    take(self, tl_span_of(""), true);
    if (!self->stopped)
        take_inflated(self, tl_span_of(""), true);
    if (self->records)
        end_records(self, whole);
    if (self->gzip)
        inflateEnd(self->gzip);
    free(self->gzip);
    ZSTD_freeDCtx(self->zstd);
    tl_buffer_free(&self->outer.held);
    tl_buffer_free(&self->inner.held);
}
