/* router.h - takes requests and sends their replies. */
#ifndef TL_INGEST_ROUTER_H
#define TL_INGEST_ROUTER_H

#include "proto/wire/remote.h"
#include "proto/wire/socket.h"

/* Where an answer goes. */
typedef struct {
    uint64_t request; /* its id */
    size_t size;      /* 0 for nobody */
    char route[255];
    void *router;
    tl_curve_key key; /* of one who came through the listener */
} tl_requester;

/* Takes a request that is waiting. Returns its size, -EAGAIN, or -EBADMSG with `requester` set. The
 * request lives in `arena` and in `frame`, which unless there was none goes to
 * tl_socket_finish_message afterwards. */
int tl_router_receive(void *router, zmq_msg_t *frame, tl_arena *arena, tl_requester *requester,
                      Tapline__Request **request);

/* Gives the reply the request's id. One that cannot be delivered is dropped: requesters ask again.
 * Returns -EHOSTUNREACH if one who came through the listener has gone. */
int tl_router_send(const tl_requester *requester, Tapline__Reply *reply);
void tl_router_send_error(const tl_requester *requester, const char *error);

#endif
