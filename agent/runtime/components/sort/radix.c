#include "agent/runtime/components/sort/radix.h"

#include <stdatomic.h>

#include "proto/base/thread.h"

enum {
    PREFIX_SIZE = sizeof(uint64_t),
    INSERTION_MAX = 24, /* entries for which counting costs more than it saves */
    DIGIT_BITS_MAX = 12,
    PARALLEL_MIN = 1 << 15,
    LOOK_AHEAD = 16,
};

/* Entries whose keys agree up to `depth`, and whose prefixes start there. */
typedef struct {
    tl_sort_entry *entries, *spare;
    size_t count;
    size_t depth;
} range;

typedef struct {
    range whole;
    size_t count;
    uint32_t ends[1 << DIGIT_BITS_MAX];
    atomic_size_t claimed;
} buckets;

/* The key goes on at least to `depth`. Past its end come zeros. */
static uint64_t prefix_at(const uint8_t *record, size_t depth)
{
    uint64_t bytes;
    memcpy(&bytes, record + TL_RECORD_HEADER + depth, sizeof bytes);
    size_t left = tl_record_key_size(record) - depth;
    return __builtin_bswap64(bytes) &
           (left < PREFIX_SIZE ? ~(UINT64_MAX >> (8 * left)) : UINT64_MAX);
}

static uint64_t varying_bits(const range *self)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < self->count; i++)
        varying |= self->entries[i].prefix ^ self->entries[0].prefix;
    return varying;
}

static void prefetch_key(const range *self, size_t index)
{
    if (index < self->count)
        __builtin_prefetch(self->entries[index].record + TL_RECORD_HEADER + self->depth);
}

/* How far all the keys agree, to the last whole prefix. A long common start costs one pass. */
static size_t agreed_depth(const range *self)
{
    const uint8_t *first = self->entries[0].record;
    size_t agreed = tl_record_key_size(first);
    for (size_t i = 1; i < self->count && agreed > self->depth; i++) {
        prefetch_key(self, i + LOOK_AHEAD);
        const uint8_t *other = self->entries[i].record;
        size_t at = self->depth;
        while (at < agreed && prefix_at(first, at) == prefix_at(other, at))
            at += PREFIX_SIZE;
        if (at < agreed)
            agreed = at;
    }
    return agreed;
}

/* For equal prefixes: moves on to bytes that differ. False if the keys are all the same. */
static bool go_deeper(range *self)
{
    size_t key_size = tl_record_key_size(self->entries[0].record);
    self->depth += PREFIX_SIZE;
    if (self->depth >= key_size || (self->depth = agreed_depth(self)) == key_size)
        return false;
    for (size_t i = 0; i < self->count; i++) {
        prefetch_key(self, i + LOOK_AHEAD);
        self->entries[i].prefix = prefix_at(self->entries[i].record, self->depth);
    }
    return true;
}

static void sort_range(range self);

/* Orders the prefixes, then each stretch of equal ones. */
static void sort_few(const range *self)
{
    tl_sort_entry *entries = self->entries;
    for (size_t i = 1; i < self->count; i++) {
        tl_sort_entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].prefix > entry.prefix; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
    for (size_t start = 0, end = 1; end <= self->count; end++) {
        if (end < self->count && entries[end].prefix == entries[start].prefix)
            continue;
        if (end - start > 1)
            sort_range((range){entries + start, self->spare + start, end - start, self->depth});
        start = end;
    }
}

/* Splits a range by the highest bits that vary. False if that leaves nothing to be done. */
static bool split(range self, buckets *out)
{
    uint64_t varying = varying_bits(&self);
    if (self.count < 2 || (!varying && !go_deeper(&self)))
        return false;
    if (self.count <= INSERTION_MAX) {
        sort_few(&self);
        return false;
    }
    if (!varying)
        varying = varying_bits(&self);
    int bits = self.count < 256 ? 6 : self.count < 4096 ? 8 : DIGIT_BITS_MAX;
    int skipped = __builtin_clzll(varying);
    uint32_t *ends = out->ends;
    out->whole = self;
    out->count = (size_t)1 << bits;
    memset(ends, 0, out->count * sizeof *ends);
    for (size_t i = 0; i < self.count; i++)
        ends[self.entries[i].prefix << skipped >> (64 - bits)]++;
    for (uint32_t digit = 0, start = 0; digit < out->count; digit++) {
        uint32_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < self.count; i++)
        self.spare[ends[self.entries[i].prefix << skipped >> (64 - bits)]++] = self.entries[i];
    memcpy(self.entries, self.spare, self.count * sizeof *self.entries);
    return true;
}

static range bucket(const buckets *self, size_t digit)
{
    size_t start = digit ? self->ends[digit - 1] : 0;
    return (range){self->whole.entries + start, self->whole.spare + start,
                   self->ends[digit] - start, self->whole.depth};
}

/* A bucket with over half of the entries is taken by the loop, which keeps the stack shallow. */
static void sort_range(range self)
{
    buckets parts;
    while (split(self, &parts)) {
        self.count = 0;
        for (size_t digit = 0; digit < parts.count; digit++) {
            range part = bucket(&parts, digit);
            if (part.count > parts.whole.count / 2)
                self = part;
            else if (part.count > 1)
                sort_range(part);
        }
    }
}

static void *sort_unclaimed(void *shared)
{
    buckets *parts = shared;
    for (size_t digit; (digit = atomic_fetch_add(&parts->claimed, 1)) < parts->count;)
        sort_range(bucket(parts, digit));
    return NULL;
}

void tl_radix_sort(const uint8_t *records, size_t count, tl_sort_entry *entries)
{
    for (size_t i = 0; i < count; i++, records += tl_record_size(records)) {
        __builtin_prefetch(records + 2048);
        __builtin_prefetch(records + 2048 + 64);
        entries[i] = (tl_sort_entry){prefix_at(records, 0), records};
    }
    range all = {entries, entries + count, count};
    if (count < PARALLEL_MIN) {
        sort_range(all);
        return;
    }
    buckets parts = {0};
    if (!split(all, &parts))
        return;
    pthread_t second;
    bool started = tl_thread_start(&second, sort_unclaimed, &parts) == 0;
    sort_unclaimed(&parts);
    if (started)
        pthread_join(second, NULL);
}
