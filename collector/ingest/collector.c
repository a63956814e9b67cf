#include "collector/ingest/collector.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/ingest/catalog.h"
#include "collector/ingest/maintenance.h"
#include "collector/ingest/pending_requests.h"
#include "collector/ingest/verdicts.h"
#include "collector/ingest/writer.h"
#include "proto/base/clock.h"

enum {
    TRANSACTION_BYTES = 6 << 20, /* half of a shipper's window, so that it can work meanwhile */
    TRANSACTION_ANSWERS = 500,   /* half of what a ROUTER queues for one peer */
    UNPACKED_MAX = 3 * TL_FRAME_MAX,
};

#define TRANSACTION_TIME    (100 * TL_MILLISECOND)
#define HOST_CHECK_INTERVAL TL_SECOND
#define COMPLAINT_INTERVAL  (60 * TL_SECOND)

/* A reply that waits for the commit. */
struct answer {
    tl_requester requester;
    bool is_ack;
    Tapline__Ack ack;
    int64_t number;
    char *error;
};

struct tl_collector {
    tl_store *store;
    tl_writer *writer;
    void *router;
    void *commits;
    tl_listener listener;
    tl_hosts hosts;
    int64_t host_check_clock;
    tl_pending_requests pending;
    tl_maintenance maintenance;
    tl_arena request_arena;
    int subscriptions;
    int64_t busy_clock;
    int64_t complaint_clock;

    /* These belong to the open transaction. */
    bool writing;
    tl_buffer answers;
    tl_buffer changed_runs; /* int64_t */
    tl_arena arena;
};

/* ---- Requests. Each is handled inside the open transaction. ---- */

static void begin_writing(tl_collector *self)
{
    if (!self->writing)
        tl_store_run(self->store, "BEGIN IMMEDIATE");
    self->writing = true;
}

static void note_change(tl_collector *self, int64_t run)
{
    const int64_t *runs = (const int64_t *)self->changed_runs.data;
    for (size_t i = 0; i < self->changed_runs.size / sizeof run; i++)
        if (runs[i] == run)
            return;
    if (run)
        tl_buffer_add(&self->changed_runs, &run, sizeof run);
}

static void answer_later(tl_collector *self, struct answer answer, const char *error)
{
    answer.error = tl_arena_text(&self->arena, error);
    tl_buffer_add(&self->answers, &answer, sizeof answer);
    if (!self->answers.failed)
        return;
    /* With no answer at all, a shipper would wait a long time before it tried again. */
    tl_store_fail_memory(self->store);
    tl_router_send_error(&answer.requester, "the collector is out of memory");
}

static void take_envelope(tl_collector *self, const tl_requester *requester,
                          const Tapline__Envelope *envelope)
{
    begin_writing(self);
    tl_written written;
    struct answer answer = {*requester, .ack = TAPLINE__ACK__INIT};
    answer.is_ack = tl_writer_take(self->writer, envelope, &written) == 0;
    answer.ack.stream = envelope->stream;
    answer.ack.sequence = written.sequence;
    if (written.run && !envelope->first_sequence)
        answer.ack.examples = tl_verdicts_want_examples(self->store, written.run);
    answer_later(self, answer, written.complaint.text);
    note_change(self, written.run);
}

/* `error` is empty if it went well. `nobody` is as in Done. */
static void finish_pending_request(tl_collector *self, tl_pending_request *pending,
                                   const char *error, bool nobody)
{
    if (!pending)
        return;
    const Tapline__Control *control = tl_pending_request_control(pending, &self->request_arena);
    Tapline__Control__KindCase kind =
        control ? control->kind_case : TAPLINE__CONTROL__KIND__NOT_SET;
    if (kind == TAPLINE__CONTROL__KIND_PLACE_TAP && *error) {
        begin_writing(self);
        tl_catalog_forget_tap(self->store, pending->number);
    } else if (kind == TAPLINE__CONTROL__KIND_STOP_RUN && !*error) {
        begin_writing(self);
        if (nobody)
            pending->number = tl_catalog_abandon(self->store, control->stop_run);
        else
            tl_catalog_note_stop(self->store, control->stop_run);
        note_change(self, pending->number);
    }
    answer_later(self, (struct answer){pending->requester, .number = pending->number}, error);
    tl_pending_request_free(pending);
}

static void take_prune(tl_collector *self, const tl_requester *requester,
                       const Tapline__Prune *prune)
{
    tl_error error = {""};
    if (prune->n_items > 0)
        begin_writing(self);
    int progress = tl_maintenance_take_prune(&self->maintenance, prune, &error);
    answer_later(self, (struct answer){*requester, .number = MAX(progress, 0)}, error.text);
}

static int64_t origin_of(tl_collector *self, const char *uuid)
{
    return tl_store_int(self->store, "SELECT origin FROM runs WHERE uuid = ?", tl_sql_text(uuid));
}

static int check_contact(tl_collector *self, int64_t host, tl_error *error)
{
    if (!host || tl_hosts_find(&self->hosts, host))
        return 0;
    sqlite3_stmt *row =
        tl_store_select(self->store, "SELECT name FROM hosts WHERE id = ?", tl_sql_int(host));
    tl_error_set(error, "the host %s is out of contact; is `tapline ship` running there?",
                 tl_store_step(self->store, row) ? tl_sql_column_text(row, 0) : "");
    tl_store_finish(self->store, row);
    return -EHOSTUNREACH;
}

/* A change that needs a host's shipper is not made while that is out of contact. */
static int change_catalog(tl_collector *self, const Tapline__Request *request,
                          tl_catalog_change *change, tl_error *error)
{
    begin_writing(self);
    tl_store_run(self->store, "SAVEPOINT command");
    int result = tl_catalog_apply(self->store, request, &self->request_arena, change, error);
    if (result == 0 && change->control.kind_case && change->run)
        change->origin = tl_store_int(self->store, "SELECT origin FROM runs WHERE id = ?",
                                      tl_sql_int(change->run));
    if (result == 0 && (result = check_contact(self, change->origin, error)) < 0)
        tl_store_run(self->store, "ROLLBACK TO command");
    tl_store_run(self->store, "RELEASE command");
    note_change(self, change->run);
    return result;
}

static void take_command(tl_collector *self, const tl_requester *requester,
                         const Tapline__Request *request)
{
    tl_error error = {""};
    tl_catalog_change change = {.control = TL_CONTROL(FLUSH, flush, TL_EMPTY)};
    int result = 0;
    if (request->kind_case == TAPLINE__REQUEST__KIND_STEER) {
        change.control = TL_CONTROL(STEER, steer, request->steer);
        change.origin = origin_of(self, request->steer->run);
        result = check_contact(self, change.origin, &error);
    } else if (request->kind_case == TAPLINE__REQUEST__KIND_CATCH_UP_RUN) {
        change.origin = origin_of(self, request->catch_up_run);
        result = check_contact(self, change.origin, NULL);
    } else if (request->kind_case != TAPLINE__REQUEST__KIND_CATCH_UP) {
        result = change_catalog(self, request, &change, &error);
    }
    if (result == 0 && change.control.kind_case) {
        if (tl_pending_requests_add(&self->pending, requester, change.control, change.number,
                                    change.origin) == 0)
            return;
        tl_error_set(&error, "the collector is out of memory");
    }
    answer_later(self, (struct answer){*requester, .number = change.number}, error.text);
}

static void take_done(tl_collector *self, int64_t host, const Tapline__Done *done)
{
    if (done->token)
        finish_pending_request(self, tl_pending_requests_take(&self->pending, host, done->token),
                               done->error, done->nobody);
    else if (!host)
        tl_pending_requests_report_progress(&self->pending);
}

static void take_local(tl_collector *self, const tl_requester *requester,
                       const Tapline__Request *request)
{
    if (request->kind_case == TAPLINE__REQUEST__KIND_ENVELOPE) {
        take_envelope(self, requester, request->envelope);
    } else if (request->kind_case == TAPLINE__REQUEST__KIND_HELLO) {
        self->pending.shipper = *requester;
        tl_pending_requests_greet(&self->pending, 0);
    } else if (request->kind_case == TAPLINE__REQUEST__KIND_DONE) {
        take_done(self, 0, request->done);
    } else if (request->kind_case == TAPLINE__REQUEST__KIND_PRUNE) {
        take_prune(self, requester, request->prune);
    } else {
        take_command(self, requester, request);
    }
}

/* This and take_remote return why the request is refused, or NULL. */
static const char *take_remote_envelope(tl_collector *self, const tl_host *host,
                                        const tl_requester *requester,
                                        const Tapline__Envelope *envelope)
{
    tl_uuid run;
    if (!tl_uuid_parse(envelope->run, &run))
        return "the envelope's run is no UUID";
    begin_writing(self);
    tl_ownership ownership = tl_hosts_ownership(&self->hosts, host, &run);
    if (ownership == TL_RUN_IS_ANOTHERS)
        return "that run is not this host's";
    take_envelope(self, requester, envelope);
    if (ownership == TL_RUN_IS_NEW)
        tl_hosts_assign(&self->hosts, host, &run);
    return NULL;
}

static const char *take_remote(tl_collector *self, const tl_requester *requester,
                               const Tapline__Request *request)
{
    tl_host *host = tl_hosts_hear(&self->hosts, requester);
    if (!host && request->kind_case == TAPLINE__REQUEST__KIND_HELLO) {
        begin_writing(self);
        host = tl_hosts_add(&self->hosts, requester, request->hello);
        if (!host)
            return "this host's key is no longer allowed";
        tl_pending_requests_greet(&self->pending, host->id);
    }
    if (!host)
        return "a host must begin with Hello";
    switch (request->kind_case) {
    case TAPLINE__REQUEST__KIND_HELLO:
        tl_router_send(requester, &TL_REPLY(WORKING, working, TL_EMPTY));
        return NULL;
    case TAPLINE__REQUEST__KIND_DONE:
        take_done(self, host->id, request->done);
        return NULL;
    case TAPLINE__REQUEST__KIND_ENVELOPE:
        return take_remote_envelope(self, host, requester, request->envelope);
    default:
        return "another host can only publish";
    }
}

/* Handles a request that waits on this socket, which may be NULL. Returns its size, or -EAGAIN. */
static int take_request(tl_collector *self, void *router)
{
    tl_requester requester;
    Tapline__Request *request;
    zmq_msg_t frame;
    tl_arena_clear(&self->request_arena);
    int size = router
                   ? tl_router_receive(router, &frame, &self->request_arena, &requester, &request)
                   : -EAGAIN;
    if (size == -EAGAIN)
        return size;
    const char *refusal = size < 0 ? "the frame is no Request of tapline.proto" : NULL;
    if (!refusal && router == self->router)
        take_local(self, &requester, request);
    else if (!refusal)
        refusal = take_remote(self, &requester, request);
    if (refusal)
        answer_later(self, (struct answer){requester}, refusal);
    tl_socket_finish_message(router, &frame);
    return size < 0 ? 0 : size;
}

/* What a lost host was asked to do has failed, but a wait for its records is simply over. */
static void drop_lost_hosts(tl_collector *self)
{
    for (tl_host *host; (host = tl_hosts_next_lost(&self->hosts));) {
        int64_t id = host->id;
        begin_writing(self);
        tl_hosts_drop(&self->hosts, host);
        tl_error reason = {""};
        (void)check_contact(self, id, &reason);
        for (tl_pending_request *pending;
             (pending = tl_pending_requests_take(&self->pending, id, 0));) {
            const Tapline__Control *control =
                tl_pending_request_control(pending, &self->request_arena);
            bool flush = control && control->kind_case == TAPLINE__CONTROL__KIND_FLUSH;
            finish_pending_request(self, pending, flush ? "" : reason.text, false);
        }
    }
}

/* ---- Transactions ---- */

/* Takes from this home and from other hosts in turn, for as much as one transaction should hold. */
static void take_requests(tl_collector *self)
{
    int64_t deadline = tl_clock() + TRANSACTION_TIME;
    for (size_t bytes = 0; bytes < TRANSACTION_BYTES && tl_clock() < deadline &&
                           self->answers.size < TRANSACTION_ANSWERS * sizeof(struct answer);) {
        int local = take_request(self, self->router),
            remote = take_request(self, self->listener.router);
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
static void roll_back(tl_collector *self, int cause, tl_error *failure)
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
    /* The rows of the hosts may be among what was lost, so each must say Hello again. */
    tl_buffer_clear(&self->hosts.list);
}

static void finish_transaction(tl_collector *self)
{
    if (self->writing)
        tl_store_run(self->store, "COMMIT");
    tl_error failure;
    int result = tl_store_check(self->store, &failure);
    if (result < 0) {
        roll_back(self, result, &failure);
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
    bool asked = await_requests(self, tl_maintenance_wait_ms(&self->maintenance, timeout_ms));
    if (asked)
        take_requests(self);
    if (self->listener.router && (tl_clock() >= self->host_check_clock || self->pending.first)) {
        self->host_check_clock = tl_clock() + HOST_CHECK_INTERVAL;
        tl_listener_refresh(&self->listener);
        drop_lost_hosts(self);
    }
    bool queued = self->writing && tl_store_int(self->store, "SELECT 1 FROM pending_steps");
    if (asked || self->writing) {
        finish_transaction(self);
        self->busy_clock = tl_clock();
    }
    tl_maintenance_step(&self->maintenance);
    return queued;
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
    result = result ?: bind_in_home(self->router, home, TL_REQUEST_SOCKET, error);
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
    tl_indexer_free(&self->maintenance.indexer);
    tl_writer_free(self->writer);
    tl_store_close(self->store);
    tl_arena_free(&self->request_arena);
    tl_arena_free(&self->arena);
    tl_buffer_free(&self->answers);
    tl_buffer_free(&self->changed_runs);
    free(self);
}
