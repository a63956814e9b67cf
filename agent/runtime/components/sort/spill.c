#include "agent/runtime/components/sort/spill.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/file.h"

enum { READ_SIZE_MIN = 4096, TRANSFER_SIZE = 256 << 10, LOOK_AHEAD = 16 };

typedef struct {
    off_t next, end; /* what is left of it in the file */
    size_t largest;  /* of its records */
    tl_buffer buffer;
    size_t taken; /* from the buffer */
} run;

struct tl_spill {
    int fd;
    off_t size;
    tl_buffer run_array;
    tl_buffer chunk; /* on its way to the end of the file */
    run **heap;      /* the runs that have a record left, the least first */
    size_t live;
    size_t read_size;
};

static int fail(tl_error *error)
{
    int result = tl_fail_errno(error, "the sort cannot keep its rows in %s", tl_scratch_folder());
    tl_error_append(error, "; set TMPDIR to a folder with room, or raise the sort's 'memory_mib'");
    return result;
}

int tl_spill_open(tl_spill **spill, tl_error *error)
{
    tl_spill *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    if ((self->fd = tl_scratch_open()) < 0) {
        int result = fail(error);
        free(self);
        return result;
    }
    *spill = self;
    return 0;
}

/* Writes the chunk if it is full, or the last of a run. */
static int write_chunk(tl_spill *self, bool last, tl_error *error)
{
    tl_buffer *chunk = &self->chunk;
    if (chunk->failed)
        return tl_fail_memory(error);
    if (chunk->size < TRANSFER_SIZE && !last)
        return 0;
    if (tl_write_all(self->fd, chunk->data, chunk->size) < 0)
        return fail(error);
    self->size += (off_t)chunk->size;
    chunk->size = 0;
    return 0;
}

int tl_spill_add_run(tl_spill *self, const tl_sort_entry *entries, size_t count, tl_error *error)
{
    run added = {.next = self->size};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + LOOK_AHEAD < count)
            tl_record_prefetch(entries[i + LOOK_AHEAD].record);
        size_t size = tl_record_size(entries[i].record);
        added.largest = MAX(added.largest, size);
        tl_buffer_add(&self->chunk, entries[i].record, size);
        result = write_chunk(self, i + 1 == count, error);
    }
    added.end = self->size;
    tl_buffer_add(&self->run_array, &added, sizeof added);
    return self->run_array.failed ? tl_fail_memory(error) : result;
}

static const uint8_t *head(const run *self)
{
    return (const uint8_t *)self->buffer.data + self->taken;
}

/* Reads until the run's next record is whole. Returns 1, 0 if it has no more, or a failure. */
static int load_head(tl_spill *self, run *from, tl_error *error)
{
    tl_buffer *buffer = &from->buffer;
    for (;;) {
        size_t held = buffer->size - from->taken;
        size_t needed = held < TL_RECORD_HEADER ? TL_RECORD_HEADER : tl_record_size(head(from));
        if (held >= needed)
            return 1;
        if (from->next == from->end)
            return 0;
        if (from->taken)
            memmove(buffer->data, head(from), held);
        buffer->size = held;
        from->taken = 0;
        size_t size = (needed > self->read_size ? needed : self->read_size) - held;
        if ((off_t)size > from->end - from->next)
            size = (size_t)(from->end - from->next);
        char *room = tl_buffer_room(buffer, size);
        if (!room)
            return tl_fail_memory(error);
        ssize_t got = TEMP_FAILURE_RETRY(pread(self->fd, room, size, from->next));
        if (got <= 0)
            return fail(error);
        buffer->size += (size_t)got;
        from->next += got;
    }
}

static bool precedes(const run *left, const run *right)
{
    int order = tl_record_compare(head(left), head(right));
    return order ? order < 0 : left < right;
}

static void sift_down(tl_spill *self, size_t at)
{
    run **heap = self->heap, *moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < self->live; at = child) {
        child += child + 1 < self->live && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static int start_merge(tl_spill *self, run *runs, size_t count, size_t budget, tl_error *error)
{
    self->read_size = MIN(MAX(budget / count / 2, (size_t)READ_SIZE_MIN), (size_t)TRANSFER_SIZE);
    for (size_t i = 0; i < count; i++) {
        int result = load_head(self, &runs[i], error);
        if (result < 0)
            return result;
        if (result)
            self->heap[self->live++] = &runs[i];
    }
    for (size_t i = self->live / 2; i-- > 0;)
        sift_down(self, i);
    return 0;
}

/* How many of the first runs can be merged at once. Each must have room for its largest record. */
static size_t count_mergeable(const run *runs, size_t count, size_t budget)
{
    size_t taken = 0;
    for (size_t needed = 0; taken < count; taken++)
        if ((needed += runs[taken].largest + READ_SIZE_MIN) > budget / 2 && taken >= 2)
            break;
    return taken;
}

/* Makes one run of several, at the end of the file, and gives their room on the disk back. */
static int join_runs(tl_spill *self, run *runs, size_t count, size_t budget, run *joined,
                     tl_error *error)
{
    run whole = {.next = self->size};
    off_t start = runs[0].next, end = runs[count - 1].end;
    int result = start_merge(self, runs, count, budget, error);
    while (result == 0 && (result = tl_spill_take(self, &self->chunk, error)) > 0)
        result = write_chunk(self, self->live == 0, error);
    for (size_t i = 0; i < count; i++) {
        whole.largest = MAX(whole.largest, runs[i].largest);
        tl_buffer_free(&runs[i].buffer);
    }
    (void)fallocate(self->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
    whole.end = self->size;
    *joined = whole;
    return result;
}

int tl_spill_begin_merge(tl_spill *self, size_t budget, tl_error *error)
{
    run *runs = (run *)self->run_array.data;
    size_t count = self->run_array.size / sizeof *runs;
    if (!(self->heap = calloc(count, sizeof *self->heap)))
        return tl_fail_memory(error);
    /* Only neighbours are joined, which keeps equal records in their order. */
    while (count_mergeable(runs, count, budget) < count) {
        size_t joined = 0;
        for (size_t first = 0, some; first < count; first += some) {
            some = count_mergeable(runs + first, count - first, budget);
            int result = join_runs(self, runs + first, some, budget, &runs[joined++], error);
            if (result < 0)
                return result;
        }
        count = joined;
    }
    return start_merge(self, runs, count, budget, error);
}

int tl_spill_take(tl_spill *self, tl_buffer *out, tl_error *error)
{
    if (self->live == 0)
        return 0;
    run *least = self->heap[0];
    size_t size = tl_record_size(head(least));
    tl_buffer_add(out, head(least), size);
    least->taken += size;
    int result = out->failed ? tl_fail_memory(error) : load_head(self, least, error);
    if (result < 0)
        return result;
    if (result == 0)
        self->heap[0] = self->heap[--self->live];
    sift_down(self, 0);
    return 1;
}

void tl_spill_close(tl_spill *self)
{
    if (!self)
        return;
    run *runs = (run *)self->run_array.data;
    for (size_t i = 0; i < self->run_array.size / sizeof *runs; i++)
        tl_buffer_free(&runs[i].buffer);
    tl_buffer_free(&self->run_array);
    tl_buffer_free(&self->chunk);
    free(self->heap);
    close(self->fd);
    free(self);
}
