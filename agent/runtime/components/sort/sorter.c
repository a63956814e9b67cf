#include "agent/runtime/components/sort/sorter.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "agent/runtime/components/common/handoff.h"
#include "agent/runtime/components/sort/radix.h"
#include "proto/base/file.h"
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

/* ---- The spill keeps sorted runs of records in a file with no name, and merges them. ---- */

enum { READ_SIZE_MIN = 4096, TRANSFER_SIZE = 256 << 10, LOOK_AHEAD = 16 };

typedef struct {
    off_t next, end; /* what is left of it in the file */
    size_t largest;  /* of its records */
    tl_buffer buffer;
    size_t taken; /* from the buffer */
} run;

/* The file is in TMPDIR, else in /var/tmp, since /tmp is often memory. */
typedef struct {
    int fd;
    off_t size;
    tl_buffer run_array;
    tl_buffer chunk; /* on its way to the end of the file */
    run **heap;      /* the runs that have a record left, the least first */
    size_t live;
    size_t read_size;
} spill_file;

static int fail(tl_error *error)
{
    int result = tl_fail_errno(error, "the sort cannot keep its rows in %s", tl_scratch_folder());
    tl_error_append(error, "; set TMPDIR to a folder with room, or raise the sort's 'memory_mib'");
    return result;
}

/* Writes the chunk if it is full, or the last of a run. */
static int write_chunk(spill_file *self, bool last, tl_error *error)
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

static int spill_add_run(spill_file *self, const tl_sort_entry *entries, size_t count,
                         tl_error *error)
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
static int load_head(spill_file *self, run *from, tl_error *error)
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

static void sift_down(spill_file *self, size_t at)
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

static int start_merge(spill_file *self, run *runs, size_t count, size_t budget, tl_error *error)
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

/* Adds the least record to `out`; of equal ones, the earliest run's. Returns 1, 0 at the end, or a
 * failure. */
static int spill_take(spill_file *self, tl_buffer *out, tl_error *error)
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
static int join_runs(spill_file *self, run *runs, size_t count, size_t budget, run *joined,
                     tl_error *error)
{
    run whole = {.next = self->size};
    off_t start = runs[0].next, end = runs[count - 1].end;
    int result = start_merge(self, runs, count, budget, error);
    while (result == 0 && (result = spill_take(self, &self->chunk, error)) > 0)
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

/* Comes after the last run. The runs share `budget` bytes of buffers; if they are too many for
 * that, they are first merged into fewer. */
static int spill_begin_merge(spill_file *self, size_t budget, tl_error *error)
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

static void spill_close(spill_file *self)
{
    run *runs = (run *)self->run_array.data;
    for (size_t i = 0; i < self->run_array.size / sizeof *runs; i++)
        tl_buffer_free(&runs[i].buffer);
    tl_buffer_free(&self->run_array);
    tl_buffer_free(&self->chunk);
    free(self->heap);
    close(self->fd);
}

/* ---- The sorter ---- */

enum {
    BATCH_ROWS = 4096,
    BATCH_SIZE = 256 << 10, /* of records, which stay in the cache while they are unpacked */
    SLICE_SIZE_MAX = 1 << 30,
    ROOM_PER_ROW = 2 * sizeof(tl_sort_entry),
    HUGE_PAGE = 2 << 20,
};

struct tl_sorter {
    tl_sort_order order;
    size_t budget;

    /* Records from the start, and after them their entries once it is time to sort. */
    uint8_t *memory;
    size_t capacity, used, count;
    const tl_sort_entry *sorted;
    size_t gathered;

    bool spilled;
    spill_file spill;
    tl_buffer merged;

    /* A second thread makes batches ahead of the caller.  */
    tl_handoff handoff;
    tl_builder batches[TL_HANDOFF_SLOTS];
    bool giving;
};

int tl_sorter_new(const tl_sort_order *order, size_t budget, tl_sorter **sorter, tl_error *error)
{
    if (!(*sorter = calloc(1, sizeof **sorter)))
        return tl_fail_memory(error);
    (*sorter)->order = *order;
    (*sorter)->budget = budget;
    return 0;
}

static void release_memory(tl_sorter *self)
{
    if (self->memory)
        munmap(self->memory, self->capacity);
    self->memory = NULL;
    self->capacity = 0;
}

/* Reserves addresses for the budget, or for what part of it a limit on the process allows. */
static int reserve_memory(tl_sorter *self, size_t needed, tl_error *error)
{
    release_memory(self);
    for (size_t size = self->budget > needed ? self->budget : needed; size >= needed; size /= 2) {
        uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            continue;
        /* Huge pages save most faults and TLB misses, but a few rows should not pay for one. */
        if (size > HUGE_PAGE)
            (void)madvise(memory + HUGE_PAGE, size - HUGE_PAGE, MADV_HUGEPAGE);
        self->memory = memory;
        self->capacity = size;
        return 0;
    }
    return tl_fail_memory(error);
}

static void sort_memory(tl_sorter *self)
{
    if (self->count == 0)
        return;
    size_t start = (self->used + sizeof(tl_sort_entry)) / sizeof(tl_sort_entry) + 1;
    tl_sort_entry *entries = (tl_sort_entry *)self->memory + start;
    tl_radix_sort(self->memory, self->count, entries);
    self->sorted = entries;
}

static int spill_memory(tl_sorter *self, tl_error *error)
{
    if (!self->spilled && (self->spill.fd = tl_scratch_open()) < 0)
        return fail(error);
    self->spilled = true;
    sort_memory(self);
    int result = spill_add_run(&self->spill, self->sorted, self->count, error);
    self->used = self->count = 0;
    return result;
}

static int add_slice(tl_sorter *self, const tl_batch *batch, size_t first, size_t count,
                     tl_error *error)
{
    size_t needed = tl_records_bound(&self->order, batch, first, count) + count * ROOM_PER_ROW;
    if (count > 1 && (needed > self->budget / 8 || needed > SLICE_SIZE_MAX)) {
        int result = add_slice(self, batch, first, count / 2, error);
        return result < 0 ? result
                          : add_slice(self, batch, first + count / 2, count - count / 2, error);
    }
    if (needed > SLICE_SIZE_MAX)
        return tl_fail(error, -E2BIG, "a row with its keys is over 1 GiB, too large to sort");

    int result = 0;
    if (self->count && (self->used + self->count * ROOM_PER_ROW + needed > self->capacity ||
                        self->count + count > UINT32_MAX))
        result = spill_memory(self, error);
    if (result == 0 && needed > self->capacity)
        result = reserve_memory(self, needed, error);
    if (result < 0)
        return result;
    uint8_t *end = tl_records_pack(&self->order, batch, first, count, self->memory + self->used);
    self->used = (size_t)(end - self->memory);
    self->count += count;
    return 0;
}

int tl_sorter_add(tl_sorter *self, const tl_batch *batch, tl_error *error)
{
    return batch->rows ? add_slice(self, batch, 0, batch->rows, error) : 0;
}

/* Both list the records of the next batch, and return how many there are. */
static int list_sorted(tl_sorter *self, const uint8_t **records)
{
    const tl_sort_entry *entries = self->sorted;
    size_t next = self->gathered;
    int count = 0;
    for (size_t size = 0; count < BATCH_ROWS && size < BATCH_SIZE && next < self->count; next++) {
        if (next + LOOK_AHEAD < self->count)
            tl_record_prefetch(entries[next + LOOK_AHEAD].record);
        size += tl_record_size(records[count++] = entries[next].record);
    }
    self->gathered = next;
    return count;
}

static int list_merged(tl_sorter *self, const uint8_t **records)
{
    tl_buffer_clear(&self->merged);
    int count = 0, result = 0;
    while (count < BATCH_ROWS && self->merged.size < BATCH_SIZE &&
           (result = spill_take(&self->spill, &self->merged, &self->handoff.error)) > 0)
        count++;
    if (result < 0)
        return result;
    if (!tl_buffer_room(&self->merged, TL_RECORD_SLACK))
        return tl_fail_memory(&self->handoff.error);
    const uint8_t *record = (const uint8_t *)self->merged.data;
    for (int i = 0; i < count; i++, record += tl_record_size(record))
        records[i] = record;
    return count;
}

static void *make_batches(void *sorter)
{
    tl_sorter *self = sorter;
    const uint8_t *records[BATCH_ROWS];
    size_t slot;
    while (tl_handoff_await_empty(&self->handoff, &slot)) {
        int count = self->spilled ? list_merged(self, records) : list_sorted(self, records);
        if (count > 0 && tl_builder_reset(&self->batches[slot], &self->order.columns) < 0)
            count = tl_fail_memory(&self->handoff.error);
        if (count <= 0) {
            self->handoff.result = count;
            break;
        }
        tl_records_unpack(records, (size_t)count, &self->batches[slot]);
        tl_handoff_filled(&self->handoff);
    }
    tl_handoff_close(&self->handoff);
    release_memory(self);
    return NULL;
}

static int begin_giving(tl_sorter *self, tl_error *error)
{
    int result = 0;
    if (!self->spilled) {
        sort_memory(self);
    } else if ((result = spill_memory(self, error)) == 0) {
        release_memory(self);
        result = spill_begin_merge(&self->spill, self->budget, error);
    }
    return result < 0 ? result : tl_handoff_start(&self->handoff, make_batches, self, error);
}

int tl_sorter_next(tl_sorter *self, tl_batch *batch, tl_error *error)
{
    if (self->giving) {
        tl_handoff_emptied(&self->handoff);
    } else {
        int result = begin_giving(self, error);
        if (result < 0)
            return result;
        self->giving = true;
    }
    size_t slot;
    if (tl_handoff_await_full(&self->handoff, &slot))
        return tl_builder_view(&self->batches[slot], batch) < 0 ? tl_fail_memory(error) : 0;
    *batch = (tl_batch){0};
    return tl_handoff_join(&self->handoff, error);
}

void tl_sorter_free(tl_sorter *self)
{
    if (!self)
        return;
    (void)tl_handoff_join(&self->handoff, NULL);
    for (size_t i = 0; i < TL_HANDOFF_SLOTS; i++)
        tl_builder_free(&self->batches[i]);
    tl_buffer_free(&self->merged);
    if (self->spilled)
        spill_close(&self->spill);
    release_memory(self);
    free(self);
}
