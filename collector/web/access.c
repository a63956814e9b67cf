#include "collector/web/access.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "lazy/microhttpd.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

#define TICKET_LIFE (30 * TL_SECOND)

static tl_access_token new_token(void)
{
    tl_access_token token;
    snprintf(token.text, sizeof token.text, "%08x%08x%08x%08x", arc4random(), arc4random(),
             arc4random(), arc4random());
    return token;
}

/* Takes as long however much of a guess is right. */
static bool is_token(const char *token, const char *text)
{
    if (!text || strlen(text) != strlen(token))
        return false;
    volatile int difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= token[i] ^ text[i];
    return difference == 0;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

void tl_access_open(tl_access *self)
{
    *self = (tl_access){new_token(), new_token(), PTHREAD_MUTEX_INITIALIZER};
}

static int write_tokens(const tl_access *self, const char *file, tl_error *error)
{
    char text[2 * sizeof self->token.text + 1];
    snprintf(text, sizeof text, "%s\n%s\n", self->token.text, self->read_only_token.text);
    tl_output output = {0};
    int result = tl_output_open(&output, file, 0600, error);
    output.durable = true;
    result = result ?: tl_output_write(&output, text, strlen(text), error);
    result = result ?: tl_output_keep_new(&output, error);
    tl_output_close(&output);
    return result;
}

int tl_access_keep_tokens(tl_access *self, const tl_home *home, tl_error *error)
{
    tl_file_name file = tl_home_file(home, "dashboard.tokens");
    int result = tl_home_create(home, error);
    if (result == 0 && access(file.text, F_OK) < 0)
        result = write_tokens(self, file.text, error);
    if (result < 0 && result != -EEXIST)
        return result;

    char text[128], *full = self->token.text, *read_only = self->read_only_token.text;
    if ((result = tl_read_start(file.text, text, sizeof text)) < 0) {
        tl_error_set_system(error, result, "cannot read %s", file.text);
        return result;
    }
    if (sscanf(text, "%32[0-9a-f] %32[0-9a-f]", full, read_only) != 2 ||
        strlen(full) + strlen(read_only) != 2 * (sizeof self->token.text - 1) ||
        strcmp(full, read_only) == 0)
        return tl_fail(error, -EINVAL, "%s does not hold two tokens; delete it to get new ones",
                       file.text);
    return 0;
}

bool tl_access_bears(const char *authorization, const char *token)
{
    return is_token(token, after_prefix(authorization, "Bearer "));
}

tl_access_token tl_access_issue_ticket(tl_access *self, tl_ticket_use use)
{
    tl_access_token token = new_token();
    pthread_mutex_lock(&self->lock);
    size_t oldest = self->issued++ % TL_TICKETS_MAX;
    self->tickets[oldest].token = token;
    self->tickets[oldest].use = use;
    self->tickets[oldest].expiry = tl_clock() + TICKET_LIFE;
    pthread_mutex_unlock(&self->lock);
    return token;
}

bool tl_access_spend_ticket(tl_access *self, tl_ticket_use use, const char *ticket)
{
    bool valid = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < TL_TICKETS_MAX; i++)
        if (self->tickets[i].use == use && is_token(self->tickets[i].token.text, ticket)) {
            valid = tl_clock() < self->tickets[i].expiry;
            self->tickets[i].expiry = 0;
        }
    pthread_mutex_unlock(&self->lock);
    return valid;
}

/* Any port will do, since a tunnel may change it. */
static bool is_own_host(const tl_site *site, const char *host)
{
    const char *const names[] = {"127.0.0.1", "localhost", "[::1]", site->host};
    for (size_t i = 0; i < TL_COUNT(names) && *names[i]; i++) {
        const char *port = after_prefix(host, names[i]);
        if (port && (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")])))
            return true;
    }
    return false;
}

int tl_access_check_site(const char *host, const char *origin, tl_error *error)
{
    return tl_access_check_site_behind(&(tl_site){0}, host, origin, error);
}

int tl_access_check_site_behind(const tl_site *site, const char *host, const char *origin,
                                tl_error *error)
{
    if (!is_own_host(site, host))
        return tl_fail(
            error, -EPERM,
            "the dashboard answers only as 127.0.0.1 or localhost, or as the host of its --url");
    bool is_site = origin && *site->origin && strcasecmp(origin, site->origin) == 0;
    if (origin && !is_site && strcasecmp(after_prefix(origin, "http://") ?: "", host) != 0)
        return tl_fail(error, -EPERM, "the dashboard answers only its own pages");
    return 0;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

static void describe(const address *end, __be16 *port, __be32 host[4])
{
    *port = end->v4.sin_port; /* both kinds have it in one place */
    if (end->any.sa_family == AF_INET6)
        memcpy(host, &end->v6.sin6_addr, sizeof end->v6.sin6_addr);
    else
        *host = end->v4.sin_addr.s_addr;
}

/* Asks for the socket whose own end is our far one; see sock_diag(7). */
bool tl_access_is_this_user(struct MHD_Connection *connection)
{
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    address near = {0}, far = {0};
    if (getsockname(fd, &near.any, &(socklen_t){sizeof near}) < 0 ||
        getpeername(fd, &far.any, &(socklen_t){sizeof far}) < 0)
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {far.any.sa_family, IPPROTO_TCP,
         .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    describe(&far, &question.body.id.idiag_sport, question.body.id.idiag_src);
    describe(&near, &question.body.id.idiag_dport, question.body.id.idiag_dst);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool answered = send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    /* A listener can match too, and a socket that is closing shows as root's. */
    return answered && answer.body.idiag_state == TCP_ESTABLISHED &&
           answer.body.idiag_uid == geteuid();
}
