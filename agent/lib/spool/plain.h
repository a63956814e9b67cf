/* plain.h - the spool's format for rows: an uncompressed copy of the columns, cheap for a job.
 *
 * A tl_plain_header, and then for each column, with no padding:
 *
 *   uint8     its type, with the top bit set if there is a validity bitmap
 *   uint8     its scale
 *   ...       the bitmap
 *   int32[]   TEXT and BYTES: rows + 1 offsets, which may start anywhere
 *   ...       the values
 *
 * The types are there because the schema's record may have left the spool long before. */
#ifndef TL_SPOOL_PLAIN_H
#define TL_SPOOL_PLAIN_H

#include "proto/rows/builder.h"

/* The fields are those of Rows in tapline.proto. */
typedef struct {
    int64_t clock;
    uint64_t path;
    uint64_t tap;
    uint64_t schema;
    uint64_t first_position;
    uint32_t rows;
    uint16_t width;
    uint16_t positioned;
} tl_plain_header;

/* Some consecutive rows of a batch. */
typedef struct {
    tl_batch batch;
    size_t first;
    size_t count;
} tl_slice;

/* The bytes that tl_plain_write will write. */
size_t tl_plain_size(const tl_slice *rows);

/* Takes `rows` and `width` of the header from the slice. */
void tl_plain_write(tl_plain_header header, const tl_slice *rows, char *out);

/* Both return 0, -EBADMSG or -ENOMEM. The second adds the rows to `out`, giving it their types if
 * it has no rows yet; `scratch` is any buffer. */
int tl_plain_read_header(tl_span plain, tl_plain_header *header);
int tl_plain_append(tl_span plain, tl_builder *out, tl_buffer *scratch);

#endif
