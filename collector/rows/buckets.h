/* buckets.h - many lists of bytes that share a memory budget, and go to a file beyond it. */
#ifndef TL_ROWS_BUCKETS_H
#define TL_ROWS_BUCKETS_H

#include "proto/base/buffer.h"

typedef struct {
    tl_buffer held;
    tl_buffer extents; /* where its earlier bytes are in the file */
    size_t spilled;
} tl_bucket;

/* All zeros has no buckets. One thread uses it at a time. */
typedef struct {
    tl_bucket *buckets;
    size_t count;
    size_t budget, held;
    int fd;           /* open if anything was spilled */
    uint64_t spilled; /* bytes */
    bool failed;
} tl_buckets;

int tl_buckets_open(tl_buckets *self, size_t count, size_t budget, tl_error *error);

/* A failure sticks until tl_buckets_settle. */
static inline void tl_buckets_add(tl_buckets *self, size_t index, const void *data, size_t size)
{
    tl_buffer *held = &self->buckets[index].held;
    self->held -= held->capacity;
    tl_buffer_add(held, data, size);
    self->held += held->capacity;
    self->failed |= held->failed;
}

/* Spills if it is over its budget. To be called after every few additions. */
int tl_buckets_settle(tl_buckets *self, tl_error *error);

static inline size_t tl_buckets_size(const tl_buckets *self, size_t index)
{
    return self->buckets[index].spilled + self->buckets[index].held.size;
}

/* Both put a bucket's bytes, in the order that they were added, into `out` in place of what it had.
 * The second empties the bucket. */
int tl_buckets_read(const tl_buckets *self, size_t index, tl_buffer *out, tl_error *error);
int tl_buckets_take(tl_buckets *self, size_t index, tl_buffer *out, tl_error *error);

void tl_buckets_close(tl_buckets *self);

#endif
