/* wire.h - packing and unpacking the messages of tapline.proto. */
#ifndef TL_WIRE_H
#define TL_WIRE_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/tapline.pb-c.h"

/* What stands for a secret or a masked value. */
#define TL_HIDDEN "***"

#define TL_FRAME_MAX (96 << 20)

/* A message whose `kind` is the one given: `TL_RECORD(END, end, &end)`. */
#define TL_ONE_OF(Type, TYPE, type, KIND, member, value)                                           \
    ((Tapline__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&tapline__##type##__descriptor),            \
                       .kind_case = TAPLINE__##TYPE##__KIND_##KIND,                                \
                       .member = (value)})
#define TL_RECORD(...)  TL_ONE_OF(Record, RECORD, record, __VA_ARGS__)
#define TL_REQUEST(...) TL_ONE_OF(Request, REQUEST, request, __VA_ARGS__)
#define TL_REPLY(...)   TL_ONE_OF(Reply, REPLY, reply, __VA_ARGS__)
#define TL_CONTROL(...) TL_ONE_OF(Control, CONTROL, control, __VA_ARGS__)
#define TL_EMPTY        (&(Tapline__Empty)TAPLINE__EMPTY__INIT)

static inline ProtobufCBinaryData tl_wire_bytes(tl_span span)
{
    return (ProtobufCBinaryData){span.size, (uint8_t *)span.data};
}

static inline tl_span tl_wire_span(ProtobufCBinaryData bytes)
{
    return (tl_span){bytes.data ? (const char *)bytes.data : "", bytes.len};
}

/* Adds a message to the end of `out`. */
void tl_wire_pack(const ProtobufCMessage *message, tl_buffer *out);

/* The message lives in `arena`. NULL if the bytes are no such message, or the arena is full. */
void *tl_wire_unpack(const ProtobufCMessageDescriptor *type, tl_span bytes, tl_arena *arena);

/* The same for a Request, and several times as fast if it is an envelope full of events. Their
 * text is not copied: `bytes` must last as long as the request. */
Tapline__Request *tl_wire_unpack_request(tl_span bytes, tl_arena *arena);

/* Protobuf's own encoding, for where the library is too slow: writing and reading an event, and
 * joining records that are already packed. Each `put` returns the end of what it wrote. */
enum { TL_FIELD_REQUEST_ENVELOPE = 2, TL_FIELD_ENVELOPE_RECORDS = 6 };
enum {
    TL_FIELD_RECORD_CLOCK = 1,
    TL_FIELD_RECORD_TIME,
    TL_FIELD_RECORD_TASK,
    TL_FIELD_RECORD_EVENT
};
enum {
    TL_FIELD_EVENT_TYPE = 1,
    TL_FIELD_EVENT_DESCRIPTION,
    TL_FIELD_EVENT_CODE,
    TL_FIELD_EVENT_SUBCOMPONENT,
    TL_FIELD_EVENT_HELP_FILE,
    TL_FIELD_EVENT_HELP_CONTEXT,
    TL_FIELD_EVENT_PERCENT,
    TL_FIELD_EVENT_COUNT,
};

enum { TL_WIRE_VARINT = 0, TL_WIRE_FIXED64 = 1, TL_WIRE_SIZED = 2 };

static inline char *tl_wire_put_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

static inline char *tl_wire_put_tag(char *out, unsigned field, unsigned encoding)
{
    return tl_wire_put_varint(out, field << 3 | encoding);
}

/* A size that always takes five bytes, so that it can be filled in after what it measures. */
#define TL_WIRE_PADDED_SIZE 5

static inline void tl_wire_put_padded_size(char *out, size_t size)
{
    for (int i = 0; i < TL_WIRE_PADDED_SIZE - 1; i++, size >>= 7)
        out[i] = (char)(size | 0x80);
    out[TL_WIRE_PADDED_SIZE - 1] = (char)size;
}

/* What `exec` records for `why`: the name of a detail that counts the processes which the kernel
 * killed for want of memory, and a value of the detail `output`. */
#define TL_OOM_DETAIL    "out-of-memory kills"
#define TL_MERGED_OUTPUT "stderr went with stdout, and is recorded as that"

/* More details, of what `exec` saw of the job's processes. The first three begin with a number, of
 * seconds or of MiB. A wait has a sentence to a line, and is NULL once it is over. */
#define TL_CPU_DETAIL        "cpu time"
#define TL_MEMORY_DETAIL     "peak memory"
#define TL_HELD_UP_DETAIL    "held its pipeline up"
#define TL_WAIT_DETAIL       "wait"
#define TL_WAIT_CLOCK_DETAIL "wait began" /* by the clock of the records */
#define TL_ERREXIT_DETAIL    "stopped by set -e"

#endif
