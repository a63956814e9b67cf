#include "agent/shipper/link.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "agent/lib/spool/tap_file.h"
#include "agent/shipper/stop.h"
#include "proto/base/clock.h"
#include "proto/base/id.h"

enum {
    WINDOW_BYTES = 12 << 20, /* ZeroMQ's own limit counts messages, whatever their size */
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 2000,
    NAP_MS = 20,
    REMOTE_NAP_MS = 100, /* a machine may run a shipper in each of a hundred containers */
};

#define ACK_TIMEOUT       (20 * TL_SECOND)
#define PROGRESS_INTERVAL (500 * TL_MILLISECOND)

/* ---- The socket ---- */

/* Each trouble is said once, however often it is met. */
TL_PRINTF(3) static void note_trouble(tl_link *self, bool refused, const char *format, ...)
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

/* `refusal` is NULL unless the collector has refused a request. */
static void note_reply(tl_link *self, const char *refusal)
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

static void close_socket(tl_link *self)
{
    /* A monitor that is closed first would block ZeroMQ's thread at the next event. */
    if (self->monitor)
        zmq_socket_monitor(self->socket, NULL, 0);
    tl_socket_close(self->monitor);
    tl_socket_close(self->socket);
    self->socket = self->monitor = NULL;
    self->greeted = false;
}

static bool set_key(void *socket, int option, const tl_curve_key *key)
{
    return zmq_setsockopt(socket, option, key->bytes, sizeof key->bytes) == 0;
}

static bool connect_over_tcp(tl_link *self)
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

/* The next event on the connection, or 0. Each has a second frame, with the address. */
static uint16_t next_event(const tl_link *self)
{
    uint16_t event = 0;
    if (zmq_recv(self->monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0)
        zmq_recv(self->monitor, &(char){0}, 1, ZMQ_DONTWAIT);
    return event;
}

/* Returns -ECONNRESET once the connection has broken, since what it held will not be sent again. */
static int check_connection(tl_link *self)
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

/* ---- Envelopes and controls ---- */

static int say_hello(tl_link *self)
{
    self->hello_clock = tl_clock();
    Tapline__Hello hello = TAPLINE__HELLO__INIT;
    hello.shipper = self->destination ? self->destination->shipper : 0;
    return tl_socket_send(self->socket, &TL_REQUEST(HELLO, hello, &hello).base);
}

int tl_link_reconnect(tl_link *self)
{
    self->answered = self->sent;
    self->bytes = 0;
    self->epoch = tl_key_new();
    self->heard_clock = tl_clock();
    tl_buffer_clear(&self->flushes); /* the collector repeats its open controls after a Hello */
    close_socket(self);
    bool connected = self->destination
                         ? connect_over_tcp(self)
                         : (self->socket = tl_socket_connect(self->context, ZMQ_DEALER,
                                                             TL_INPROC_ENDPOINT)) != NULL;
    return connected ? say_hello(self) : tl_errno();
}

/* ZeroMQ's own heartbeats can abort the process, so a Hello serves as one. */
static int keep_in_touch(tl_link *self)
{
    if (!self->destination)
        return 0;
    int result = check_connection(self);
    if (result == 0 && tl_clock() > self->heard_clock + ACK_TIMEOUT)
        return -ECONNRESET;
    return result == 0 && tl_clock() > self->hello_clock + TL_SILENCE_MAX / 4 ? say_hello(self)
                                                                              : result;
}

void tl_link_done(tl_link *self, uint64_t token, int result, const tl_error *error)
{
    Tapline__Done done = TAPLINE__DONE__INIT;
    done.token = token;
    done.error = result < 0 ? (char *)error->text : NULL;
    done.nobody = result == TL_STOP_NOBODY;
    (void)tl_socket_send(self->socket, &TL_REQUEST(DONE, done, &done).base);
}

void tl_link_show_progress(tl_link *self, int64_t start)
{
    int64_t now = tl_clock();
    if (now < MAX(start, self->progress_clock) + PROGRESS_INTERVAL)
        return;
    self->progress_clock = now;
    tl_link_done(self, 0, 0, NULL);
}

static void obey(tl_link *self, const Tapline__Control *control)
{
    tl_error error;
    int result;
    switch (control->kind_case) {
    case TAPLINE__CONTROL__KIND_FLUSH:
        tl_buffer_add(&self->flushes, &control->token, sizeof control->token);
        return;
    case TAPLINE__CONTROL__KIND_PLACE_TAP:
        result = tl_tap_file_place(self->home, control->place_tap, true, &error);
        break;
    case TAPLINE__CONTROL__KIND_WITHDRAW_TAP:
        result = tl_tap_file_withdraw(self->home, control->withdraw_tap, &error);
        break;
    case TAPLINE__CONTROL__KIND_STEER:
        result = tl_tap_file_steer(self->home, control->steer, &error);
        break;
    case TAPLINE__CONTROL__KIND_STOP_RUN:
        result = tl_stop_run(self->home, control->stop_run, &error);
        break;
    default:
        result = tl_fail(&error, -ENOTSUP, "the shipper is too old for this; upgrade it");
    }
    tl_link_done(self, control->token, result, &error);
}

static int take_answer(tl_link *self, const Tapline__Reply *reply)
{
    if (reply->kind_case != TAPLINE__REPLY__KIND_ACK || reply->id != self->answered + 1 ||
        self->answered == self->sent)
        return -EPROTO; /* the collector could not store it, or an answer went missing */
    size_t place = ++self->answered % TL_LINK_WINDOW;
    const tl_receipt *receipt = &self->window[place].receipt;
    self->bytes -= self->window[place].size;
    if (receipt->on_ack)
        receipt->on_ack(receipt, reply->ack);
    return 0;
}

static int longest_nap_ms(const tl_link *self)
{
    return self->destination ? REMOTE_NAP_MS : NAP_MS;
}

/* Handles one message, if it comes by the deadline. */
static int receive(tl_link *self, int64_t deadline)
{
    Tapline__Reply *reply;
    tl_arena_clear(&self->arena);
    for (int size; (size = tl_socket_receive(self->socket, &tapline__reply__descriptor,
                                             &self->arena, &reply)) < 0;) {
        if (size == -EBADMSG)
            return size; /* it may have been the ack that we would wait for */
        if (atomic_load(self->stop))
            return -ECANCELED;
        int result = keep_in_touch(self);
        if (result < 0)
            return result;
        int64_t left = deadline - tl_clock();
        if (left <= 0)
            return -ETIMEDOUT;
        tl_socket_ready(self->socket,
                        (int)MIN((left - 1) / TL_MILLISECOND + 1, longest_nap_ms(self)));
    }
    self->heard_clock = tl_clock();
    note_reply(self, reply->kind_case ? NULL : reply->error);
    if (reply->kind_case == TAPLINE__REPLY__KIND_WORKING)
        return 0;
    if (reply->kind_case != TAPLINE__REPLY__KIND_CONTROL)
        return take_answer(self, reply);
    obey(self, reply->control);
    return 0;
}

static int wait_for_room(tl_link *self, uint64_t most_envelopes, size_t most_bytes)
{
    int result;
    while ((result = receive(self, 0)) == 0)
        ;
    result = result == -ETIMEDOUT ? 0 : result;
    /* The wait is for an ack: answers to Hello must not prolong it. */
    while (result == 0 &&
           (self->sent - self->answered > most_envelopes || self->bytes > most_bytes)) {
        int64_t deadline = tl_clock() + ACK_TIMEOUT;
        for (uint64_t answered = self->answered; result == 0 && self->answered == answered;)
            result = receive(self, deadline);
    }
    return result;
}

int tl_link_send(tl_link *self, tl_buffer *request, tl_receipt receipt)
{
    int result = wait_for_room(self, TL_LINK_WINDOW - 1, WINDOW_BYTES);
    if (result < 0)
        return result;
    /* Two packed messages, one after the other, are one message with the fields of both. */
    Tapline__Request id = TAPLINE__REQUEST__INIT;
    id.id = ++self->sent;
    tl_wire_pack(&id.base, request);
    self->window[id.id % TL_LINK_WINDOW].receipt = receipt;
    self->window[id.id % TL_LINK_WINDOW].size = request->size;
    self->bytes += request->size;
    return tl_socket_send_buffer(self->socket, request);
}

int tl_link_drain(tl_link *self)
{
    return wait_for_room(self, 0, 0);
}

int tl_link_rest(tl_link *self, int64_t deadline)
{
    deadline = MIN(deadline, tl_clock() + longest_nap_ms(self) * TL_MILLISECOND);
    int result = 0;
    while (self->flushes.size == 0 && (result = receive(self, deadline)) == 0)
        ;
    return result == -ETIMEDOUT ? 0 : result;
}

void tl_link_close(tl_link *self)
{
    close_socket(self);
    tl_buffer_free(&self->flushes);
    tl_arena_free(&self->arena);
}
