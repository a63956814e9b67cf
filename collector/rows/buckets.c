#include "collector/rows/buckets.h"

#include <stdlib.h>
#include <unistd.h>

#include "proto/base/file.h"

typedef struct {
    uint64_t offset, size;
} extent;

static int explain(int code, tl_error *error)
{
    tl_error_set_system(error, code, "cannot set rows aside in %s", tl_scratch_folder());
    tl_error_append(error, "; set TMPDIR to a folder with room");
    return code;
}

int tl_buckets_open(tl_buckets *self, size_t count, size_t budget, tl_error *error)
{
    *self = (tl_buckets){calloc(count + 1, sizeof(tl_bucket)), count, budget, .fd = -1};
    return self->buckets ? 0 : tl_fail_memory(error);
}

static int spill(tl_buckets *self, tl_bucket *bucket, tl_error *error)
{
    extent written = {self->spilled, bucket->held.size};
    int result = tl_write_all(self->fd, bucket->held.data, written.size);
    if (result < 0)
        return explain(result, error);
    tl_buffer_add(&bucket->extents, &written, sizeof written);
    self->spilled += written.size;
    bucket->spilled += written.size;
    tl_buffer_free(&bucket->held);
    return bucket->extents.failed ? tl_fail_memory(error) : 0;
}

int tl_buckets_settle(tl_buckets *self, tl_error *error)
{
    if (self->failed)
        return tl_fail_memory(error);
    if (self->held <= self->budget)
        return 0;
    if (self->fd < 0 && (self->fd = tl_scratch_open()) < 0)
        return explain(tl_errno(), error);
    int result = 0;
    for (size_t i = 0; i < self->count && result == 0; i++)
        if (self->buckets[i].held.size > 0)
            result = spill(self, &self->buckets[i], error);
    self->held = 0;
    return result;
}

static int read_back(const tl_buckets *self, extent part, tl_buffer *out, tl_error *error)
{
    char *room = tl_buffer_extend(out, part.size);
    for (size_t done = 0; room && done < part.size;) {
        ssize_t size = pread(self->fd, room + done, part.size - done, (off_t)(part.offset + done));
        if (size <= 0)
            return explain(size ? tl_errno() : -EIO, error);
        done += (size_t)size;
    }
    return 0;
}

int tl_buckets_read(const tl_buckets *self, size_t index, tl_buffer *out, tl_error *error)
{
    const tl_bucket *bucket = &self->buckets[index];
    const extent *extents = (const extent *)bucket->extents.data;
    int result = 0;
    tl_buffer_clear(out);
    for (size_t i = 0; i < bucket->extents.size / sizeof *extents && result == 0; i++)
        result = read_back(self, extents[i], out, error);
    tl_buffer_add(out, bucket->held.data, bucket->held.size);
    return result == 0 && out->failed ? tl_fail_memory(error) : result;
}

int tl_buckets_take(tl_buckets *self, size_t index, tl_buffer *out, tl_error *error)
{
    tl_bucket *bucket = &self->buckets[index];
    int result = tl_buckets_read(self, index, out, error);
    self->held -= bucket->held.capacity;
    bucket->spilled = 0;
    tl_buffer_free(&bucket->held);
    tl_buffer_free(&bucket->extents);
    return result;
}

void tl_buckets_close(tl_buckets *self)
{
    for (size_t i = 0; self->buckets && i < self->count; i++) {
        tl_buffer_free(&self->buckets[i].held);
        tl_buffer_free(&self->buckets[i].extents);
    }
    if (self->buckets && self->fd >= 0)
        close(self->fd);
    free(self->buckets);
    *self = (tl_buckets){0};
}
