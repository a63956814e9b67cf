#include "agent/lib/spool/frame.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "proto/base/hash.h"

#define KIND_SHIFT 30

/* Looking for a frame hashes at most this many bytes, which takes about a second. */
#define SEEK_EFFORT (UINT64_C(8) << 30)

struct header {
    _Atomic uint32_t size_and_kind;
    uint32_t checksum;
};

static struct header *next_header(const tl_frames *self)
{
    return (struct header *)(self->data + self->used);
}

void tl_frames_commit(tl_frames *self, tl_frame_kind kind, size_t size)
{
    struct header *header = next_header(self);
    header->checksum = (uint32_t)tl_hash(header + 1, size) ^ kind;
    self->used += tl_frame_span(size);
    /* The memory may have held older frames. */
    atomic_store_explicit(&next_header(self)->size_and_kind, 0, memory_order_relaxed);
    atomic_store_explicit(&header->size_and_kind, (uint32_t)size | (uint32_t)kind << KIND_SHIFT,
                          memory_order_release);
}

void tl_frames_clear(tl_frames *self)
{
    self->used = 0;
    atomic_store(&next_header(self)->size_and_kind, 0);
}

static uint32_t next_word(const tl_frames *self)
{
    if (self->size - self->used < TL_FRAME_HEADER)
        return 0;
    return atomic_load_explicit(&next_header(self)->size_and_kind, memory_order_acquire);
}

static size_t size_in(uint32_t word)
{
    return word % (UINT32_C(1) << KIND_SHIFT);
}

static bool is_whole(const tl_frames *self, uint32_t word)
{
    const struct header *header = next_header(self);
    size_t size = size_in(word);
    return size <= TL_PAYLOAD_MAX && tl_frame_span(size) <= self->size - self->used &&
           header->checksum == ((uint32_t)tl_hash(header + 1, size) ^ word >> KIND_SHIFT);
}

bool tl_frames_seek(tl_frames *self)
{
    size_t effort = SEEK_EFFORT;
    for (; self->size - self->used >= TL_FRAME_HEADER && effort; self->used += TL_FRAME_HEADER) {
        uint32_t word = next_word(self);
        /* Columns are full of small numbers that could be sizes; few checksums are small. */
        if (word == 0 || size_in(word) > self->size - self->used ||
            next_header(self)->checksum < self->size)
            continue;
        if (is_whole(self, word))
            return true;
        effort -= MIN(effort, size_in(word));
    }
    self->used = self->size;
    return false;
}

bool tl_frames_peek(const tl_frames *self, tl_frame_kind *kind, tl_span *payload)
{
    uint32_t word = next_word(self);
    if (word == 0 || !is_whole(self, word))
        return false;
    *kind = word >> KIND_SHIFT;
    *payload = (tl_span){(const char *)(next_header(self) + 1), size_in(word)};
    return true;
}

int tl_frames_read(tl_frames *self, tl_frame_kind *kind, tl_span *payload)
{
    uint32_t word = next_word(self);
    if (word == 0)
        return 0;
    if (!tl_frames_peek(self, kind, payload)) {
        size_t claimed_end = self->used + tl_frame_span(size_in(word));
        tl_frames_seek(self); /* its size may be what is damaged */
        return self->used == claimed_end ? -EBADMSG : -ENODATA;
    }
    self->used += tl_frame_span(payload->size);
    return 1;
}
