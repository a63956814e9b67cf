#include "agent/shipper/dial.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/id.h"

enum { FIRST_RETRY_MS = 100, LONGEST_RETRY_MS = 2000 };

/* Each trouble is said once, however often it is met. */
TL_PRINTF(3) static void note_trouble(tl_dial *self, bool refused, const char *format, ...)
{
    tl_ledger *ledger = self->ledger;
    tl_error trouble;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trouble.text, sizeof trouble.text, format, arguments);
    va_end(arguments);
    snprintf(ledger->trouble, sizeof ledger->trouble, "%s", trouble.text);
    if (refused)
        atomic_store(&ledger->refused_clock, tl_clock());
    if (strcmp(trouble.text, self->last_trouble.text) != 0)
        fprintf(stderr, "tapline: %s\n", trouble.text);
    self->last_trouble = trouble;
}

void tl_dial_note_reply(tl_dial *self, const char *refusal)
{
    if (!self->destination)
        return;
    if (refusal) {
        note_trouble(self, false, "%s says: %s", self->destination->address.text, refusal);
        return;
    }
    if (*self->last_trouble.text)
        fprintf(stderr, "tapline: in contact with %s\n", self->destination->address.text);
    *self->last_trouble.text = *self->ledger->trouble = '\0';
}

static bool set_key(void *socket, int option, const tl_curve_key *key)
{
    return zmq_setsockopt(socket, option, key->bytes, sizeof key->bytes) == 0;
}

static bool connect_over_tcp(tl_dial *self)
{
    const char *address = self->destination->address.text;
    char events[48];
    snprintf(events, sizeof events, "inproc://events-%" PRIx64, tl_key_new());
    void *socket = self->socket = tl_socket_new(self->context, ZMQ_DEALER);
    return socket && set_key(socket, ZMQ_CURVE_SERVERKEY, &self->destination->collector) &&
           set_key(socket, ZMQ_CURVE_PUBLICKEY, &self->keys->public_key) &&
           set_key(socket, ZMQ_CURVE_SECRETKEY, &self->keys->private_key) &&
           tl_socket_set(socket, ZMQ_RECONNECT_IVL, FIRST_RETRY_MS) &&
           tl_socket_set(socket, ZMQ_RECONNECT_IVL_MAX, LONGEST_RETRY_MS) &&
           tl_socket_set(socket, ZMQ_IPV6, strchr(address, '[') != NULL) &&
           zmq_socket_monitor(socket, events, ZMQ_EVENT_ALL) == 0 &&
           (self->monitor = tl_socket_connect(self->context, ZMQ_PAIR, events)) &&
           zmq_connect(socket, address) == 0;
}

int tl_dial_connect(tl_dial *self)
{
    tl_dial_close(self);
    if (!self->destination)
        self->socket = tl_socket_connect(self->context, ZMQ_DEALER, TL_INPROC_ENDPOINT);
    return (self->destination ? connect_over_tcp(self) : self->socket != NULL) ? 0 : tl_errno();
}

/* The next event on the connection, or 0. Each has a second frame, with the address. */
static uint16_t next_event(const tl_dial *self)
{
    uint16_t event = 0;
    if (zmq_recv(self->monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0)
        zmq_recv(self->monitor, &(char){0}, 1, ZMQ_DONTWAIT);
    return event;
}

int tl_dial_check(tl_dial *self)
{
    const char *address = self->destination->address.text;
    for (uint16_t event; (event = next_event(self));) {
        switch (event) {
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            self->greeted = true;
            break;
        case ZMQ_EVENT_CONNECT_RETRIED:
            note_trouble(self, false,
                         "nothing answers at %s; is `tapline serve --listen` running there?",
                         address);
            break;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
            note_trouble(self, true,
                         "%s does not allow this host's key; there, run: tapline allow NAME %s",
                         address, tl_curve_key_text(&self->keys->public_key).text);
            return -ECONNRESET;
        case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
        case ZMQ_EVENT_DISCONNECTED:
            /* A proxy with nothing behind it does the same, so it is worth waiting for. */
            if (!self->greeted)
                note_trouble(self, false,
                             "%s hung up in the handshake: it is no collector, or --collector-key "
                             "is not its key",
                             address);
            return -ECONNRESET;
        default:
            break;
        }
    }
    return 0;
}

void tl_dial_close(tl_dial *self)
{
    /* A monitor that is closed first would block ZeroMQ's thread at the next event. */
    if (self->monitor)
        zmq_socket_monitor(self->socket, NULL, 0);
    tl_socket_close(self->monitor);
    tl_socket_close(self->socket);
    self->socket = self->monitor = NULL;
    self->greeted = false;
}
