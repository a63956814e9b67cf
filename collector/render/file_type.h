/* file_type.h - what the ending of a file's name asks for, and the compression that it may ask for.
 */
#ifndef TL_RENDER_FILE_TYPE_H
#define TL_RENDER_FILE_TYPE_H

#include "proto/base/file.h"

/* These are numbered as Form.Compression of tapline.proto is. */
typedef enum { TL_UNCOMPRESSED, TL_GZIP, TL_ZSTD } tl_compression;

typedef struct {
    enum { TL_FILE_ANY, TL_FILE_CSV, TL_FILE_TSV, TL_FILE_JSON, TL_FILE_ZIP, TL_FILE_OTHER } format;
    tl_compression compression;
    const char *python; /* for a format that rows are not written in, the method that does it */
} tl_file_type;

/* Letter case does not matter, and NULL is a name with no ending. */
tl_file_type tl_file_type_of(const char *name);

/* Fails if rows cannot be written under this name, with a line of Python that writes them. */
int tl_file_type_check(const char *name, const char *run, const char *path, tl_error *error);

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    tl_output *output;
    tl_compression compression;

    struct z_stream_s *gzip;
    struct ZSTD_CCtx_s *zstd;
} tl_compressor;

/* The output is whole once a piece has been the `last`. */
int tl_compressor_write(tl_compressor *self, tl_span bytes, bool last, tl_error *error);

void tl_compressor_free(tl_compressor *self);

#endif
