/* otlp.c - runs and tasks as spans, and events as logs, in the JSON form of OTLP/HTTP.
 *
 * A run is a trace, whose id is its UUID. A task's key is its span's id. */
#include <jansson.h>
#include <stdlib.h>

#include "collector/answers/runs/runs.h"
#include "collector/forward/forwarder.h"

enum { FULL_SIZE = 2 << 20 };

/* Closes the items, their scope, their resource and the body. */
#define ENDING "]}]}]}"

/* OTLP writes 64-bit numbers as strings too. The fixed text is added whole, because escaping each
 * key with the JSON writer costs a quarter more instructions for a log. */
static void add_attributes(tl_buffer *out, sqlite3_stmt *row, int first, int end)
{
    tl_json_key(out, NULL);
    tl_buffer_add_text(out, "\"attributes\":[");
    for (int i = first; i < end; i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_NULL)
            continue;
        tl_json_key(out, NULL);
        tl_buffer_add_text(out, "{\"key\":\"");
        tl_buffer_add_text(out, sqlite3_column_name(row, i));
        tl_buffer_add_text(out, type == SQLITE_INTEGER ? "\",\"value\":{\"intValue\":"
                                                       : "\",\"value\":{\"stringValue\":");
        tl_json_string(tl_sql_column_span(row, i), out);
        tl_buffer_add_text(out, "}}");
    }
    tl_json_end_array(out);
}

/* Opens an item. Neighbours from one run share a resource. */
static void begin_item(tl_payload *payload, sqlite3_stmt *row, const char *resources,
                       const char *scopes, const char *items)
{
    tl_buffer *out = &payload->body;
    int64_t run = sqlite3_column_int64(row, TL_OTLP_RUN);
    if (payload->rows == 0) {
        tl_json_begin_object(out, NULL);
        tl_json_begin_array(out, resources);
    } else if (run != payload->group) {
        tl_buffer_add(out, ENDING, strlen("]}]}")); /* as far as the resource */
    }
    if (run != payload->group) {
        tl_json_begin_object(out, NULL);
        tl_json_begin_object(out, "resource");
        add_attributes(out, row, TL_OTLP_SERVICE, TL_OTLP_HOST + 1);
        tl_json_end_object(out);
        tl_json_begin_array(out, scopes);
        tl_json_begin_object(out, NULL);
        tl_json_begin_object(out, "scope");
        tl_json_text(out, "name", "tapline");
        tl_json_end_object(out);
        tl_json_begin_array(out, items);
    }
    payload->group = run;
    tl_json_begin_object(out, NULL);
    tl_json_column(out, "traceId", row, TL_OTLP_TRACE);
    tl_json_column(out, "spanId", row, TL_OTLP_SPAN);
}

static void add_span(tl_payload *payload, sqlite3_stmt *row)
{
    enum { KIND_INTERNAL = 1, STATUS_OK = 1, STATUS_ERROR = 2 };
    tl_buffer *out = &payload->body;
    begin_item(payload, row, "resourceSpans", "scopeSpans", "spans");
    tl_json_column(out, "parentSpanId", row, TL_SPAN_PARENT);
    tl_json_int(out, "kind", KIND_INTERNAL);
    tl_json_column(out, "name", row, TL_SPAN_NAME);
    tl_json_column(out, "startTimeUnixNano", row, TL_SPAN_START);
    tl_json_column(out, "endTimeUnixNano", row, TL_SPAN_END);
    const char *status = tl_sql_column_text(row, TL_SPAN_STATUS);
    bool succeeded = strcmp(status, tl_status_words[TAPLINE__STATUS__SUCCEEDED]) == 0;
    tl_json_begin_object(out, "status");
    tl_json_int(out, "code", succeeded ? STATUS_OK : STATUS_ERROR);
    if (!succeeded)
        tl_json_text(out, "message", status);
    tl_json_end_object(out);
    add_attributes(out, row, TL_SPAN_STATUS, sqlite3_column_count(row));
    tl_json_end_object(out);
}

static void add_log(tl_payload *payload, sqlite3_stmt *row)
{
    tl_buffer *out = &payload->body;
    begin_item(payload, row, "resourceLogs", "scopeLogs", "logRecords");
    tl_json_column(out, "timeUnixNano", row, TL_OTLP_TIME);
    tl_buffer_printf(out, ",\"severityNumber\":%d,\"body\":{",
                     sqlite3_column_int(row, TL_OTLP_SEVERITY));
    tl_json_column(out, "stringValue", row, TL_OTLP_MESSAGE);
    tl_json_end_object(out);
    add_attributes(out, row, TL_OTLP_EVENT_ID, sqlite3_column_count(row));
    tl_json_end_object(out);
}

/* OTLP forbids sending again what a partial success has rejected. */
static bool read_rejections(const tl_http *http, tl_error *what)
{
    tl_span text = tl_http_answer(http);
    json_t *answer = json_loadb(text.data, text.size, 0, NULL);
    const json_t *partial = json_object_get(answer, "partialSuccess");
    const json_t *spans = json_object_get(partial, "rejectedSpans");
    const json_t *count = spans ?: json_object_get(partial, "rejectedLogRecords");
    long long rejected = json_is_string(count) ? strtoll(json_string_value(count), NULL, 10)
                                               : json_integer_value(count);
    tl_error_set(what, "%s rejected %lld %s for good", tl_http_url(http), rejected,
                 spans ? "spans" : "log records");
    tl_http_quote(http, tl_span_of(json_string_value(json_object_get(partial, "errorMessage"))),
                  what);
    json_decref(answer);
    return rejected > 0;
}

static const tl_feed feeds[] = {
    {"spans", TL_OF_CHANGES, TL_FEED_SPANS, "/v1/traces", FULL_SIZE, add_span, ENDING},
    {"logs", TL_OF_EVENTS, TL_FEED_LOGS, "/v1/logs", FULL_SIZE, add_log, ENDING},
};

const tl_target tl_target_otlp = {"otlp", "application/json", feeds, TL_COUNT(feeds),
                                  .read_rejections = read_rejections};
