/* otlp.c - runs and tasks as spans, and events as logs, in the JSON form of OTLP/HTTP.
 *
 * A run is a trace, whose id is its UUID. A task's key is its span's id. */
#include <jansson.h>
#include <stdlib.h>

#include "collector/answers/runs/runs.h"
#include "collector/forward/forwarder.h"
#include "proto/value/json_text.h"

enum { FULL_SIZE = 2 << 20 };

#define SPAN_ID(task)                                                                              \
    " iif(" task ".key, printf('%016x', " task ".key), replace(substr(r.uuid, 20), '-', ''))"

/* Both statements begin with these columns. The names of their last ones are attributes' keys. */
enum { RUN = 1, SERVICE, HOST, TRACE, SPAN, OWN_COLUMNS };
#define SHARED_COLUMNS                                                                             \
    "r.id, coalesce(nullif(r.package, ''), 'unknown_service') AS 'service.name',"                  \
    " r.host AS 'host.name', replace(r.uuid, '-', '')," SPAN_ID("t")

/* clang-format off */
enum { PARENT = OWN_COLUMNS, NAME, START, END, STATUS };
static const char spans_sql[] =
    "SELECT c.id, " SHARED_COLUMNS ", (SELECT" SPAN_ID("p") " FROM tasks p WHERE p.id = t.parent),"
    " t.name, t.start_time, t.start_time + coalesce(t.duration, 0),"
    TL_SQL_STATUS("t.status") " AS 'tapline.status', r.id AS 'tapline.execution_id',"
    " t.package_path AS 'tapline.package_path', nullif(t.pass, 0) AS 'tapline.pass',"
    " t.exit_code AS 'process.exit.code'"
    TL_CHANGES " CROSS JOIN tasks t ON t.id = c.task" TL_IN_TURN("c");

enum { TIME = OWN_COLUMNS, SEVERITY, MESSAGE, EVENT_ID };
static const char logs_sql[] =
    "SELECT e.id, " SHARED_COLUMNS ", e.time,"
    " CASE WHEN e.type IN (120, 130) THEN 17 WHEN e.type = 110 THEN 13"
    "  WHEN e.type IN (30, 40, 60, 80, 90) THEN 5 ELSE 9 END, e.message,"
    " e.id AS 'tapline.event_message_id', e.type AS 'tapline.message_type',"
    " nullif(e.code, 0) AS 'tapline.message_code', e.subcomponent AS 'tapline.subcomponent',"
    " t.package_path AS 'tapline.package_path',"
    " CASE e.type WHEN 1001 THEN 'stdout' WHEN 1002 THEN 'stderr' END AS 'log.iostream'"
    " FROM events e CROSS JOIN runs r ON r.id = e.run AND r.id NOT IN imported_runs"
    " CROSS JOIN tasks t ON t.id = e.task" TL_IN_TURN("e");
/* clang-format on */

/* The first column is never NULL. OTLP writes 64-bit numbers as strings too. */
static void add_attributes(sqlite3_stmt *row, int first, int end, tl_buffer *out)
{
    for (int i = first; i < end; i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_NULL)
            continue;
        tl_buffer_add_text(out, i == first ? "\"attributes\":[{\"key\":\"" : ",{\"key\":\"");
        tl_buffer_add_text(out, sqlite3_column_name(row, i));
        tl_buffer_add_text(out, "\",\"value\":");
        tl_json_column(type == SQLITE_INTEGER ? "{\"intValue\":" : "{\"stringValue\":", row, i,
                       out);
        tl_buffer_add_text(out, "}}");
    }
    tl_buffer_add_byte(out, ']');
}

/* Opens an item. Neighbours from one run share a resource. */
static void begin_item(tl_payload *payload, sqlite3_stmt *row, const char *signal,
                       const char *items)
{
    tl_buffer *out = &payload->body;
    int64_t run = sqlite3_column_int64(row, RUN);
    if (payload->rows == 0)
        tl_buffer_printf(out, "{\"resource%s\":[", signal);
    else
        tl_buffer_add_text(out, run == payload->group ? "," : "]}]},");
    if (run != payload->group) {
        tl_buffer_add_text(out, "{\"resource\":{");
        add_attributes(row, SERVICE, HOST + 1, out);
        tl_buffer_printf(out, "},\"scope%s\":[{\"scope\":{\"name\":\"tapline\"},\"%s\":[", signal,
                         items);
    }
    payload->group = run;
    tl_json_column("{\"traceId\":", row, TRACE, out);
    tl_json_column(",\"spanId\":", row, SPAN, out);
}

#define ENDING "]}]}]}"

static void add_span(tl_payload *payload, sqlite3_stmt *row)
{
    tl_buffer *out = &payload->body;
    begin_item(payload, row, "Spans", "spans");
    tl_json_column(",\"parentSpanId\":", row, PARENT, out);
    tl_json_column(",\"kind\":1,\"name\":", row, NAME, out);
    tl_json_column(",\"startTimeUnixNano\":", row, START, out);
    tl_json_column(",\"endTimeUnixNano\":", row, END, out);
    if (strcmp(tl_sql_column_text(row, STATUS), tl_status_words[TAPLINE__STATUS__SUCCEEDED]) == 0)
        tl_buffer_add_text(out, ",\"status\":{\"code\":1");
    else
        tl_json_column(",\"status\":{\"code\":2,\"message\":", row, STATUS, out);
    tl_buffer_add_text(out, "},");
    add_attributes(row, STATUS, sqlite3_column_count(row), out);
    tl_buffer_add_byte(out, '}');
}

static void add_log(tl_payload *payload, sqlite3_stmt *row)
{
    tl_buffer *out = &payload->body;
    begin_item(payload, row, "Logs", "logRecords");
    tl_json_column(",\"timeUnixNano\":", row, TIME, out);
    tl_buffer_printf(out, ",\"severityNumber\":%d", sqlite3_column_int(row, SEVERITY));
    tl_json_column(",\"body\":{\"stringValue\":", row, MESSAGE, out);
    tl_buffer_add_text(out, "},");
    add_attributes(row, EVENT_ID, sqlite3_column_count(row), out);
    tl_buffer_add_byte(out, '}');
}

/* OTLP forbids sending again what a partial success has rejected. */
static bool turned_down(const tl_http *http, tl_error *what)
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
    {"spans", TL_OF_CHANGES, spans_sql, "/v1/traces", FULL_SIZE, add_span, ENDING},
    {"logs", TL_OF_EVENTS, logs_sql, "/v1/logs", FULL_SIZE, add_log, ENDING},
};

const tl_target tl_target_otlp = {"otlp", "application/json", feeds, TL_COUNT(feeds),
                                  .turned_down = turned_down};
