/* packing.h - writing a Record of tapline.proto by hand, where protobuf-c is too slow.
 *
 * Each function returns the end of what it wrote. */
#ifndef TL_SPOOL_PACKING_H
#define TL_SPOOL_PACKING_H

#include "proto/wire/wire.h"

/* The most that a Record takes besides the message in it, or an event besides its texts. */
enum { TL_RECORD_OVERHEAD = 40, TL_EVENT_OVERHEAD = 128 };

static inline char *tl_put_fixed(char *out, unsigned field, uint64_t value)
{
    return mempcpy(tl_wire_put_tag(out, field, TL_WIRE_FIXED64), &value, sizeof value);
}

static inline char *tl_put_unsigned(char *out, unsigned field, uint64_t value)
{
    return value ? tl_wire_put_varint(tl_wire_put_tag(out, field, TL_WIRE_VARINT), value) : out;
}

static inline char *tl_put_signed(char *out, unsigned field, int32_t value)
{
    return tl_put_unsigned(out, field, (uint32_t)value << 1 ^ (uint32_t)(value >> 31));
}

static inline char *tl_put_text(char *out, unsigned field, tl_span text)
{
    if (text.size == 0)
        return out;
    out = tl_wire_put_varint(tl_wire_put_tag(out, field, TL_WIRE_SIZED), text.size);
    return mempcpy(out, text.data, text.size);
}

static inline char *tl_put_times(char *out, int64_t clock, int64_t time)
{
    out = tl_put_fixed(out, TL_FIELD_RECORD_CLOCK, (uint64_t)clock);
    return tl_put_fixed(out, TL_FIELD_RECORD_TIME, (uint64_t)time);
}

/* Ends the Event whose padded size is at `size`. */
static inline char *tl_put_event_end(char *out, char *size, int32_t code, tl_span description)
{
    out = tl_put_signed(out, TL_FIELD_EVENT_CODE, code);
    out = tl_put_text(out, TL_FIELD_EVENT_DESCRIPTION, description);
    tl_wire_put_padded_size(size, (size_t)(out - size) - TL_WIRE_PADDED_SIZE);
    return out;
}

#endif
