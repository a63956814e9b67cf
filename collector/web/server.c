#include "collector/web/server.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/web/api.h"
#include "lazy/microhttpd.h"
#include "proto/value/json_writer.h"

enum {
    USUAL_PORT = 7470,
    CONNECTIONS_MAX = 128,
    HEAD_BYTES_MAX = 128 << 10, /* a download's query is in its address */
    BODY_BYTES_MAX = 1 << 20,
    CHUNK_BYTES = 64 << 10,
    IDLE_SECONDS = 60,
    STALLED_DOWNLOAD_SECONDS = 600,
};

#define INVITATION "/enter"

/* make/dashboards.mk builds the pages, and the assembler finds them by the compiler's -I. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"dashboards/" file "\"\n" #name            \
            "_end:\n.popsection");                                                                 \
    extern __attribute__((visibility("hidden"))) const char(name)[], name##_end[]

#define BYTES_OF(name) ((tl_span){name, (uintptr_t)name##_end - (uintptr_t)(name)})

EMBED(tl_embedded_page, "index.html");
EMBED(tl_embedded_script, "app.js");
EMBED(tl_embedded_style, "app.css");

struct tl_server {
    tl_web_shared shared;
    struct MHD_Daemon *daemon;
    int port;
};

/* ---- Responses ---- */

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response)
{
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
         "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    if (!response)
        return MHD_NO;
    bool whole = status != MHD_HTTP_UNAUTHORIZED ||
                 MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    for (size_t i = 0; i < TL_COUNT(headers); i++)
        whole = whole && MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result queued = whole ? MHD_queue_response(connection, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return queued;
}

/* The bytes are not copied: they last as long as the call, or the program. */
static struct MHD_Response *response_of(tl_span bytes)
{
    return MHD_create_response_from_buffer(bytes.size, (void *)bytes.data, MHD_RESPMEM_PERSISTENT);
}

static unsigned status_of(int code)
{
    switch (-code) {
    case EINVAL:
    case EDOM:
    case ERANGE:
        return MHD_HTTP_BAD_REQUEST;
    case EKEYREJECTED:
        return MHD_HTTP_UNAUTHORIZED;
    case EPERM:
        return MHD_HTTP_FORBIDDEN;
    case ENOENT:
        return MHD_HTTP_NOT_FOUND;
    case ENOSYS:
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    case E2BIG:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ETIME:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case EUSERS:
        return MHD_HTTP_TOO_MANY_REQUESTS;
    case ETIMEDOUT:
    case ECONNREFUSED:
    case EBUSY:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

static ssize_t read_download(void *download, uint64_t position, char *bytes, size_t size)
{
    (void)position;
    ssize_t count = tl_download_read(download, bytes, size);
    return count < 0 ? MHD_CONTENT_READER_END_WITH_ERROR : count ?: MHD_CONTENT_READER_END_OF_STREAM;
}

static enum MHD_Result send_download(struct MHD_Connection *connection, tl_download *download)
{
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, CHUNK_BYTES, read_download, download, NULL);
    if (response)
        MHD_add_response_header(response, "Content-Disposition", tl_download_disposition(download));
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)STALLED_DOWNLOAD_SECONDS);
    return respond(connection, MHD_HTTP_OK, "text/csv; charset=utf-8", response);
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, tl_api_call *call)
{
    if (call->params.result == 0 && call->download)
        return send_download(connection, call->download);
    if (call->params.result < 0) {
        tl_buffer_clear(&call->out);
        tl_json_begin_object(&call->out, NULL);
        tl_json_text(&call->out, "error", call->params.error.text);
        tl_json_end_object(&call->out);
    }
    return respond(connection,
                   call->params.result < 0 ? status_of(call->params.result) : MHD_HTTP_OK,
                   "application/json", response_of(tl_buffer_span(&call->out)));
}

/* The one page finds its view from the address. Its links to files are put under the site's path.
 */
static enum MHD_Result send_index(struct MHD_Connection *connection, tl_api_call *call)
{
    tl_span rest = BYTES_OF(tl_embedded_page);
    for (const char *link; (link = memmem(rest.data, rest.size, "/app.", strlen("/app.")));) {
        size_t size = (size_t)(link - rest.data);
        tl_buffer_printf(&call->out, "%.*s%s/", (int)size, rest.data,
                         call->shared->options.site.path);
        rest = (tl_span){link + 1, rest.size - size - 1};
    }
    tl_buffer_add(&call->out, rest.data, rest.size);
    return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                   call->out.failed ? NULL : response_of(tl_buffer_span(&call->out)));
}

static enum MHD_Result send_page(struct MHD_Connection *connection, tl_api_call *call,
                                 const char *address)
{
    tl_access *access = &call->shared->access;
    if (strcmp(address, "/app.js") == 0)
        return respond(connection, MHD_HTTP_OK, "text/javascript; charset=utf-8",
                       response_of(BYTES_OF(tl_embedded_script)));
    if (strcmp(address, "/app.css") == 0)
        return respond(connection, MHD_HTTP_OK, "text/css; charset=utf-8",
                       response_of(BYTES_OF(tl_embedded_style)));
    if (strcmp(address, INVITATION) != 0)
        return send_index(connection, call);
    tl_buffer_printf(&call->out, "%s/", call->shared->options.site.path);
    /* Other users can read the browser's command line, and might get here before it. */
    if (tl_access_is_this_user(connection) &&
        tl_access_spend_ticket(access, TL_TO_ENTER, tl_param_text(&call->params, "ticket")))
        tl_buffer_printf(&call->out, "?token=%s", access->token.text);
    struct MHD_Response *response = response_of(tl_span_of(""));
    if (response)
        MHD_add_response_header(response, "Location", tl_buffer_text(&call->out));
    return respond(connection, MHD_HTTP_SEE_OTHER, "text/plain", response);
}

/* ---- Requests ---- */

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result take_parameter(void *call, enum MHD_ValueKind kind, const char *name,
                                      size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    tl_api_call_add_parameter(call, (tl_span){name, name_size}, (tl_span){value, value_size});
    return MHD_YES;
}

static bool is_for_api(const char *address)
{
    return strncmp(address, TL_API_PREFIX, strlen(TL_API_PREFIX)) == 0;
}

static void admit(struct MHD_Connection *connection, tl_api_call *call, const char *method,
                  const char *address)
{
    tl_access *access = &call->shared->access;
    const char *authorization = header(connection, "Authorization");
    bool full = tl_access_bears(authorization, access->token.text);
    call->may_change = full && !call->shared->read_only;
    call->params.result =
        tl_access_check_site_behind(&call->shared->options.site, header(connection, "Host"),
                                    header(connection, "Origin"), &call->params.error);
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take_parameter, call);
    if (!is_for_api(address)) {
        if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
            tl_params_refuse(&call->params, -ENOSYS, "a page takes GET, not %s", method);
    } else if (!full && !tl_access_bears(authorization, access->read_only_token.text) &&
               !tl_access_spend_ticket(access, TL_TO_DOWNLOAD,
                                       tl_param_text(&call->params, "ticket"))) {
        /* The table of routes lets only a download have a ticket. */
        tl_params_refuse(&call->params, -EKEYREJECTED,
                         "the token is missing or out of date; open the address that "
                         "`tapline dashboard` printed");
    }
    if (call->params.result == 0 && is_for_api(address))
        call->ticket = tl_param_text(&call->params, "ticket");
}

/* Is called for the head, for each piece of the body, and then once more. */
static enum MHD_Result handle(void *shared, struct MHD_Connection *connection, const char *address,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **state)
{
    (void)version;
    address = tl_site_strip(&((tl_web_shared *)shared)->options.site, address);
    tl_api_call *call = *state;
    if (!call) {
        if (!(*state = call = calloc(1, sizeof *call)))
            return MHD_NO;
        call->shared = shared;
        call->socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        admit(connection, call, method, address);
        return MHD_YES;
    }
    if (*piece_size > 0) {
        if (call->body.size + *piece_size > BODY_BYTES_MAX)
            tl_params_refuse(&call->params, -E2BIG, "a request's body is at most %d MiB",
                             BODY_BYTES_MAX >> 20);
        if (call->params.result == 0)
            tl_buffer_add(&call->body, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    if (call->body.failed)
        tl_params_refuse(&call->params, -ENOMEM, "out of memory");
    if (call->params.result == 0 && !is_for_api(address))
        return send_page(connection, call, address);
    if (call->params.result == 0)
        tl_api_answer(call, method, address + strlen(TL_API_PREFIX));
    return send_answer(connection, call);
}

static void forget(void *shared, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)shared, (void)connection, (void)reason;
    tl_api_call_free(*state);
    *state = NULL;
}

/* ---- The server ---- */

/* Returns the socket, and sets the port that it got. */
static int listen_on(struct in_addr interface, int *port, tl_error *error)
{
    struct sockaddr_in place = {AF_INET, htons((uint16_t)*port), interface};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&place, sizeof place) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&place, &(socklen_t){sizeof place}) == 0) {
        *port = ntohs(place.sin_port);
        return fd;
    }
    int result = tl_fail_errno(error, "cannot listen on port %d", *port);
    tl_error_append(error, result == -EADDRNOTAVAIL
                               ? "; --bind takes an address of this machine"
                               : "; choose another with --port, or any with --port 0");
    if (fd >= 0)
        close(fd);
    return result;
}

static int serve(tl_server *self, const tl_server_options *options, tl_error *error)
{
    bool usual = options->port == TL_SERVER_USUAL_PORT;
    self->port = usual ? USUAL_PORT : options->port;
    int fd = listen_on(options->interface, &self->port, error);
    /* Links that are meant to last, and a proxy, would lead to whoever has the usual port. */
    if (fd == -EADDRINUSE && usual && !options->keep_tokens && !*options->site.origin) {
        self->port = 0;
        fd = listen_on(options->interface, &self->port, error);
    }
    if (fd < 0)
        return fd;
    /* clang-format off */
    self->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        handle, &self->shared,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_COMPLETED, forget, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    /* clang-format on */
    return self->daemon ? 0 : tl_fail_errno(error, "cannot start the HTTP server");
}

int tl_server_start(const tl_server_options *options, tl_server **server, tl_error *error)
{
    tl_server *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    int result = tl_web_shared_open(&self->shared, options, error) ?: serve(self, options, error);
    if (result < 0)
        tl_server_stop(self);
    else
        *server = self;
    return result;
}

void tl_server_stop(tl_server *self)
{
    if (!self)
        return;
    if (self->daemon)
        MHD_stop_daemon(self->daemon);
    tl_web_shared_close(&self->shared);
    free(self);
}

void tl_server_address(const tl_server *self, bool read_only, tl_buffer *out)
{
    const tl_site *site = &self->shared.options.site;
    const tl_access *access = &self->shared.access;
    if (*site->origin)
        tl_buffer_printf(out, "%s%s", site->origin, site->path);
    else
        tl_buffer_printf(out, "http://127.0.0.1:%d", self->port);
    tl_buffer_printf(out, "/?token=%s",
                     (read_only ? &access->read_only_token : &access->token)->text);
}

void tl_server_invitation(tl_server *self, tl_buffer *out)
{
    tl_buffer_printf(out, "http://127.0.0.1:%d" INVITATION "?ticket=%s", self->port,
                     tl_access_issue_ticket(&self->shared.access, TL_TO_ENTER).text);
}
