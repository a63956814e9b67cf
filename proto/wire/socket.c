#include "proto/wire/socket.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

static tl_endpoint endpoint_of(const tl_home *home, const char *name, const char *alias)
{
    bool fits =
        strlen(tl_home_file(home, "%s", name).text) < sizeof(struct sockaddr_un){0}.sun_path;
    tl_endpoint endpoint;
    snprintf(endpoint.text, sizeof endpoint.text, "ipc://%s/%s", fits ? home->path : alias, name);
    return endpoint;
}

tl_endpoint tl_socket_endpoint(const tl_home *home, const char *name, pid_t collector)
{
    char alias[32];
    snprintf(alias, sizeof alias, "/proc/%d/cwd", collector);
    return endpoint_of(home, name, alias);
}

tl_endpoint tl_socket_own_endpoint(const tl_home *home, const char *name, int home_fd)
{
    char alias[32];
    snprintf(alias, sizeof alias, "/proc/self/fd/%d", home_fd);
    return endpoint_of(home, name, alias);
}

bool tl_socket_set(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

void *tl_socket_new(void *context, int type)
{
    void *socket = zmq_socket(context, type);
    if (!socket)
        return NULL;
    tl_socket_set(socket, ZMQ_LINGER, 0);
    tl_socket_set(socket, ZMQ_BACKLOG, 1024);
    /* A collector that was just woken listens within milliseconds. */
    tl_socket_set(socket, ZMQ_RECONNECT_IVL, 2);
    tl_socket_set(socket, ZMQ_RECONNECT_IVL_MAX, 8);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){TL_FRAME_MAX}, sizeof(int64_t));
    return socket;
}

void *tl_socket_connect(void *context, int type, const char *endpoint)
{
    void *socket = tl_socket_new(context, type);
    if (socket && zmq_connect(socket, endpoint) == 0)
        return socket;
    tl_socket_close(socket);
    return NULL;
}

void tl_socket_close(void *socket)
{
    if (socket)
        zmq_close(socket);
}

/* Returns why the frame could not be sent. */
static int drop(zmq_msg_t *frame)
{
    int result = tl_errno();
    zmq_msg_close(frame);
    return result;
}

static int send_frame(void *socket, zmq_msg_t *frame)
{
    return TEMP_FAILURE_RETRY(zmq_msg_send(frame, socket, ZMQ_DONTWAIT)) < 0 ? drop(frame) : 0;
}

static void free_frame(void *data, void *hint)
{
    (void)hint;
    free(data);
}

int tl_socket_send_buffer(void *socket, tl_buffer *frame)
{
    zmq_msg_t message;
    if (!tl_buffer_room(frame, 0) ||
        zmq_msg_init_data(&message, frame->data, frame->size, free_frame, NULL) < 0) {
        tl_buffer_free(frame);
        return -ENOMEM;
    }
    *frame = (tl_buffer){0};
    return send_frame(socket, &message);
}

int tl_socket_send_to(void *socket, tl_span route, const ProtobufCMessage *message)
{
    /* Packed first: once the route is sent, the rest of the message must follow. */
    zmq_msg_t frame;
    if (zmq_msg_init_size(&frame, protobuf_c_message_get_packed_size(message)) < 0)
        return -ENOMEM;
    protobuf_c_message_pack(message, zmq_msg_data(&frame));
    if (route.size && TEMP_FAILURE_RETRY(
                          zmq_send(socket, route.data, route.size, ZMQ_SNDMORE | ZMQ_DONTWAIT)) < 0)
        return drop(&frame);
    return send_frame(socket, &frame);
}

int tl_socket_send(void *socket, const ProtobufCMessage *message)
{
    return tl_socket_send_to(socket, (tl_span){0}, message);
}

bool tl_socket_ready(void *socket, int timeout_ms)
{
    return zmq_poll(&(zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN}, 1, timeout_ms) > 0;
}

void tl_socket_finish_message(void *socket, zmq_msg_t *frame)
{
    while (zmq_msg_more(frame) && TEMP_FAILURE_RETRY(zmq_msg_recv(frame, socket, 0)) >= 0)
        ;
    zmq_msg_close(frame);
}

int tl_socket_receive(void *socket, const ProtobufCMessageDescriptor *type, tl_arena *arena,
                      void *message)
{
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    int size = TEMP_FAILURE_RETRY(zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT));
    void *unpacked =
        size < 0 ? NULL : tl_wire_unpack(type, (tl_span){zmq_msg_data(&frame), size}, arena);
    tl_socket_finish_message(socket, &frame);
    memcpy(message, &unpacked, sizeof unpacked);
    return size < 0 ? -EAGAIN : unpacked ? size : -EBADMSG;
}
