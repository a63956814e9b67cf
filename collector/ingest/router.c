#include "collector/ingest/router.h"

#include <unistd.h>

int tl_router_receive(void *router, zmq_msg_t *frame, tl_arena *arena, tl_requester *requester,
                      Tapline__Request **request)
{
    int size = TEMP_FAILURE_RETRY(
        zmq_recv(router, requester->route, sizeof requester->route, ZMQ_DONTWAIT));
    if (size < 0)
        return -EAGAIN;
    requester->size = (size_t)size;
    requester->router = router;
    requester->key = (tl_curve_key){0};

    /* The listener gave the connection its key as its user id. The route's frame may lack that. */
    zmq_msg_init(frame);
    size = TEMP_FAILURE_RETRY(zmq_msg_recv(frame, router, ZMQ_DONTWAIT));
    tl_span user = tl_span_of(zmq_msg_gets(frame, "User-Id"));
    (void)tl_curve_key_parse(user.data, user.size, &requester->key);
    *request =
        size < 0 ? NULL : tl_wire_unpack_request((tl_span){zmq_msg_data(frame), size}, arena);
    size = *request ? size : -1;
    requester->request = size < 0 ? 0 : (*request)->id;
    return size < 0 ? -EBADMSG : size;
}

int tl_router_send(const tl_requester *requester, Tapline__Reply *reply)
{
    reply->id = requester->request;
    tl_span route = {(const char *)requester->route, requester->size};
    return route.size ? tl_socket_send_to(requester->router, route, &reply->base) : 0;
}

void tl_router_send_error(const tl_requester *requester, const char *error)
{
    Tapline__Reply reply = TAPLINE__REPLY__INIT;
    reply.error = (char *)error;
    tl_router_send(requester, &reply);
}
