/* unpack.h - passes a probe's bytes on to its records, inflating them if they are gzip or zstd.
 *
 * Other binary formats are named in the run's log, and the path's count becomes unknown. */
#ifndef TL_PROBE_UNPACK_H
#define TL_PROBE_UNPACK_H

#include "agent/wrap/probe/records.h"

/* The start of a stream, which is held until it shows the format. */
typedef struct {
    bool known;
    const struct tl_binary_format *format; /* NULL for text */
    tl_buffer held;
} tl_stream_start;

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    tl_records *records;                           /* or NULL */
    void (*observe)(void *context, tl_span bytes); /* or NULL; it sees the text that they get */
    void *context;

    tl_stream_start outer, inner; /* of the input, and of what it holds if it is compressed */
    struct z_stream_s *gzip;
    struct ZSTD_DCtx_s *zstd;
    bool in_member; /* a gzip member or a zstd frame has begun and not ended */
    bool stopped;   /* nothing more is read */
} tl_unpacker;

void tl_unpacker_add(tl_unpacker *self, tl_span bytes);

/* Ends the records too, as tl_records_end does, and frees all but them. */
void tl_unpacker_end(tl_unpacker *self, bool whole);

#endif
