/* frame.h - checksummed records in mapped memory, with one writer and any number of readers.
 *
 *   uint32  the payload's size, with the kind in the top two bits; 0 where the frames end
 *   uint32  the low half of the payload's XXH3
 *   ...     the payload, then padding to a multiple of 8
 *
 * The size is stored last. So a writer killed at any moment leaves only whole frames, and a bad
 * checksum means damage, such as a power cut leaves. */
#ifndef TL_SPOOL_FRAME_H
#define TL_SPOOL_FRAME_H

#include "proto/base/buffer.h"

#define TL_FRAME_HEADER 8
#define TL_PAYLOAD_MAX  (64 << 20)

typedef enum {
    TL_FRAME_RECORD, /* a packed Record of tapline.proto */
    TL_FRAME_DELTA,  /* see delta_event.h */
    TL_FRAME_ROWS,   /* see plain.h */
    TL_FRAME_BASE,   /* see delta_event.h */
} tl_frame_kind;

/* A stretch of memory, aligned to 8 bytes, and how far it has been written or read. */
typedef struct {
    char *data;
    size_t size;
    size_t used;
} tl_frames;

static inline size_t tl_frame_span(size_t payload_size)
{
    return TL_FRAME_HEADER + ((payload_size + 7) & ~(size_t)7);
}

/* Where to write a payload of at most `size` bytes, or NULL. The end mark must fit as well. */
static inline char *tl_frames_reserve(const tl_frames *self, size_t size)
{
    if (tl_frame_span(size) + TL_FRAME_HEADER > self->size - self->used)
        return NULL;
    return self->data + self->used + TL_FRAME_HEADER;
}

/* Makes a frame of the first `size` bytes reserved, which is not 0. */
void tl_frames_commit(tl_frames *self, tl_frame_kind kind, size_t size);

/* Removes every frame, in one step. */
void tl_frames_clear(tl_frames *self);

/* Returns 1 and the next frame, or 0 at the end. Having passed over damage, it returns -EBADMSG if
 * that was just one frame, and -ENODATA if it may have been more. */
int tl_frames_read(tl_frames *self, tl_frame_kind *kind, tl_span *payload);

/* Gives the next frame if it is whole, and stays where it is. */
bool tl_frames_peek(const tl_frames *self, tl_frame_kind *kind, tl_span *payload);

/* Moves on to the next whole frame, or else to the very end. A page that never reached the disk
 * reads as the end mark, so this finds what lies beyond, once the writer can add no more. */
bool tl_frames_seek(tl_frames *self);

#endif
