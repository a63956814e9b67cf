#include "collector/ingest/requests.h"

#include <sys/param.h>

#include "collector/ingest/catalog.h"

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
    Tapline__Reply reply = TAPLINE__REPLY__INIT;
    reply.error = "the collector is out of memory";
    tl_router_send(&answer.requester, &reply);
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
    answer_later(self, answer, written.complaint.text);
    note_change(self, written.run);
    self->ended_run |= written.ended_run;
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
        self->ended_run |= nobody || !control->stop_run->owner;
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
    self->ended_run |= request->kind_case == TAPLINE__REQUEST__KIND_STOP_RUN && change->number;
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

/* Both return why it is refused, or NULL. */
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

int tl_collector_take_request(tl_collector *self, void *router)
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

void tl_collector_drop_lost_hosts(tl_collector *self)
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
