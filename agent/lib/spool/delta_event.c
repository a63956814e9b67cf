#include "agent/lib/spool/delta_event.h"

#include "agent/lib/spool/packing.h"

enum { FIXED_FIELD = 1 + sizeof(uint64_t), TIMES_SIZE = 2 * FIXED_FIELD };

static int64_t later(const char *field, uint64_t delay)
{
    uint64_t time;
    memcpy(&time, field + 1, sizeof time);
    return (int64_t)(time + delay);
}

static bool find_base(tl_frames frames, tl_span delta, size_t distance, tl_span *base)
{
    size_t place = (size_t)(delta.data - frames.data), back = (distance + 1) * TL_FRAME_HEADER;
    frames.used = place - back;
    tl_frame_kind kind;
    return back <= place && tl_frames_peek(&frames, &kind, base) && kind == TL_FRAME_BASE &&
           base->size > TIMES_SIZE;
}

int tl_delta_event_expand(const tl_frames *frames, tl_span delta, tl_buffer *out)
{
    tl_delta_event head;
    tl_span base;
    if (delta.size < sizeof head)
        return -EBADMSG;
    memcpy(&head, delta.data, sizeof head);
    if (!find_base(*frames, delta, head.distance, &base))
        return -EBADMSG;
    bool has_task = base.data[TIMES_SIZE] >> 3 == TL_FIELD_RECORD_TASK;
    size_t size_at = TIMES_SIZE + (has_task ? FIXED_FIELD : 0) + 1;
    size_t shared = (uint8_t)base.data[base.size - 1];
    if (shared >= base.size || shared < size_at + TL_WIRE_PADDED_SIZE)
        return -EBADMSG;

    tl_buffer_clear(out);
    char *start = tl_buffer_room(out, shared + delta.size + TL_EVENT_OVERHEAD);
    if (!start)
        return -ENOMEM;
    char *end = mempcpy(start, base.data, shared);
    tl_put_times(start, later(base.data, head.delay), later(base.data + FIXED_FIELD, head.delay));
    end = tl_put_event_end(end, start + size_at, head.code, tl_span_after(delta, sizeof head));
    out->size = (size_t)(end - start);
    return 0;
}
