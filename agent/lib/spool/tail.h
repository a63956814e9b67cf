/* tail.h - `runs/UUID/<key>.tail`: one opening of a path, with its counts and last rows.
 *
 * A tl_tail_header, the path's names, and two halves of equal size that hold frames of rows
 * (frame.h, plain.h). Rows are added to one half until it is full and has enough of them; only then
 * is the other emptied and used. So a kill at any moment leaves the earlier rows readable. */
#ifndef TL_SPOOL_TAIL_H
#define TL_SPOOL_TAIL_H

#include <stdatomic.h>

#include "agent/lib/spool/frame.h"
#include "agent/lib/spool/mapping.h"
#include "agent/lib/spool/plain.h"
#include "proto/tapline.pb-c.h"
#include "proto/wire/home.h"
#include "proto/wire/path_match.h"

#define TL_TAPS_PER_PATH 32

/* A number in mapped memory that has one writer, and shows when it has been damaged. Its low byte
 * is the XOR of the other seven. It is one word, so it is whole after a kill at any moment, which a
 * number with a checksum beside it would not be. All zeros is 0. */
typedef struct {
    _Atomic uint64_t word;
} tl_count;

static inline uint8_t tl_xor_of_bytes(uint64_t word)
{
    word ^= word >> 32;
    word ^= word >> 16;
    return (uint8_t)(word ^ word >> 8);
}

static inline uint64_t tl_count_get(const tl_count *self)
{
    return atomic_load_explicit(&self->word, memory_order_relaxed) >> 8;
}

static inline void tl_count_set(tl_count *self, uint64_t value)
{
    atomic_store_explicit(&self->word, value << 8 | tl_xor_of_bytes(value << 8),
                          memory_order_release);
}

static inline void tl_count_add(tl_count *self, uint64_t more)
{
    tl_count_set(self, tl_count_get(self) + more);
}

/* The fields are those of Count.Capture in tapline.proto. A `tap` of 0 is a free place. */
typedef struct {
    _Atomic uint64_t tap;
    tl_count seen;
    tl_count matched;
    tl_count dropped;
} tl_tap_counts;

typedef struct {
    _Atomic uint64_t magic;
    _Atomic uint64_t readers; /* readers that are looking at it now */
    uint64_t path;
    uint64_t stream;
    uint32_t names_size; /* package path, task GUID, id string, source: each ends in NUL */
    uint32_t secondary;
    uint32_t wanted_rows;
    _Atomic uint32_t closed;
    _Atomic int64_t described_clock; /* the stream has had all that this refers to since then */
    uint64_t reported;               /* the shipper's mark */
    tl_count rows;
    tl_count last_batch; /* these two are as in Count */
    tl_count bad_row;
    tl_count draft_rows; /* they count only if the writer dies: see probing.h */
    tl_tap_counts tap_counts[TL_TAPS_PER_PATH];
} tl_tail_header;

typedef struct {
    tl_mapping mapping;
    tl_tail_header *header;
    char *file; /* the writer's; NULL if the tail could only be kept in memory */
    tl_frames halves[2];
    int current;
    size_t current_rows;
} tl_tail;

/* `start` gives `path`, `stream` and `wanted_rows`. With no folder it is kept in memory, and so
 * it is if the file cannot be made, which `file_fault` reports. Fails only for want of memory.
 * `self` is empty, or a retired tail, whose file is used if it will do. */
int tl_tail_create(tl_tail *self, const char *folder, const tl_tail_header *start,
                   const tl_path_name *name, int *file_fault);

/* A hash of the path's names, which is the same for each of its openings. */
uint64_t tl_tail_name(const tl_tail *self);

/* Keeps the rows, or as many from their end as fit. `header` may move. */
void tl_tail_add(tl_tail *self, tl_plain_header header, tl_slice rows);

/* Overwrites every row. */
void tl_tail_wipe(tl_tail *self);

/* Hides a tail from readers and wipes it. False if one is looking: then it cannot be used again. */
bool tl_tail_retire(tl_tail *self);

/* For a reader that is going to remove the file: its writer will not use it again. */
void tl_tail_forbid_reuse(tl_tail *self);

void tl_tail_close(tl_tail *self);

/* Calls `visit` with each tail in a run's folder, and stops at a negative result. */
int tl_tail_each(const char *folder, int (*visit)(tl_tail *tail, const char *file, void *context),
                 void *context);

/* Gives `take` the last rows, oldest first, in the form of plain.h. Returns 0 or -ENOMEM. */
int tl_tail_read(const tl_tail *self, void (*take)(void *context, tl_span plain), void *context);

/* A Count of tapline.proto, with room for its parts. */
typedef struct {
    Tapline__Count count;
    Tapline__Count__Capture captures[TL_TAPS_PER_PATH], *pointers[TL_TAPS_PER_PATH];
    uint64_t draft_rows;
    bool damaged; /* then none of them can be trusted */
} tl_tail_counts;

void tl_tail_count(const tl_tail *self, tl_tail_counts *counts);

#endif
