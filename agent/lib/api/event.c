/* event.c - publishing a message. This is the library's hottest path, so it writes the protobuf
 * encoding of a Record straight into the spool or, in a burst, only what differs from a recent one.
 */
#include <stdio.h>

#include "agent/lib/api/task.h"
#include "agent/lib/spool/delta_event.h"
#include "agent/lib/spool/packing.h"

enum { LARGEST_BASE = 1024 }; /* the shipper checks it again for each delta */

static tl_priority priority_of(const tapline_event *event)
{
    bool is_output = event->type == TAPLINE_STDOUT || event->type == TAPLINE_STDERR;
    return is_output ? TL_PRIORITY_BULK : TL_PRIORITY_EVENT;
}

/* A source is nearly always at the same address, which is quicker to hash than its text. */
static tl_base_event *base_for(tl_recorder *recorder, uint64_t task, const tapline_event *event)
{
    uint64_t hash = (task + (uintptr_t)event->subcomponent + ((uint64_t)event->type << 48)) *
                    UINT64_C(0x9e3779b97f4a7c15);
    return &recorder->base_events[hash >> (64 - TL_BASE_EVENT_BITS)];
}

static void write_whole(tl_recorder *recorder, uint64_t task, const tapline_event *event,
                        tl_span description)
{
    tl_span subcomponent =
        tl_recorder_clean(recorder, tl_span_of(event->subcomponent), &recorder->scratch[1]);
    tl_span help_file =
        tl_recorder_clean(recorder, tl_span_of(event->help_file), &recorder->scratch[2]);
    char *start = tl_recorder_reserve(recorder, priority_of(event),
                                      TL_EVENT_OVERHEAD + description.size + subcomponent.size +
                                          help_file.size);
    if (!start) {
        tl_recorder_note_loss(recorder, recorder->stream.refusal, 1);
        return;
    }
    char *size = tl_recorder_put_head(recorder, start, task, TL_FIELD_RECORD_EVENT);
    char *out = tl_put_unsigned(size + TL_WIRE_PADDED_SIZE, TL_FIELD_EVENT_TYPE, event->type);
    out = tl_put_text(out, TL_FIELD_EVENT_SUBCOMPONENT, subcomponent);
    const char *recorded_subcomponent = out - subcomponent.size;
    out = tl_put_text(out, TL_FIELD_EVENT_HELP_FILE, help_file);
    out = tl_put_signed(out, TL_FIELD_EVENT_HELP_CONTEXT, event->help_context);
    out = tl_put_signed(out, TL_FIELD_EVENT_PERCENT, event->percent);
    out = tl_put_unsigned(out, TL_FIELD_EVENT_COUNT, event->count);
    size_t shared = (size_t)(out - start);
    size_t used = (size_t)(tl_put_event_end(out, size, event->code, description) - start);
    if (shared > UINT8_MAX || used > LARGEST_BASE || help_file.size) {
        tl_stream_commit(&recorder->stream, TL_FRAME_RECORD, used);
        return;
    }
    start[used] = (char)shared;
    tl_stream_commit(&recorder->stream, TL_FRAME_BASE, used + 1);
    *base_for(recorder, task, event) = (tl_base_event){recorder->ticker.latest,
                                                       recorder->stream.next_index,
                                                       start,
                                                       task,
                                                       *event,
                                                       recorded_subcomponent,
                                                       subcomponent.size,
                                                       recorder->secrets.first};
}

static bool is_like(const tl_base_event *base, uint64_t task, const tapline_event *event)
{
    const char *subcomponent = event->subcomponent ?: "";
    return base->task == task && base->event.type == event->type &&
           base->event.help_context == event->help_context &&
           base->event.percent == event->percent && base->event.count == event->count &&
           !event->help_file && strlen(subcomponent) == base->subcomponent_size &&
           memcmp(subcomponent, base->subcomponent, base->subcomponent_size) == 0;
}

static bool write_delta_event(tl_recorder *recorder, uint64_t task, const tapline_event *event,
                              tl_span description)
{
    const tl_base_event *base = base_for(recorder, task, event);
    size_t size = sizeof(tl_delta_event) + description.size;
    char *room = tl_stream_room(&recorder->stream, priority_of(event), size);
    if (!room || base->next_index != recorder->stream.next_index ||
        base->secrets != recorder->secrets.first || !is_like(base, task, event))
        return false;
    int64_t delay = tl_recorder_clock(recorder) - base->clock;
    ptrdiff_t distance = (room - base->payload) / TL_FRAME_HEADER;
    if (delay > UINT16_MAX || distance > UINT16_MAX)
        return false;
    tl_delta_event delta = {(uint16_t)delay, (uint16_t)distance, event->code};
    memcpy(mempcpy(room, &delta, sizeof delta), description.data, description.size);
    tl_stream_commit(&recorder->stream, TL_FRAME_DELTA, size);
    return true;
}

static void write_event(tl_recorder *recorder, uint64_t task, const tapline_event *event)
{
    tl_span description = event->description && event->description_size
                              ? (tl_span){event->description, event->description_size}
                              : tl_span_of(event->description);
    /* The known secrets go first, since a rule may see only a part of one. They go again if a rule
     * finds a new one, which the same message may repeat. */
    tl_buffer *shown = &recorder->scratch[1];
    description = tl_recorder_clean(recorder, description, &recorder->scratch[0]);
    if (tl_secrets_find_in_message(&recorder->secrets, description, event->type == TAPLINE_STDERR,
                                   shown))
        description = shown->failed ? tl_span_of("[out of memory]")
                                    : tl_recorder_rewrite(recorder, tl_buffer_span(shown),
                                                          &recorder->scratch[0]);
    if (!write_delta_event(recorder, task, event, description))
        write_whole(recorder, task, event, description);
}

bool tapline_fire(tapline_task *task, const tapline_event *event)
{
    TL_KEEP_ERRNO;
    if (!task || !event)
        return false;
    /* Putting off a cancel is a fifth of a message's cost, and only making room needs it. */
    pthread_mutex_lock(&task->recorder->lock);
    bool listening = tl_recorder_listens(task->recorder, event->type);
    if (listening)
        write_event(task->recorder, task->key, event);
    pthread_mutex_unlock(&task->recorder->lock);
    return listening;
}

static bool fire_formatted(tapline_task *task, tapline_event_type type, const char *format,
                           va_list arguments)
{
    TL_KEEP_ERRNO;
    if (!task || !format)
        return false;
    char small[512];
    tl_buffer large = {0};
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(small, sizeof small, format, arguments);
    tapline_event event = {type, size < 0 ? format : small, size < 0 ? 0 : (size_t)size};
    if (size >= (int)sizeof small) {
        tl_buffer_vprintf(&large, format, again);
        event = (tapline_event){type, large.failed ? format : large.data, large.size};
    }
    va_end(again);
    bool listening = tapline_fire(task, &event);
    tl_buffer_free(&large);
    return listening;
}

#define DEFINE_FORMATTED(name, type)                                                               \
    bool name(tapline_task *task, const char *format, ...)                                         \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        bool listening = fire_formatted(task, type, format, arguments);                            \
        va_end(arguments);                                                                         \
        return listening;                                                                          \
    }

DEFINE_FORMATTED(tapline_info, TAPLINE_INFORMATION)
DEFINE_FORMATTED(tapline_warning, TAPLINE_WARNING)
DEFINE_FORMATTED(tapline_error, TAPLINE_ERROR)

bool tapline_progress(tapline_task *task, int percent, const char *description)
{
    return tapline_fire(task, &(tapline_event){TAPLINE_PROGRESS, description, .percent = percent});
}
