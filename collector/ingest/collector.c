#include "collector/ingest/collector.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/ingest/requests.h"
#include "proto/base/clock.h"

enum {
    TRANSACTION_BYTES = 6 << 20, /* half of a shipper's window, so that it can work meanwhile */
    TRANSACTION_ANSWERS = 500,   /* half of what a ROUTER queues for one peer */
    UNPACKED_MAX = 3 * TL_FRAME_MAX,
};

#define TRANSACTION_TIME    (100 * TL_MILLISECOND)
#define HOST_CHECK_INTERVAL TL_SECOND
#define COMPLAINT_INTERVAL  (60 * TL_SECOND)

/* Takes from this home and from other hosts in turn, for as much as one transaction should hold. */
static void take_requests(tl_collector *self)
{
    int64_t deadline = tl_clock() + TRANSACTION_TIME;
    for (size_t bytes = 0; bytes < TRANSACTION_BYTES && tl_clock() < deadline &&
                           self->answers.size < TRANSACTION_ANSWERS * sizeof(struct answer);) {
        int local = tl_collector_take_request(self, self->router),
            remote = tl_collector_take_request(self, self->listener.router);
        if (local < 0 && remote < 0)
            return;
        bytes += (size_t)MAX(local, 0) + (size_t)MAX(remote, 0);
    }
}

/* After a failure, `failure` goes to everyone in place of what they would have been told. */
static void send_answers(tl_collector *self, char *failure)
{
    struct answer *answers = (struct answer *)self->answers.data;
    for (size_t i = 0; i < self->answers.size / sizeof *answers; i++) {
        struct answer *answer = &answers[i];
        Tapline__Reply reply = TAPLINE__REPLY__INIT;
        if (!failure && answer->is_ack)
            reply = TL_REPLY(ACK, ack, &answer->ack);
        else if (!failure && answer->number)
            reply = TL_REPLY(NUMBER, number, answer->number);
        reply.error = failure ?: answer->error;
        tl_router_send(&answer->requester, &reply);
    }
}

static void announce_commit(tl_collector *self)
{
    Tapline__Committed committed = TAPLINE__COMMITTED__INIT;
    committed.runs = (int64_t *)self->changed_runs.data;
    committed.n_runs = self->changed_runs.size / sizeof(int64_t);
    (void)tl_socket_send(self->commits, &committed.base);
    tl_pending_requests_report_progress(&self->pending);
}

/* Nothing of the transaction was kept. Publishers still have it all, and will send it again. */
static void give_up(tl_collector *self, int cause, tl_error *failure)
{
    tl_store_run(self->store, "ROLLBACK");
    (void)tl_store_check(self->store, NULL); /* SQLite may have rolled back by itself */
    tl_error_prefix(failure, "the collector cannot write");
    if (cause == -ENOSPC)
        tl_error_append(failure, "; make room, and what waits in the spool will be stored");
    if (!self->complaint_clock || tl_clock() > self->complaint_clock + COMPLAINT_INTERVAL) {
        fprintf(stderr, "tapline: %s\n", failure->text);
        self->complaint_clock = tl_clock();
    }
    send_answers(self, failure->text);
    tl_pending_requests_fail_all(&self->pending, failure->text);
    tl_buffer_clear(
        &self->hosts.list); /* their rows may be among what was lost: they say Hello again */
    self->ended_run = false;
}

static void finish_transaction(tl_collector *self)
{
    if (self->writing)
        tl_store_run(self->store, "COMMIT");
    tl_error failure;
    int result = tl_store_check(self->store, &failure);
    if (result < 0) {
        give_up(self, result, &failure);
    } else {
        send_answers(self, NULL);
        tl_pending_requests_dispatch(&self->pending);
        if (self->writing)
            announce_commit(self);
    }
    tl_maintenance_note_requests(&self->maintenance, self->writing);
    self->writing = false;
    tl_buffer_clear(&self->answers);
    tl_buffer_clear(&self->changed_runs);
    tl_arena_clear(&self->arena);
}

/* An XPUB socket tells of a topic's first subscriber, and of its last one leaving. */
static void count_subscriptions(tl_collector *self)
{
    char subscribed;
    while (zmq_recv(self->commits, &subscribed, 1, ZMQ_DONTWAIT) > 0) {
        self->subscriptions += subscribed ? 1 : -1;
        self->busy_clock = tl_clock();
    }
}

/* Returns whether there are requests. */
static bool await_requests(tl_collector *self, int timeout_ms)
{
    zmq_pollitem_t sockets[] = {{self->router, .events = ZMQ_POLLIN},
                                {self->listener.router, .events = ZMQ_POLLIN},
                                {self->listener.zap_handler, .events = ZMQ_POLLIN}};
    zmq_poll(sockets, self->listener.router ? 3 : 1, timeout_ms);
    if (sockets[2].revents) {
        tl_listener_refresh(&self->listener);
        tl_listener_admit(&self->listener);
    }
    return sockets[0].revents || sockets[1].revents;
}

bool tl_collector_step(tl_collector *self, int timeout_ms)
{
    count_subscriptions(self);
    self->ended_run = false;
    bool asked = await_requests(self, tl_maintenance_wait_ms(&self->maintenance, timeout_ms));
    if (asked)
        take_requests(self);
    if (self->listener.router && (tl_clock() >= self->host_check_clock || self->pending.first)) {
        self->host_check_clock = tl_clock() + HOST_CHECK_INTERVAL;
        tl_listener_refresh(&self->listener);
        tl_collector_drop_lost_hosts(self);
    }
    if (asked || self->writing) {
        finish_transaction(self);
        self->busy_clock = tl_clock();
    }
    tl_maintenance_step(&self->maintenance);
    return self->ended_run;
}

int tl_collector_listen(tl_collector *self, void *context, tl_address *address,
                        const tl_key_pair *keys, tl_error *error)
{
    int result = tl_listener_open(&self->listener, tl_store_home(self->store), context, address,
                                  keys, error);
    if (result == 0)
        *address = self->listener.address;
    return result;
}

int64_t tl_collector_last_busy(const tl_collector *self)
{
    const tl_maintenance *maintenance = &self->maintenance;
    bool pruning =
        maintenance->pruning || (maintenance->owes_checkpoint && !*maintenance->failure.text);
    return self->subscriptions > 0 || pruning ? tl_clock() : self->busy_clock;
}

static int bind_in_home(void *socket, const tl_home *home, const char *name, tl_error *error)
{
    if (!socket || zmq_bind(socket, tl_socket_endpoint(home, name, getpid()).text) < 0)
        return tl_fail(error, -EIO, "cannot listen on %s: %s", tl_home_file(home, "%s", name).text,
                       zmq_strerror(errno));
    return 0;
}

static int start(tl_collector *self, const tl_home *home, void *context, tl_error *error)
{
    int result = tl_store_open_writer(home, &self->store, error);
    if (result < 0)
        return result;
    self->maintenance.store = self->store;
    self->writer = tl_writer_new(self->store);
    if (!self->writer)
        return tl_fail_memory(error);
    self->hosts = (tl_hosts){self->store, &self->listener};
    self->pending.hosts = &self->hosts;
    tl_hosts_drop_all(&self->hosts);
    (void)tl_store_check(self->store, NULL); /* no reason not to start */
    self->router = tl_socket_new(context, ZMQ_ROUTER);
    self->commits = tl_socket_new(context, ZMQ_XPUB);
    result = bind_in_home(self->commits, home, TL_COMMIT_SOCKET, error);
    if (result == 0)
        result = bind_in_home(self->router, home, TL_REQUEST_SOCKET, error);
    if (result == 0 && zmq_bind(self->router, TL_INPROC_ENDPOINT) < 0)
        result = tl_fail_errno(error, "cannot listen for the shipper");
    return result;
}

int tl_collector_open(const tl_home *home, void *context, tl_collector **collector, tl_error *error)
{
    tl_collector *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->request_arena.limit = UNPACKED_MAX;
    self->busy_clock = tl_clock();
    int result = start(self, home, context, error);
    if (result < 0)
        tl_collector_close(self);
    else
        *collector = self;
    return result;
}

void tl_collector_close(tl_collector *self)
{
    if (!self)
        return;
    tl_pending_requests_fail_all(&self->pending, NULL);
    tl_socket_close(self->router);
    tl_socket_close(self->commits);
    tl_listener_close(&self->listener);
    tl_buffer_free(&self->hosts.list);
    tl_maintenance_free(&self->maintenance);
    tl_writer_free(self->writer);
    tl_store_close(self->store);
    tl_arena_free(&self->request_arena);
    tl_arena_free(&self->arena);
    tl_buffer_free(&self->answers);
    tl_buffer_free(&self->changed_runs);
    free(self);
}
