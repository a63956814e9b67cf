#include "collector/ingest/router.h"

#include <unistd.h>

int tl_router_receive(void *router, tl_arena *arena, tl_asker *asker, Tapline__Request **request)
{
    int size =
        TEMP_FAILURE_RETRY(zmq_recv(router, asker->route, sizeof asker->route, ZMQ_DONTWAIT));
    if (size < 0)
        return -EAGAIN;
    asker->size = (size_t)size;
    size = tl_socket_receive(router, &tapline__request__descriptor, arena, request);
    asker->request = size < 0 ? 0 : (*request)->id;
    return size < 0 ? -EBADMSG : size;
}

void tl_router_send(void *router, const tl_asker *asker, Tapline__Reply *reply)
{
    /* Packed first: once the route is sent, the rest of the message must follow. */
    tl_buffer frame = {0};
    reply->id = asker->request;
    tl_wire_pack(&reply->base, &frame);
    if (asker->size && !frame.failed &&
        TEMP_FAILURE_RETRY(zmq_send(router, asker->route, asker->size, ZMQ_SNDMORE)) >= 0)
        (void)TEMP_FAILURE_RETRY(zmq_send(router, frame.data, frame.size, 0));
    tl_buffer_free(&frame);
}
