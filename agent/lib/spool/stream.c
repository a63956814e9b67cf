#include "agent/lib/spool/stream.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "agent/lib/spool/spool.h"
#include "proto/base/clock.h"

enum {
    MEBIBYTE = 1 << 20,
    DEFAULT_BUDGET_MIB = 1024,
    SMALLEST_SEGMENT = 32 << 10,
    LARGEST_SEGMENT = 8 * MEBIBYTE,
    END_RESERVE = 128,
    DISK_FLOOR = 256 * MEBIBYTE, /* left to the job; on a small disk, a twentieth of it */
};

#define PATIENCE       (2 * TL_SECOND)
#define RETRY_INTERVAL (100 * TL_MILLISECOND)

static int64_t budget_setting(void)
{
    const char *setting = secure_getenv("TAPLINE_SPOOL_MIB");
    long mebibytes = setting ? strtol(setting, NULL, 10) : 0;
    return (int64_t)MEBIBYTE *
           (mebibytes > 0 && mebibytes < INT_MAX ? mebibytes : DEFAULT_BUDGET_MIB);
}

static int64_t share_of_budget(const tl_stream *self, tl_priority priority)
{
    return priority == TL_PRIORITY_BULK    ? self->budget / 8 * 7
           : priority == TL_PRIORITY_EVENT ? self->budget / 32 * 31
                                           : self->budget;
}

/* Whether it would be, with `size` more bytes taken and `freed` given back. */
static bool disk_is_low(const tl_stream *self, size_t size, int64_t freed)
{
    struct statvfs disk;
    if (statvfs(self->home->path, &disk) < 0 || disk.f_blocks == 0)
        return false;
    uint64_t floor = MIN((uint64_t)DISK_FLOOR, disk.f_blocks * disk.f_frsize / 20);
    return disk.f_bavail * disk.f_frsize + (uint64_t)MAX(freed, 0) < floor + size;
}

/* Segments double, but take a shrinking share of what is left so that many jobs can each have one.
 */
static size_t next_size(const tl_stream *self, int64_t held, size_t payload)
{
    int64_t size = MIN((int64_t)self->segment.mapping.size * 2, (self->budget - held) / 64);
    size = MAX(MIN(size, LARGEST_SEGMENT), SMALLEST_SEGMENT);
    size_t needed =
        sizeof(tl_segment_header) + tl_frame_span(payload + TL_FRAME_HEADER + END_RESERVE);
    return roundup(MAX((size_t)size, needed), 4096);
}

static int add_segment(tl_stream *self, tl_priority priority, size_t payload)
{
    tl_ledger *ledger = self->ledger.data;
    int64_t held = atomic_load(&ledger->bytes);
    size_t size = next_size(self, held, payload);
    if (payload > TL_PAYLOAD_MAX || (int64_t)size > share_of_budget(self, priority))
        return -EMSGSIZE;

    tl_priority admits = TL_PRIORITY_BULK;
    while (admits <= priority && held + (int64_t)size > share_of_budget(self, admits))
        admits++;
    if (admits > priority)
        return -ENOBUFS;
    if (admits == TL_PRIORITY_BULK && disk_is_low(self, size, 0) && ++admits > priority)
        return -ENOSPC;

    tl_segment next;
    int result = tl_segment_create(&next, self->home, &self->name, self->next_index,
                                   self->next_sequence, size);
    if (result < 0)
        return result;
    atomic_fetch_add(&ledger->bytes, (int64_t)size);
    next.frames.size -= END_RESERVE;
    tl_segment_close(&self->segment);
    self->segment = next;
    self->admits = admits;
    self->next_index++;
    return 0;
}

static int wait_for_segment(tl_stream *self, tl_priority priority, size_t payload)
{
    tl_ledger *ledger = self->ledger.data;
    uint64_t advances = atomic_load(&ledger->advances);
    bool hopeless = self->gave_up && advances == self->gave_up_at_advance;
    int64_t deadline = tl_clock() + (hopeless ? 0 : PATIENCE), wake_clock = 0;
    for (;;) {
        int result = add_segment(self, priority, payload);
        int64_t now = tl_clock();
        if (now >= wake_clock && tl_home_wake(self->home) < 0)
            deadline = now;
        wake_clock = now >= wake_clock ? now + 5 * RETRY_INTERVAL : wake_clock;
        if (result != -ENOBUFS && result != -ENOSPC)
            return result;
        /* The shipper's advances do not help if even an empty spool would leave the disk full. */
        if (result == -ENOSPC && disk_is_low(self, 0, atomic_load(&ledger->bytes))) {
            deadline = self->gave_up ? now : deadline;
        } else if (atomic_load(&ledger->advances) != advances) {
            advances = atomic_load(&ledger->advances);
            deadline = now + PATIENCE;
        }
        if (now >= deadline) {
            self->gave_up = true;
            self->gave_up_at_advance = advances;
            return result;
        }
        tl_sleep(2 * TL_MILLISECOND);
    }
}

char *tl_stream_make_room(tl_stream *self, tl_priority priority, size_t size)
{
    if (!self->segment.header)
        return NULL;
    if (priority == TL_PRIORITY_END) {
        self->segment.frames.size = self->segment.mapping.size - sizeof(tl_segment_header);
        return tl_frames_reserve(&self->segment.frames, size);
    }
    /* While records are being dropped, each must cost less than one that is kept. */
    if (tl_clock() < self->retry_clock[priority])
        return NULL;
    int result = wait_for_segment(self, priority, size);
    if (result == 0)
        return tl_frames_reserve(&self->segment.frames, size);
    self->refusal = result;
    if (result != -EMSGSIZE)
        self->retry_clock[priority] = tl_clock() + RETRY_INTERVAL;
    return NULL;
}

int tl_stream_open(tl_stream *self, const tl_home *home, const tl_uuid *run, int loss_cause)
{
    *self = (tl_stream){
        .home = home,
        .name = {tl_key_new(), tl_clock(), tl_wall_time(), tl_process_self(), *run},
        .budget = budget_setting(),
        .next_sequence = 1,
    };
    int result = tl_ledger_open(&self->ledger, home);
    if (result == 0) {
        self->gave_up = loss_cause == -ENOSPC || loss_cause == -ENOBUFS;
        self->gave_up_at_advance = atomic_load(&((tl_ledger *)self->ledger.data)->advances);
        result = wait_for_segment(self, TL_PRIORITY_STRUCTURE, 0);
    }
    if (result < 0) {
        tl_stream_abandon(self);
        self->refusal = result;
    }
    return result;
}

bool tl_stream_is_deleted(const tl_stream *self)
{
    return self->segment.header &&
           access(tl_segment_file(self->home, &self->name, self->next_index - 1).text, F_OK) < 0 &&
           errno == ENOENT;
}

void tl_stream_close(tl_stream *self)
{
    if (self->segment.header)
        tl_segment_seal(&self->segment, self->next_sequence);
    tl_stream_abandon(self);
}

void tl_stream_abandon(tl_stream *self)
{
    tl_segment_close(&self->segment);
    tl_mapping_close(&self->ledger);
    *self = (tl_stream){0};
}
