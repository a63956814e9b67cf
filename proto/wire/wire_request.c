/* wire_request.c - unpacking an envelope's events without the library, which would take a fifth of
 * the collector's time. Only the plainest encoding is read here; all else goes to the library, and
 * a property test keeps the two in agreement. */
#include <sys/param.h>

#include "proto/wire/wire.h"

enum { CACHE_LINE = 64, MOST_PREFETCHED = 512 << 10 };

struct field {
    uint64_t tag;
    uint64_t number;
    tl_span bytes;
};

#define TAG(field, encoding) ((field) << 3 | TL_WIRE_##encoding)

#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE bool take_varint(tl_span *in, uint64_t *value, size_t most_bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < in->size && i < most_bytes; i++) {
        number |= (uint64_t)(in->data[i] & 0x7f) << (7 * i);
        if (!(in->data[i] & 0x80)) {
            *in = (tl_span){in->data + i + 1, in->size - i - 1};
            *value = number;
            return true;
        }
    }
    return false;
}

static ALWAYS_INLINE bool take_field(tl_span *in, struct field *field)
{
    if (!take_varint(in, &field->tag, 1))
        return false;
    uint64_t encoding = field->tag & 7, size = sizeof(uint64_t);
    if (encoding == TL_WIRE_VARINT)
        return take_varint(in, &field->number, 10);
    if (encoding == TL_WIRE_SIZED ? !take_varint(in, &size, TL_WIRE_PADDED_SIZE)
                                  : encoding != TL_WIRE_FIXED64)
        return false;
    if (size > in->size)
        return false;
    if (encoding == TL_WIRE_FIXED64)
        memcpy(&field->number, in->data, sizeof field->number);
    field->bytes = (tl_span){in->data, size};
    *in = (tl_span){in->data + size, in->size - size};
    return true;
}

static bool read_event(tl_span in, Tapline__Event *event)
{
    for (struct field field = {0}; in.size;) {
        if (!take_field(&in, &field))
            return false;
        uint32_t low = (uint32_t)field.number;
        if (field.tag == TAG(TL_FIELD_EVENT_TYPE, VARINT))
            event->type = (Tapline__Event__Type)low;
        else if (field.tag == TAG(TL_FIELD_EVENT_DESCRIPTION, SIZED))
            event->description = tl_wire_bytes(field.bytes);
        else if (field.tag == TAG(TL_FIELD_EVENT_CODE, VARINT))
            event->code = (int32_t)(low >> 1 ^ -(low & 1));
        else if (field.tag == TAG(TL_FIELD_EVENT_SUBCOMPONENT, SIZED))
            event->subcomponent = tl_wire_bytes(field.bytes);
        else
            return false;
    }
    return true;
}

struct event_record {
    Tapline__Record record;
    Tapline__Event event;
};

/* Inlined, it is taken for a rare path, and its copies become slow string instructions. */
__attribute__((noinline)) static bool read_event_record(tl_span in, struct event_record *out)
{
    static const Tapline__Event blank = TAPLINE__EVENT__INIT;
    out->record = TL_RECORD(EVENT, event, &out->event);
    memcpy(&out->event, &blank, sizeof blank);
    for (struct field field = {0}; take_field(&in, &field);) {
        if (field.tag == TAG(TL_FIELD_RECORD_CLOCK, FIXED64))
            out->record.clock = field.number;
        else if (field.tag == TAG(TL_FIELD_RECORD_TIME, FIXED64))
            out->record.time = field.number;
        else if (field.tag == TAG(TL_FIELD_RECORD_TASK, FIXED64))
            out->record.task = field.number;
        else
            return field.tag == TAG(TL_FIELD_RECORD_EVENT, SIZED) && in.size == 0 &&
                   read_event(field.bytes, &out->event);
    }
    return false;
}

static Tapline__Record *unpack_record(tl_span bytes, tl_arena *arena)
{
    struct event_record *fast = tl_arena_take(arena, sizeof *fast);
    return fast && read_event_record(bytes, fast)
               ? &fast->record
               : tl_wire_unpack(&tapline__record__descriptor, bytes, arena);
}

/* As shippers send it: the records first, and then the other fields. */
static Tapline__Envelope *unpack_envelope(tl_span in, tl_arena *arena)
{
    /* It has lain in a queue, and going from record to record would wait for each in turn. */
    for (size_t at = 0; at < MIN(in.size, MOST_PREFETCHED); at += CACHE_LINE)
        __builtin_prefetch(in.data + at, 0, 2);
    size_t count = 0;
    tl_span rest = in;
    struct field field = {0};
    for (tl_span next = in;
         take_field(&next, &field) && field.tag == TAG(TL_FIELD_ENVELOPE_RECORDS, SIZED); count++)
        rest = next;
    Tapline__Envelope *envelope = tl_wire_unpack(&tapline__envelope__descriptor, rest, arena);
    if (!envelope || envelope->n_records)
        return NULL;
    envelope->records = tl_arena_array(arena, count, sizeof *envelope->records);
    while (envelope->records && envelope->n_records < count && take_field(&in, &field)) {
        envelope->records[envelope->n_records] = unpack_record(field.bytes, arena);
        if (!envelope->records[envelope->n_records++])
            return NULL;
    }
    return envelope->records ? envelope : NULL;
}

Tapline__Request *tl_wire_unpack_request(tl_span bytes, tl_arena *arena)
{
    tl_span rest = bytes;
    struct field first = {0};
    if (take_field(&rest, &first) && first.tag == TAG(TL_FIELD_REQUEST_ENVELOPE, SIZED) &&
        first.bytes.size && first.bytes.data[0] == TAG(TL_FIELD_ENVELOPE_RECORDS, SIZED)) {
        Tapline__Request *request = tl_wire_unpack(&tapline__request__descriptor, rest, arena);
        if (request && !request->kind_case &&
            (request->envelope = unpack_envelope(first.bytes, arena))) {
            request->kind_case = TAPLINE__REQUEST__KIND_ENVELOPE;
            return request;
        }
    }
    return tl_wire_unpack(&tapline__request__descriptor, bytes, arena);
}
