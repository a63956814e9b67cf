/* segment.h - one preallocated, mapped file of the spool.
 *
 * `spool/<run>-<stream key, 16 hex digits>-<index>.seg` is a tl_segment_header and then frames
 * (frame.h), numbered on from `first_sequence`. Numbers are in the host's byte order. A stream's
 * indexes count up from 0, and once a segment exists nothing more is written to the one before it.
 * A segment is never reused or shrunk: the shipper unlinks it when the collector has acknowledged
 * all of it. The name says whose it is, since a power cut can leave nothing but the name.
 *
 * Reusing a segment would save about a fifth of a message's cost, but a burst outruns the collector
 * and finds none acknowledged, and a slower job does not feel that cost. A reused file would also
 * have to be cleared and synced first, or a power cut could bring its old frames back. */
#ifndef TL_SPOOL_SEGMENT_H
#define TL_SPOOL_SEGMENT_H

#include <stdatomic.h>

#include "agent/lib/spool/frame.h"
#include "agent/lib/spool/mapping.h"
#include "agent/lib/spool/process.h"
#include "proto/base/id.h"
#include "proto/wire/home.h"

/* What every segment of a stream repeats. */
typedef struct {
    uint64_t key;
    int64_t clock; /* when it was opened */
    int64_t time;
    tl_process writer;
    tl_uuid run;
    char padding[3];
} tl_stream_name;

typedef struct {
    uint64_t magic;    /* its final character is the format's version */
    uint64_t checksum; /* XXH3 of the next two fields */
    tl_stream_name stream;
    uint64_t first_sequence;
    _Atomic uint64_t seal; /* see tl_segment_seal */
    uint64_t held;         /* tl_mapping_is_held tells whether the writer still has it */

    /* When the shipper last saw the writer alive. */
    int64_t seen_clock;
    int64_t seen_time;
} tl_segment_header;

/* All zeros is no segment, and has room for nothing. */
typedef struct {
    tl_mapping mapping;
    tl_segment_header *header;
    tl_frames frames;
} tl_segment;

/* A name has only the stream's `run` and `key`. */
tl_file_name tl_segment_file(const tl_home *home, const tl_stream_name *stream, uint32_t index);
bool tl_segment_parse_name(const char *name, tl_stream_name *stream, uint32_t *index);

int tl_segment_create(tl_segment *self, const tl_home *home, const tl_stream_name *stream,
                      uint32_t index, uint64_t first_sequence, size_t size);

/* For reading. Returns -EBADMSG if its header is damaged. */
int tl_segment_open(tl_segment *self, const tl_home *home, const tl_stream_name *stream,
                    uint32_t index);

/* Says that the stream ends in this segment, and before which number. The second returns that
 * number, or 0 if there is no seal or it is damaged. */
void tl_segment_seal(tl_segment *self, uint64_t next_sequence);
uint64_t tl_segment_end(const tl_segment *self);

/* The pid of a writer in another container tells nothing, but its lock on the stream's newest
 * segment may. `header` is that of any of its segments. */
tl_liveness tl_segment_check_writer(const tl_home *home, const tl_segment_header *header,
                                    uint32_t newest, const tl_process *observer);

void tl_segment_close(tl_segment *self);

#endif
