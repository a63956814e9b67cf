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
    tl_json_column(out, "observedTimeUnixNano", row,
                   TL_OTLP_TIME); /* it is recorded as it occurs */
    tl_buffer_printf(out, ",\"severityNumber\":%d,\"body\":{",
                     sqlite3_column_int(row, TL_OTLP_SEVERITY));
    tl_json_column(out, "stringValue", row, TL_OTLP_MESSAGE);
    tl_json_end_object(out);
    add_attributes(out, row, TL_OTLP_EVENT_ID, sqlite3_column_count(row));
    tl_json_end_object(out);
}

/* OTLP forbids sending again what a partial success has rejected. With nothing rejected, its
 * message is a warning. */
static bool read_warning(const tl_http *http, tl_error *what)
{
    tl_span text = tl_http_answer(http);
    json_t *answer = json_loadb(text.data, text.size, 0, NULL);
    const json_t *partial = json_object_get(answer, "partialSuccess");
    const json_t *spans = json_object_get(partial, "rejectedSpans");
    const json_t *count = spans ?: json_object_get(partial, "rejectedLogRecords");
    long long rejected = json_is_string(count) ? strtoll(json_string_value(count), NULL, 10)
                                               : json_integer_value(count);
    tl_span message = tl_span_of(json_string_value(json_object_get(partial, "errorMessage")));
    if (rejected > 0)
        tl_error_set(what, "%s rejected %lld %s for good", tl_http_url(http), rejected,
                     spans ? "spans" : "log records");
    else
        tl_error_set(what, "%s took the batch with a warning", tl_http_url(http));
    tl_http_quote(http, message, what);
    json_decref(answer);
    return rejected > 0 || message.size > 0;
}

static const tl_feed feeds[TL_OTLP_SIGNALS] = {
    {"spans", TL_OF_CHANGES, TL_FEED_SPANS, "", FULL_SIZE, add_span, ENDING},
    {"logs", TL_OF_EVENTS, TL_FEED_LOGS, "", FULL_SIZE, add_log, ENDING},
};

const tl_target tl_target_otlp = {"otlp", "application/json", feeds, TL_COUNT(feeds),
                                  .read_warning = read_warning};

/* ---- The standard variables ---- */

#define PREFIX "OTEL_EXPORTER_OTLP_"

typedef struct {
    const char *name, *value;
    bool of_signal;
} variable;

/* A signal's own variable comes before the general one, and an empty one counts as unset. */
static variable read_variable(const char *signal, const char *option, tl_arena *arena)
{
    const char *own = tl_arena_printf(arena, PREFIX "%s_%s", signal, option) ?: "";
    const char *value = getenv(own);
    if (value && *value)
        return (variable){own, value, true};
    const char *general = tl_arena_printf(arena, PREFIX "%s", option) ?: "";
    value = getenv(general);
    return (variable){general, value && *value ? value : NULL};
}

static int read_options(const char *signal, tl_http_options *options, tl_arena *arena,
                        tl_error *error)
{
    variable headers = read_variable(signal, "HEADERS", arena);
    options->header_pairs = headers.value;
    options->header_pairs_name = headers.name;
    options->other_ca_file = read_variable(signal, "CERTIFICATE", arena).value;
    options->client_certificate = read_variable(signal, "CLIENT_CERTIFICATE", arena).value;
    options->client_key = read_variable(signal, "CLIENT_KEY", arena).value;

    variable timeout = read_variable(signal, "TIMEOUT", arena);
    char *end = "";
    options->milliseconds = timeout.value ? strtoll(timeout.value, &end, 10) : 0;
    if (*end || options->milliseconds < 0 || options->milliseconds > INT32_MAX)
        return tl_fail(error, -EINVAL, "%s must be a number of milliseconds", timeout.name);

    variable compression = read_variable(signal, "COMPRESSION", arena);
    options->gzip = strcasecmp(compression.value ?: "", "gzip") == 0;
    if (!options->gzip && strcasecmp(compression.value ?: "none", "none") != 0)
        return tl_fail(error, -EINVAL, "%s must be gzip or none", compression.name);
    return 0;
}

/* Gives a signal's endpoint, and the URL that it was made from. */
static int find_endpoint(const char *signal, const char *path, const char **url,
                         const char **endpoint, tl_arena *arena, tl_error *error)
{
    variable found = *url ? (variable){.value = *url} : read_variable(signal, "ENDPOINT", arena);
    variable protocol = read_variable(signal, "PROTOCOL", arena);
    /* The endpoint of http/protobuf takes JSON too. */
    if (!*url && protocol.value && strncasecmp(protocol.value, "http/", strlen("http/")) != 0)
        return tl_fail(error, -EINVAL,
                       "Tapline sends OTLP over HTTP, which %s rules out; give the URL of the "
                       "HTTP port, which is usually 4318",
                       protocol.name);
    const char *text = found.value ?: "http://localhost:4318";
    size_t size = strlen(text);
    while (!found.of_signal && size > 0 && text[size - 1] == '/')
        size--;
    *url = tl_arena_copy(arena, text, size);
    *endpoint = *url && !found.of_signal ? tl_arena_printf(arena, "%s%s", *url, path) : *url;
    return *endpoint ? 0 : tl_fail_memory(error);
}

int tl_otlp_open(tl_forwarding *self, const tl_http_options *given, tl_arena *arena,
                 tl_error *error)
{
    static const char *const signals[] = {"TRACES", "LOGS"}, *const paths[] = {"/v1/traces",
                                                                               "/v1/logs"};
    const char *urls[TL_OTLP_SIGNALS] = {given->url, given->url};
    for (size_t i = 0; i < TL_OTLP_SIGNALS; i++) {
        tl_http_options options = *given;
        options.is_endpoint = true;
        int result = find_endpoint(signals[i], paths[i], &urls[i], &options.url, arena, error);
        result = result ?: read_options(signals[i], &options, arena, error);
        result =
            result ?: tl_http_open(&options, self->target->content_type, &self->signals[i], error);
        if (result < 0)
            return result;
    }
    self->url =
        strcmp(urls[0], urls[1]) ? tl_arena_printf(arena, "%s %s", urls[0], urls[1]) : urls[0];
    return self->url ? 0 : tl_fail_memory(error);
}
