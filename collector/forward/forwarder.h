/* forwarder.h - the cursor and the retry loop that all targets share.
 *
 * A forwarder only reads the store, and holds no transaction while it waits for its target. Its
 * positions move, by a request to the collector, once the target has taken a batch. So a batch may
 * arrive twice, and none is skipped. */
#ifndef TL_FORWARD_FORWARDER_H
#define TL_FORWARD_FORWARDER_H

#include "collector/client/client.h"
#include "collector/forward/http.h"
#include "collector/store/store.h"
#include "proto/value/json_text.h"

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

/* For a feed in JSON: adds `before`, and then a column as a string. */
static inline void tl_json_column(const char *before, sqlite3_stmt *row, int column, tl_buffer *out)
{
    tl_buffer_add_text(out, before);
    tl_json_string(tl_sql_column_span(row, column), out);
}

/* The tables whose ids only rise. Rows are sent only when they are asked for. */
typedef enum { TL_OF_CHANGES, TL_OF_EVENTS, TL_OF_BLOCKS, TL_FEED_SOURCES } tl_feed_source;

/* One kind of thing that a target is sent. */
typedef struct {
    const char *name;
    tl_feed_source source;
    const char *sql;  /* rows in the order of their first column, an id of `source` */
    const char *path; /* after the URL */
    size_t full_size; /* a body this large takes no further id */
    void (*add)(tl_payload *payload, sqlite3_stmt *row);
    const char *ending; /* of a body */
    const void *detail;
} tl_feed;

/* A feed's statement selects from its source, joins what it needs, and ends with TL_IN_TURN. */
#define TL_CHANGES        " FROM changes c CROSS JOIN runs r ON r.id = c.run"
#define TL_IN_TURN(table) " WHERE " table ".id > ?1 AND " table ".id <= ?2 ORDER BY " table ".id"

typedef struct {
    const char *name;
    const char *content_type;
    const tl_feed *feeds;
    size_t feed_count;
    bool retries_500;
    bool is_silent;       /* see tl_http_post_for_silence */
    bool takes_any_order; /* so two batches can be on their way at once */

    /* May be NULL. Returns true, and says what, if an answer of 200 turned something down. */
    bool (*turned_down)(const tl_http *http, tl_error *what);
} tl_target;

extern const tl_target tl_target_otlp, tl_target_openlineage;

typedef struct {
    const tl_target *target;
    tl_http *http;
    tl_store *store;
    tl_client *client;
    bool rows;       /* send the feeds of blocks too */
    bool once;       /* return when what the store had at the start is sent */
    bool skip;       /* go past a batch that the target will never take */
    int64_t retries; /* in a row, before giving up */
    void (*say)(const char *format, ...) TL_PRINTF(1);
} tl_forwarding;

int tl_forward(const tl_forwarding *options, tl_error *error);

/* Removes the positions of this target and URL. */
int tl_forward_forget(const tl_forwarding *options, tl_error *error);

#endif
