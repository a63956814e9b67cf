#include "collector/web/access.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "proto/base/clock.h"

#define TICKET_LIFE (30 * TL_SECOND)

static tl_access_token new_pass(void)
{
    tl_access_token pass;
    snprintf(pass.text, sizeof pass.text, "%08x%08x%08x%08x", arc4random(), arc4random(),
             arc4random(), arc4random());
    return pass;
}

/* Takes as long however much of a guess is right. */
static bool is_pass(const char *pass, const char *text)
{
    if (!text || strlen(text) != strlen(pass))
        return false;
    volatile int difference = 0;
    for (size_t i = 0; pass[i]; i++)
        difference |= pass[i] ^ text[i];
    return difference == 0;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

void tl_access_open(tl_access *self)
{
    *self = (tl_access){new_pass(), PTHREAD_MUTEX_INITIALIZER};
}

bool tl_access_bears(const char *authorization, const char *token)
{
    return is_pass(token, after_prefix(authorization, "Bearer "));
}

tl_access_token tl_access_issue_ticket(tl_access *self, tl_ticket_use use)
{
    tl_access_token pass = new_pass();
    pthread_mutex_lock(&self->lock);
    size_t oldest = self->issued++ % TL_TICKETS_MAX;
    self->tickets[oldest].pass = pass;
    self->tickets[oldest].use = use;
    self->tickets[oldest].expiry = tl_clock() + TICKET_LIFE;
    pthread_mutex_unlock(&self->lock);
    return pass;
}

bool tl_access_spend_ticket(tl_access *self, tl_ticket_use use, const char *ticket)
{
    bool valid = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < TL_TICKETS_MAX; i++)
        if (self->tickets[i].use == use && is_pass(self->tickets[i].pass.text, ticket)) {
            valid = tl_clock() < self->tickets[i].expiry;
            self->tickets[i].expiry = 0;
        }
    pthread_mutex_unlock(&self->lock);
    return valid;
}

/* Any port will do, since a tunnel may change it. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        const char *port = after_prefix(host, names[i]);
        if (port && (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")])))
            return true;
    }
    return false;
}

int tl_access_check_site(const char *host, const char *origin, tl_error *error)
{
    if (!is_loopback(host))
        return tl_fail(error, -EPERM, "the dashboard answers only as 127.0.0.1 or localhost");
    if (origin && strcasecmp(after_prefix(origin, "http://") ?: "", host) != 0)
        return tl_fail(error, -EPERM, "the dashboard answers only its own pages");
    return 0;
}
