#include "collector/forward/metrics.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "collector/answers/feeds.h"
#include "collector/answers/health/health.h"
#include "collector/web/access.h"
#include "lazy/microhttpd.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"

enum { CONNECTIONS_MAX = 32, IDLE_SECONDS = 60 };

static void add_heading(const char *name, const char *help, tl_buffer *out)
{
    tl_buffer_printf(out, "# HELP tapline_%1$s %2$s\n# TYPE tapline_%1$s gauge\n", name, help);
}

static void add_label_value(tl_span text, tl_buffer *out)
{
    tl_buffer valid = {0};
    tl_escape(text, TL_ESCAPE_INVALID, &valid);
    for (size_t i = 0; i < valid.size; i++) {
        char byte = valid.data[i];
        tl_buffer_add(out, "\\", byte == '\\' || byte == '"' || byte == '\n');
        tl_buffer_add(out, byte == '\n' ? "n" : &byte, 1);
    }
    out->failed |= valid.failed;
    tl_buffer_free(&valid);
}

typedef struct {
    const char *name;
    tl_buffer *out;
} metric;

static bool add_sample(void *context, sqlite3_stmt *row)
{
    const metric *self = context;
    tl_buffer_printf(self->out, "tapline_%s", self->name);
    for (int i = 1; i < sqlite3_column_count(row); i++) {
        tl_buffer_printf(self->out, "%s%s=\"", i == 1 ? "{" : "\",", sqlite3_column_name(row, i));
        add_label_value(tl_sql_column_span(row, i), self->out);
    }
    tl_buffer_printf(self->out, "\"} %s\n", tl_sql_column_text(row, 0) ?: "0");
    return true;
}

/* Every state has a sample, so that a series does not come and go with the state. */
static int add_health(tl_store *store, tl_buffer *out, tl_error *error)
{
    tl_health health;
    int result = tl_health_read(&health, store, NULL, tl_wall_time(), error);
    add_heading("health", "1 for the state that the package is in, and 0 for the others.", out);
    for (size_t i = 0; i < health.count; i++)
        for (tl_health_state state = 0; state < TL_HEALTH_STATES; state++) {
            tl_buffer_add_text(out, "tapline_health{package=\"");
            add_label_value(tl_span_of(health.packages[i].package), out);
            tl_buffer_printf(out, "\",state=\"%s\"} %d\n", tl_health_words[state],
                             state == health.packages[i].state);
        }
    tl_health_free(&health);
    return result;
}

int tl_metrics_write(tl_store *store, int64_t spool_bytes, tl_buffer *out, tl_error *error)
{
    add_heading("spool_bytes", "The size of this machine's spool.", out);
    tl_buffer_printf(out, "tapline_spool_bytes %lld\n", (long long)spool_bytes);
    int result = store && !tl_store_is_old(store) ? add_health(store, out, error) : 0;
    if (result < 0)
        return result;
    for (const tl_gauge *gauge = tl_gauges; store && gauge->name; gauge++) {
        add_heading(gauge->name, gauge->help, out);
        tl_gauge_read(gauge, store, add_sample, &(metric){gauge->name, out});
    }
    return out->failed ? tl_fail_memory(error) : store ? tl_store_check(store, error) : 0;
}

/* Returns why not, or NULL. A page in this user's browser comes under its own site's name. */
static const char *refuse(const tl_metrics_server *self, struct MHD_Connection *connection)
{
    const char *authorization =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    if (self->open || (self->token && tl_access_bears(authorization, self->token)) ||
        (tl_access_check_site(host, NULL, NULL) == 0 && tl_access_is_this_user(connection)))
        return NULL;
    return "send `Authorization: Bearer` with the " TL_METRICS_TOKEN_VARIABLE
           " that `tapline metrics` was started with, or start it with --open";
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *address,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **state)
{
    (void)version, (void)piece, (void)state;
    *piece_size = 0;
    tl_buffer text = {0};
    tl_error error = {"only GET /metrics is served"};
    unsigned status = MHD_HTTP_NOT_FOUND;
    const tl_metrics_server *self = server;
    const char *refusal = refuse(self, connection);
    if (refusal)
        status = MHD_HTTP_UNAUTHORIZED;
    else if (strcmp(method, "GET") == 0 && strcmp(address, "/metrics") == 0)
        status = self->gather(&text, &error) < 0 ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_OK;
    tl_span body =
        status == MHD_HTTP_OK ? tl_buffer_span(&text) : tl_span_of(refusal ?: error.text);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    tl_buffer_free(&text);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    if (refusal)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

int tl_metrics_serve(const tl_metrics_server *self, tl_error *error)
{
    const char *address = self->address;
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    char host[256] = "127.0.0.1", *end;
    int brackets = *address == '[';
    if (colon)
        snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                 address + brackets);
    if (!*host || strcmp(host, "*") == 0) /* as Prometheus and `serve` spell it */
        snprintf(host, sizeof host, "0.0.0.0");
    struct addrinfo *place;
    if (strtoul(port, &end, 10) > UINT16_MAX || end == port || *end ||
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &place) != 0)
        return tl_fail(error, -EINVAL, "--listen takes PORT or HOST:PORT, not '%s'", address);
    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | (place->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0), 0,
        NULL, NULL, answer, (void *)self,
        MHD_OPTION_SOCK_ADDR, place->ai_addr,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    /* clang-format on */
    int result = daemon ? MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port
                        : tl_fail_errno(error, "cannot listen on %s", address);
    freeaddrinfo(place);
    return result;
}
