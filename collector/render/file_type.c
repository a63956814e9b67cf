#include "collector/render/file_type.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include "lazy/z.h"
#include "proto/base/names.h"
#include "proto/value/json_text.h"

/* ---- Endings ---- */

static const struct {
    const char *endings;
    tl_file_type type;
} types[] = {
    {"gz gzip", {.compression = TL_GZIP}},
    {"zst zstd", {.compression = TL_ZSTD}},
    {"csv", {TL_FILE_CSV}},
    {"tsv tab", {TL_FILE_TSV}},
    {"jsonl ndjson json", {TL_FILE_JSON}},
    {"zip", {TL_FILE_ZIP, .python = "to_pandas().to_csv"}},
    {"bz2 xz tar", {TL_FILE_OTHER, .python = "to_pandas().to_csv"}},
    {"parquet parq pq", {TL_FILE_OTHER, .python = "write_parquet"}},
    {"arrow feather ipc", {TL_FILE_OTHER, .python = "write_ipc"}},
    {"arrows", {TL_FILE_OTHER, .python = "write_ipc_stream"}},
    {"avro", {TL_FILE_OTHER, .python = "write_avro"}},
    {"xlsx xlsm xls", {TL_FILE_OTHER, .python = "write_excel"}},
    {"ods", {TL_FILE_OTHER, .python = "to_pandas().to_excel"}},
    {"orc", {TL_FILE_OTHER, .python = "to_pandas().to_orc"}},
    {"pkl pickle", {TL_FILE_OTHER, .python = "to_pandas().to_pickle"}},
    {"xml", {TL_FILE_OTHER, .python = "to_pandas().to_xml"}},
    {"html", {TL_FILE_OTHER, .python = "to_pandas().to_html"}},
    {"sqlite sqlite3 duckdb db lz4 br 7z tgz", {TL_FILE_OTHER}},
};

static tl_file_type take_ending(tl_span *name)
{
    const char *dot = memrchr(name->data, '.', name->size);
    if (!dot)
        return (tl_file_type){0};
    tl_span ending = tl_span_after(*name, (size_t)(dot + 1 - name->data));
    name->size -= ending.size + 1;
    for (size_t i = 0; i < TL_COUNT(types); i++)
        if (tl_word_is_among(ending, types[i].endings, strncasecmp))
            return types[i].type;
    return (tl_file_type){0};
}

tl_file_type tl_file_type_of(const char *name)
{
    tl_span rest = tl_span_of(name);
    tl_file_type outer = take_ending(&rest), type = outer.compression ? take_ending(&rest) : outer;
    type.compression = outer.compression;
    return type;
}

int tl_file_type_check(const char *name, const char *run, const char *path, tl_error *error)
{
    tl_file_type type = tl_file_type_of(name);
    if (type.format < TL_FILE_ZIP)
        return 0;
    tl_error_set(error,
                 "%s names a format that Tapline cannot write: it writes .csv, .tsv and .jsonl, "
                 "each also as .gz or .zst",
                 name);
    if (!type.python)
        return -EINVAL;
    tl_buffer line = {0};
    tl_buffer_add_text(&line, "import polars, tapline; polars.DataFrame(tapline.read(");
    tl_json_string(tl_span_of(run), &line);
    tl_buffer_add_text(&line, ", ");
    tl_json_string(tl_span_of(path), &line);
    tl_buffer_printf(&line, ")).%s(", type.python);
    tl_json_string(tl_span_of(name), &line);
    tl_error_append(error, ". This line of Python does it:\n  %s)", tl_buffer_text(&line));
    tl_buffer_free(&line);
    return -EINVAL;
}

/* ---- Compression ---- */

enum { PIECE = 64 << 10, GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8 };

/* Each takes some of `bytes`, and leaves in `out` what it made of the room there. It returns 1 if
 * there is more to make, 0 if not, or -ENOMEM. */
static int deflate_gzip(tl_compressor *self, tl_span *bytes, bool last, tl_span *out)
{
    if (!self->gzip && (!(self->gzip = calloc(1, sizeof *self->gzip)) ||
                        deflateInit2(self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                                     GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK))
        return -ENOMEM;
    z_stream *stream = self->gzip;
    size_t given = tl_span_first(*bytes, PIECE).size;
    stream->next_in = (const Bytef *)bytes->data;
    stream->avail_in = (uInt)given;
    stream->next_out = (Bytef *)out->data;
    stream->avail_out = (uInt)out->size;
    int result = deflate(stream, last && given == bytes->size ? Z_FINISH : Z_NO_FLUSH);
    *bytes = tl_span_after(*bytes, given - stream->avail_in);
    out->size -= stream->avail_out;
    return result == Z_STREAM_ERROR ? -ENOMEM : last ? result != Z_STREAM_END : bytes->size > 0;
}

static int deflate_zstd(tl_compressor *self, tl_span *bytes, bool last, tl_span *out)
{
    if (!self->zstd && !(self->zstd = ZSTD_createCCtx()))
        return -ENOMEM;
    ZSTD_inBuffer input = {bytes->data, bytes->size};
    ZSTD_outBuffer output = {(void *)out->data, out->size};
    size_t left =
        ZSTD_compressStream2(self->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
    *bytes = tl_span_after(*bytes, input.pos);
    out->size = output.pos;
    return ZSTD_isError(left) ? -ENOMEM : last ? left > 0 : bytes->size > 0;
}

int tl_compressor_write(tl_compressor *self, tl_span bytes, bool last, tl_error *error)
{
    if (!self->compression)
        return tl_output_write(self->output, bytes.data, bytes.size, error);
    char piece[PIECE];
    for (int more = 1; more;) {
        tl_span out = {piece, sizeof piece};
        more = self->compression == TL_GZIP ? deflate_gzip(self, &bytes, last, &out)
                                            : deflate_zstd(self, &bytes, last, &out);
        int result = more < 0 ? tl_fail_memory(error)
                              : tl_output_write(self->output, piece, out.size, error);
        if (result < 0)
            return result;
    }
    return 0;
}

void tl_compressor_free(tl_compressor *self)
{
    if (self->gzip)
        deflateEnd(self->gzip);
    free(self->gzip);
    ZSTD_freeCCtx(self->zstd);
}
