/* delta_event.h - a short form for an event that differs from a recent one, its base, only in its
 * time, its code and its description. Fresh pages are most of what a burst of messages costs a job,
 * and deltas need a third fewer. The shipper makes each delta whole again.
 *
 * A base's frame is a packed Record, and then a byte that says how much of it is shared: its clock,
 * its time, any task, and its Event, which has a padded size, up to the code and the description.
 * A delta's frame, in the same segment, is a tl_delta_event and then its description. */
#ifndef TL_SPOOL_DELTA_EVENT_H
#define TL_SPOOL_DELTA_EVENT_H

#include "agent/lib/spool/frame.h"

/* A delta comes within 65 µs of its base, which is all that `delay` can hold. That keeps the deltas
 * of one base few, since damage to a base loses them too. Each one that is lost is counted. */
typedef struct {
    uint16_t delay;    /* nanoseconds since the base */
    uint16_t distance; /* from the base's payload to this one, in steps of TL_FRAME_HEADER */
    int32_t code;
} tl_delta_event;

static inline tl_span tl_base_event_record(tl_span base)
{
    return tl_span_first(base, base.size - 1);
}

/* Puts in `out` the Record that one of these frames stands for. Returns 0, -ENOMEM, or -EBADMSG if
 * its base is damaged. */
int tl_delta_event_expand(const tl_frames *frames, tl_span delta, tl_buffer *out);

#endif
