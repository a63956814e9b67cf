#include "agent/shipper/link.h"

#include <sys/param.h>

#include "agent/lib/spool/tap_file.h"
#include "agent/shipper/stop.h"
#include "proto/base/clock.h"
#include "proto/base/id.h"

enum {
    WINDOW_BYTES = 12 << 20, /* ZeroMQ's own limit counts messages, whatever their size */
    NAP_MS = 20,
    REMOTE_NAP_MS = 100, /* a machine may run a shipper in each of a hundred containers */
};

#define ACK_TIMEOUT       (20 * TL_SECOND)
#define PROGRESS_INTERVAL (500 * TL_MILLISECOND)

static int say_hello(tl_link *self)
{
    self->hello_clock = tl_clock();
    Tapline__Hello hello = TAPLINE__HELLO__INIT;
    hello.shipper = self->dial.destination ? self->dial.destination->shipper : 0;
    return tl_socket_send(self->dial.socket, &TL_REQUEST(HELLO, hello, &hello).base);
}

int tl_link_reconnect(tl_link *self)
{
    self->answered = self->sent;
    self->bytes = 0;
    self->epoch = tl_key_new();
    self->heard_clock = tl_clock();
    tl_buffer_clear(&self->flushes); /* the collector repeats its open controls after a Hello */
    int result = tl_dial_connect(&self->dial);
    return result < 0 ? result : say_hello(self);
}

/* ZeroMQ's own heartbeats can abort the process, so a Hello serves as one. */
static int keep_in_touch(tl_link *self)
{
    if (!self->dial.destination)
        return 0;
    int result = tl_dial_check(&self->dial);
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
    (void)tl_socket_send(self->dial.socket, &TL_REQUEST(DONE, done, &done).base);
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
        receipt->on_ack(receipt, reply->ack->sequence);
    return 0;
}

static int longest_nap_ms(const tl_link *self)
{
    return self->dial.destination ? REMOTE_NAP_MS : NAP_MS;
}

/* Handles one message, if it comes by the deadline. */
static int receive(tl_link *self, int64_t deadline)
{
    Tapline__Reply *reply;
    tl_arena_clear(&self->arena);
    for (int size; (size = tl_socket_receive(self->dial.socket, &tapline__reply__descriptor,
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
        tl_socket_ready(self->dial.socket,
                        (int)MIN((left - 1) / TL_MILLISECOND + 1, longest_nap_ms(self)));
    }
    self->heard_clock = tl_clock();
    tl_dial_note_reply(&self->dial, reply->kind_case ? NULL : reply->error);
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
    return tl_socket_send_buffer(self->dial.socket, request);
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
    tl_dial_close(&self->dial);
    tl_buffer_free(&self->flushes);
    tl_arena_free(&self->arena);
}
