#include "collector/ingest/pending_requests.h"

#include <stdlib.h>

#include "proto/base/clock.h"

#define PROGRESS_INTERVAL (500 * TL_MILLISECOND)

int tl_pending_requests_add(tl_pending_requests *self, const tl_requester *requester,
                            Tapline__Control control, int64_t number, int64_t host)
{
    tl_pending_request *pending = calloc(1, sizeof *pending);
    if (!pending)
        return -ENOMEM;
    pending->requester = *requester;
    pending->number = number;
    pending->host = host;
    pending->token = control.token = ++self->last_token;
    tl_wire_pack(&control.base, &pending->control);
    if (pending->control.failed) {
        tl_pending_request_free(pending);
        return -ENOMEM;
    }
    tl_pending_request **end = &self->first;
    while (*end)
        end = &(*end)->next;
    *end = pending;
    return 0;
}

void tl_pending_requests_greet(tl_pending_requests *self, int64_t host)
{
    for (tl_pending_request *pending = self->first; pending; pending = pending->next)
        pending->sent &= pending->host != host;
}

Tapline__Control *tl_pending_request_control(const tl_pending_request *self, tl_arena *arena)
{
    return tl_wire_unpack(&tapline__control__descriptor, tl_buffer_span(&self->control), arena);
}

void tl_pending_requests_dispatch(tl_pending_requests *self)
{
    tl_arena arena = {0};
    for (tl_pending_request *pending = self->first; pending; pending = pending->next) {
        tl_host *host =
            pending->host && !pending->sent ? tl_hosts_find(self->hosts, pending->host) : NULL;
        bool due = !pending->sent && (pending->host ? host != NULL : self->shipper.size > 0);
        Tapline__Control *control = due ? tl_pending_request_control(pending, &arena) : NULL;
        if (!control)
            continue;
        int result = tl_router_send(host ? &host->connection : &self->shipper,
                                    &TL_REPLY(CONTROL, control, control));
        pending->sent = result == 0;
        if (host && result == -EHOSTUNREACH)
            host->gone = true;
    }
    tl_arena_free(&arena);
}

void tl_pending_requests_report_progress(tl_pending_requests *self)
{
    int64_t now = tl_clock();
    if (now < self->progress_clock + PROGRESS_INTERVAL)
        return;
    self->progress_clock = now;
    for (const tl_pending_request *pending = self->first; pending; pending = pending->next)
        if (!pending->host) /* commits say nothing of how another host is getting on */
            tl_router_send(&pending->requester, &TL_REPLY(WORKING, working, TL_EMPTY));
}

tl_pending_request *tl_pending_requests_take(tl_pending_requests *self, int64_t host,
                                             uint64_t token)
{
    for (tl_pending_request **link = &self->first; *link; link = &(*link)->next) {
        tl_pending_request *pending = *link;
        if (pending->host == host && (!token || pending->token == token)) {
            *link = pending->next;
            return pending;
        }
    }
    return NULL;
}

void tl_pending_request_free(tl_pending_request *self)
{
    tl_buffer_free(&self->control);
    free(self);
}

void tl_pending_requests_fail_all(tl_pending_requests *self, const char *error)
{
    while (self->first) {
        tl_pending_request *pending = self->first;
        self->first = pending->next;
        if (error)
            tl_router_send_error(&pending->requester, error);
        tl_pending_request_free(pending);
    }
}
