/* http.h - posting to one server, with credentials that are never shown. */
#ifndef TL_FORWARD_HTTP_H
#define TL_FORWARD_HTTP_H

#include <stdatomic.h>

#include "proto/base/buffer.h"

/* Holds lines of `Name: value`, as a headers file does. */
#define TL_HEADERS_VARIABLE "TAPLINE_HEADERS"
#define TL_CA_VARIABLE      "TAPLINE_CA_FILE"

typedef struct tl_http tl_http;

typedef struct {
    const char *url;
    const char *headers_file; /* NULL for TL_HEADERS_VARIABLE */
    const char *ca_file;      /* NULL for TL_CA_VARIABLE, or else the system's certificates */
    const char *if_missing;   /* what else status 404 may mean, or NULL */

    /* What a protocol's own variables say. The headers and `other_ca_file` give way to those above.
     */
    const char *header_pairs, *header_pairs_name; /* `name=value,name=value`, percent-encoded */
    const char *other_ca_file, *client_certificate, *client_key;
    bool is_endpoint; /* the URL is used as it is, with any final slash */
    bool gzip;

    /* A webhook's URL is its credential. Only its server is ever shown, and it has no headers. */
    bool is_webhook;
    const char *proxy, *no_proxy; /* NULL for libcurl's variables */
    int64_t milliseconds;         /* that a request may take; 0 for five minutes */
    const atomic_bool *stopping;  /* if it is given and set, a request is given up */
} tl_http_options;

/* Refuses a URL that could hold a credential, unless it is a webhook's. Nothing is sent yet. */
int tl_http_open(const tl_http_options *options, const char *content_type, tl_http **http,
                 tl_error *error);
void tl_http_close(tl_http *self);

/* A second connection like `first`, for another thread, or NULL. Close it before `first`. */
tl_http *tl_http_clone(const tl_http *first);

/* As it may be shown, with no final slash. */
const char *tl_http_url(const tl_http *self);

/* Posts to the URL with `path` after it. Returns -EAGAIN for a failure that may pass, -EREMOTEIO
 * for 408 and 500, which some protocols retry and others do not, -EMSGSIZE for a body that is too
 * large, and -ENOMSG for one that is refused for what it holds. */
int tl_http_post(tl_http *self, const char *path, tl_span body, tl_error *error);

/* Asks with GET, with `text` percent-encoded after `path`. It fails as a post does. */
int tl_http_get(tl_http *self, const char *path, tl_span text, tl_error *error);

/* Posts where success has no body. Once ClickHouse has sent a 200, it reports a failure there. */
int tl_http_post_expect_empty(tl_http *self, const char *path, tl_span body, tl_error *error);

/* These give the last answer's body, and its Retry-After in nanoseconds. */
tl_span tl_http_answer(const tl_http *self);
int64_t tl_http_retry_after(const tl_http *self);

/* Adds a server's words to an error, unless they repeat a credential. */
void tl_http_quote(const tl_http *self, tl_span words, tl_error *error);

#endif
