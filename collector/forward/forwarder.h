/* forwarder.h - sends the store to a target in batches, and tries again after a failure.
 *
 * A forwarder only reads the store, and holds no transaction while it waits for its target. Its
 * positions move, by a request to the collector, once the target has taken a batch. So a batch may
 * arrive twice, and none is skipped. */
#ifndef TL_FORWARD_FORWARDER_H
#define TL_FORWARD_FORWARDER_H

#include "collector/answers/feeds.h"
#include "collector/client/client.h"
#include "collector/forward/http.h"
#include "proto/value/json_writer.h"

/* The body of one request, as it is made. */
typedef struct {
    tl_store *store;
    const void *detail; /* the feed's */
    tl_buffer body;
    size_t rows;   /* added so far */
    int64_t group; /* these two are for the feed's own use; 0 and empty at first */
    tl_buffer memo;
    int result; /* a feed's failure, which `error` explains */
    tl_error error;
} tl_payload;

/* Adds a column to a body in JSON, as a string. The key is a literal, so it need not be escaped. */
#define tl_json_column(out, key, row, column)                                                      \
    (tl_json_key(out, NULL), tl_buffer_add_text(out, "\"" key "\":"),                              \
     tl_json_string(tl_sql_column_span(row, column), out))

/* One kind of thing that a target is sent. */
typedef struct {
    const char *name;
    tl_feed_source source;
    tl_feed_query query;
    const char *path; /* after the URL */
    size_t full_size; /* a body this large takes no further id */
    void (*add)(tl_payload *payload, sqlite3_stmt *row);
    const char *ending; /* of a body */
    const void *detail;
} tl_feed;

typedef struct {
    const char *name;
    const char *content_type;
    const tl_feed *feeds;
    size_t feed_count;
    bool retries_500;
    bool answers_empty;   /* see tl_http_post_expect_empty */
    bool takes_any_order; /* so two batches can be on their way at once */

    /* May be NULL. Returns true, and says what, if an answer of 200 has a rejection or a warning.
     */
    bool (*read_warning)(const tl_http *http, tl_error *what);
} tl_target;

extern const tl_target tl_target_otlp, tl_target_openlineage;

enum { TL_OTLP_SIGNALS = 2 };

typedef struct {
    const tl_target *target;
    const char *url; /* as it is shown, and as its positions are stored */
    tl_http *http;   /* or NULL, if each of the feeds has its own in `signals` */
    tl_http *signals[TL_OTLP_SIGNALS];
    tl_store *store;
    tl_client *client;
    bool rows;       /* send the feeds of blocks too */
    bool once;       /* return when what the store had at the start is sent */
    bool skip;       /* go past a batch that the target will never take */
    int64_t retries; /* in a row, before giving up */
    void (*say)(const char *format, ...) TL_PRINTF(1);
} tl_forwarding;

/* Sets `url` and `signals` from the OTEL_EXPORTER_OTLP_* variables, which give way to what is in
 * `given`. The caller closes the signals, also after a failure. */
int tl_otlp_open(tl_forwarding *self, const tl_http_options *given, tl_arena *arena,
                 tl_error *error);

int tl_forward(const tl_forwarding *options, tl_error *error);

/* Removes the positions of this target and URL. */
int tl_forward_forget(const tl_forwarding *options, tl_error *error);

#endif
