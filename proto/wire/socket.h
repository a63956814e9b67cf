/* socket.h - ZeroMQ sockets that carry tapline.proto. Not for libtapline, which has no sockets. */
#ifndef TL_WIRE_SOCKET_H
#define TL_WIRE_SOCKET_H

#include <zmq.h>

#include "lazy/zmq.h"
#include "proto/base/clock.h"
#include "proto/wire/home.h"
#include "proto/wire/wire.h"

#define TL_REQUEST_SOCKET "collector.sock"
#define TL_COMMIT_SOCKET  "commits.sock"

/* How the shipper reaches a collector in its own process. */
#define TL_INPROC_ENDPOINT "inproc://collector"

/* After this long with no word, a host is out of contact. */
#define TL_SILENCE_MAX (10 * TL_SECOND)

typedef struct {
    char text[128];
} tl_endpoint;

/* The address of a socket in the home, for anyone to use while the collector with this pid runs.
 * A socket's path holds only 107 bytes, so a long home is named as the collector's working folder.
 */
tl_endpoint tl_socket_endpoint(const tl_home *home, const char *name, pid_t collector);

/* The same for this process alone, whichever collector runs: `home_fd` stands for a long home. */
tl_endpoint tl_socket_own_endpoint(const tl_home *home, const char *name, int home_fd);

/* A socket that never lingers, reconnects promptly and refuses oversized frames; or NULL. */
void *tl_socket_new(void *context, int type);
void *tl_socket_connect(void *context, int type, const char *endpoint);
void tl_socket_close(void *socket);

/* Sets an option that is an int, and returns whether that worked. */
bool tl_socket_set(void *socket, int option, int value);

/* None waits. The first is for a ROUTER; the last takes over the buffer's memory, and leaves it
 * empty. A message as small as an ack needs no allocation, so a shortage cannot lose it. */
int tl_socket_send_to(void *socket, tl_span route, const ProtobufCMessage *message);
int tl_socket_send(void *socket, const ProtobufCMessage *message);
int tl_socket_send_buffer(void *socket, tl_buffer *frame);

/* Whether there is something to receive within the time. A signal cuts the wait short. */
bool tl_socket_ready(void *socket, int timeout_ms);

/* Closes a frame that was received, and drops any more that its message has. */
void tl_socket_finish_message(void *socket, zmq_msg_t *frame);

/* Takes a message that is waiting, and unpacks its first frame into `arena`. Returns its size,
 * -EAGAIN if there is none, or -EBADMSG. */
int tl_socket_receive(void *socket, const ProtobufCMessageDescriptor *type, tl_arena *arena,
                      void *message);

#endif
