/* stream.h - the records that one process writes about one run, as a chain of segments.
 *
 * Segments start at 32 KiB and double to 8 MiB, within the one budget of the home's spool. Rows and
 * lines of output may use 7/8 of that budget and messages 31/32, and a run's end always fits. Rows
 * and output also stop when the disk has under 256 MiB free, or a twentieth of a small one. Last
 * rows are in tails (tail.h), which are outside the budget.
 *
 * The caller serialises calls. */
#ifndef TL_SPOOL_STREAM_H
#define TL_SPOOL_STREAM_H

#include "agent/lib/spool/segment.h"

/* As the spool or the disk fills, these are turned away in order. */
typedef enum {
    TL_PRIORITY_BULK,      /* rows and lines of output */
    TL_PRIORITY_EVENT,     /* messages and values */
    TL_PRIORITY_STRUCTURE, /* tasks, paths, schemas and taps */
    TL_PRIORITY_END,       /* the run's end, for which every segment holds back room */
} tl_priority;

typedef struct {
    const tl_home *home;
    tl_stream_name name;
    tl_mapping ledger;
    int64_t budget;

    tl_segment segment;
    tl_priority admits; /* the lowest priority for which there was room when it was made */
    uint32_t next_index;
    uint64_t next_sequence;

    /* Having given up waiting, it does not wait again until the shipper has advanced. */
    bool gave_up;
    uint64_t gave_up_at_advance;
    int64_t retry_clock[TL_PRIORITY_END + 1];
    int refusal; /* why there was last no room: -ENOBUFS, -ENOSPC, -EMSGSIZE or the system's */
} tl_stream;

/* `home` must outlive the stream. `loss_cause` is that of the run's control block: the wait for
 * room is once for a run, so it is spent if another process has already given up. */
int tl_stream_open(tl_stream *self, const tl_home *home, const tl_uuid *run, int loss_cause);

/* Where to write a payload of at most `size` bytes, or NULL if the present segment will not do. */
static inline char *tl_stream_room(const tl_stream *self, tl_priority priority, size_t size)
{
    return priority >= self->admits ? tl_frames_reserve(&self->segment.frames, size) : NULL;
}

/* For when it will not. If the spool is full this waits while the shipper advances, and returns
 * NULL after 2 s with no advance; `refusal` then says why. */
char *tl_stream_make_room(tl_stream *self, tl_priority priority, size_t size);

static inline void tl_stream_commit(tl_stream *self, tl_frame_kind kind, size_t size)
{
    tl_frames_commit(&self->segment.frames, kind, size);
    self->next_sequence++;
}

/* Whether its segment has been deleted under it, so that what it writes reaches nobody. */
bool tl_stream_is_deleted(const tl_stream *self);

/* Both leave it all zeros. A forked child abandons the stream, which its parent goes on writing. */
void tl_stream_close(tl_stream *self);
void tl_stream_abandon(tl_stream *self);

#endif
