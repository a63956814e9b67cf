#include "proto/wire/wire.h"

void tl_wire_pack(const ProtobufCMessage *message, tl_buffer *out)
{
    uint8_t *room = tl_buffer_extend(out, protobuf_c_message_get_packed_size(message));
    if (room)
        protobuf_c_message_pack(message, room);
}

static void *take(void *arena, size_t size)
{
    return tl_arena_take(arena, size);
}

static void keep(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

void *tl_wire_unpack(const ProtobufCMessageDescriptor *type, tl_span bytes, tl_arena *arena)
{
    ProtobufCAllocator allocator = {take, keep, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}
