#include "collector/ingest/relay.h"

#include <stdlib.h>

#include "proto/base/clock.h"

#define REASSURE_INTERVAL (500 * TL_MILLISECOND)

int tl_relay_add(tl_relay *self, const tl_asker *asker, Tapline__Control control, int64_t number,
                 int64_t host)
{
    tl_errand *errand = calloc(1, sizeof *errand);
    if (!errand)
        return -ENOMEM;
    errand->asker = *asker;
    errand->number = number;
    errand->host = host;
    errand->token = control.token = ++self->last_token;
    tl_wire_pack(&control.base, &errand->control);
    if (errand->control.failed) {
        tl_errand_free(errand);
        return -ENOMEM;
    }
    tl_errand **end = &self->errands;
    while (*end)
        end = &(*end)->next;
    *end = errand;
    return 0;
}

void tl_relay_greet(tl_relay *self, int64_t host)
{
    for (tl_errand *errand = self->errands; errand; errand = errand->next)
        errand->sent &= errand->host != host;
}

Tapline__Control *tl_errand_control(const tl_errand *self, tl_arena *arena)
{
    return tl_wire_unpack(&tapline__control__descriptor, tl_buffer_span(&self->control), arena);
}

void tl_relay_dispatch(tl_relay *self)
{
    tl_arena arena = {0};
    for (tl_errand *errand = self->errands; errand; errand = errand->next) {
        tl_host *host =
            errand->host && !errand->sent ? tl_hosts_find(self->hosts, errand->host) : NULL;
        bool due = !errand->sent && (errand->host ? host != NULL : self->shipper.size > 0);
        Tapline__Control *control = due ? tl_errand_control(errand, &arena) : NULL;
        if (!control)
            continue;
        int result = tl_router_send(host ? &host->connection : &self->shipper,
                                    &TL_REPLY(CONTROL, control, control));
        errand->sent = result == 0;
        if (host && result == -EHOSTUNREACH)
            host->gone = true;
    }
    tl_arena_free(&arena);
}

void tl_relay_reassure(tl_relay *self)
{
    int64_t now = tl_clock();
    if (now < self->reassured_clock + REASSURE_INTERVAL)
        return;
    self->reassured_clock = now;
    for (const tl_errand *errand = self->errands; errand; errand = errand->next)
        if (!errand->host) /* commits say nothing of how another host is getting on */
            tl_router_send(&errand->asker, &TL_REPLY(WORKING, working, TL_EMPTY));
}

tl_errand *tl_relay_take(tl_relay *self, int64_t host, uint64_t token)
{
    for (tl_errand **link = &self->errands; *link; link = &(*link)->next) {
        tl_errand *errand = *link;
        if (errand->host == host && (!token || errand->token == token)) {
            *link = errand->next;
            return errand;
        }
    }
    return NULL;
}

void tl_errand_free(tl_errand *self)
{
    tl_buffer_free(&self->control);
    free(self);
}

void tl_relay_fail_all(tl_relay *self, const char *error)
{
    while (self->errands) {
        tl_errand *errand = self->errands;
        self->errands = errand->next;
        Tapline__Reply reply = TAPLINE__REPLY__INIT;
        reply.error = (char *)error;
        if (error)
            tl_router_send(&errand->asker, &reply);
        tl_errand_free(errand);
    }
}
