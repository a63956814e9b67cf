#include "agent/runtime/components/sort/sorter.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "agent/runtime/components/common/handoff.h"
#include "agent/runtime/components/sort/spill.h"

enum {
    BATCH_ROWS = 4096,
    BATCH_SIZE = 256 << 10, /* of records, which stay in the cache while they are unpacked */
    SLICE_SIZE_MAX = 1 << 30,
    ROOM_PER_ROW = 2 * sizeof(tl_sort_entry),
    HUGE_PAGE = 2 << 20,
    LOOK_AHEAD = 16,
};

struct tl_sorter {
    tl_sort_order order;
    size_t budget;

    /* Records from the start, and after them their entries once it is time to sort. */
    uint8_t *memory;
    size_t capacity, used, count;
    const tl_sort_entry *sorted;
    size_t gathered;

    tl_spill *spill;
    tl_buffer merged;

    /* A second thread makes batches ahead of the caller. The failure is its own until it ends. */
    tl_handoff handoff;
    tl_builder batches[TL_HANDOFF_SLOTS];
    bool giving;
    int result;
    tl_error error;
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
    int result = self->spill ? 0 : tl_spill_open(&self->spill, error);
    if (result < 0)
        return result;
    sort_memory(self);
    result = tl_spill_add_run(self->spill, self->sorted, self->count, error);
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
           (result = tl_spill_take(self->spill, &self->merged, &self->error)) > 0)
        count++;
    if (result < 0)
        return result;
    if (!tl_buffer_room(&self->merged, TL_RECORD_SLACK))
        return tl_fail_memory(&self->error);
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
        int count = self->spill ? list_merged(self, records) : list_sorted(self, records);
        if (count > 0 && tl_builder_reset(&self->batches[slot], &self->order.columns) < 0)
            count = tl_fail_memory(&self->error);
        if (count <= 0) {
            self->result = count;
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
    if (!self->spill) {
        sort_memory(self);
    } else if ((result = spill_memory(self, error)) == 0) {
        release_memory(self);
        result = tl_spill_begin_merge(self->spill, self->budget, error);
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
    return self->result < 0 ? tl_fail(error, self->result, "%s", self->error.text) : 0;
}

void tl_sorter_free(tl_sorter *self)
{
    if (!self)
        return;
    tl_handoff_join(&self->handoff);
    for (size_t i = 0; i < TL_HANDOFF_SLOTS; i++)
        tl_builder_free(&self->batches[i]);
    tl_buffer_free(&self->merged);
    tl_spill_close(self->spill);
    release_memory(self);
    free(self);
}
