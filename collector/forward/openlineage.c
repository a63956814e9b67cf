/* openlineage.c - a RunEvent when a run begins and when it ends, with each path as an output. */
#include "collector/answers/runs/runs.h"
#include "collector/forward/forwarder.h"
#include "proto/value/json_text.h"

#define PRODUCER "\"urn:tapline\""
#define FACET(key, version, name)                                                                  \
    "\"" key "\":{\"_producer\":" PRODUCER                                                         \
    ",\"_schemaURL\":\"https://openlineage.io/spec/facets/" version "/" name ".json#/$defs/" name  \
    "\","

/* clang-format off */
enum { RUN = 1, TYPE, TIME, UUID, PACKAGE, FAILURE };
static const char events_sql[] =
    "SELECT c.id, r.id, CASE WHEN c.kind = 'began' THEN 'START' WHEN r.status = " TL_SQL_SUCCEEDED " THEN 'COMPLETE'"
    "  WHEN r.status = " TL_SQL_CANCELED " THEN 'ABORT' ELSE 'FAIL' END,"
    " strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(iif(c.kind = 'ended', r.end_time, NULL),"
    "  r.start_time) / 1000000 / 1e3, 'unixepoch'), r.uuid, r.package,"
    " coalesce((SELECT message FROM events WHERE run = r.id AND type BETWEEN 110 AND 130"
    "  AND type = 120 ORDER BY clock LIMIT 1), 'The run ' ||" TL_SQL_STATUS("r.status") ")"
    TL_CHANGES " AND c.kind IN ('began', 'ended')" TL_IN_TURN("c");
/* clang-format on */

static void add_fields(tl_store *store, int64_t schema, tl_buffer *out)
{
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT name, type FROM fields WHERE schema = ? ORDER BY position",
                        tl_sql_int(schema));
    for (size_t i = 0; tl_store_step(store, row); i++) {
        tl_json_column(i ? ",{\"name\":" : "{\"name\":", row, 0, out);
        tl_buffer_printf(out, ",\"type\":\"%s\"}", tl_type_name(sqlite3_column_int(row, 1)));
    }
    tl_store_finish(store, row);
}

/* The passes of a loop make one dataset. */
static void add_outputs(tl_store *store, int64_t run, tl_buffer *out)
{
    sqlite3_stmt *row =
        tl_store_select(store,
                        "SELECT r.package || t.package_path || '.' || p.id_string, sum(p.rows),"
                        " max((SELECT max(id) FROM schemas WHERE path = p.id AND NOT derived))"
                        " FROM paths p JOIN tasks t ON t.id = p.task JOIN runs r ON r.id = p.run"
                        " WHERE p.run = ? GROUP BY 1 ORDER BY min(p.id)",
                        tl_sql_int(run));
    for (size_t i = 0; tl_store_step(store, row); i++) {
        tl_buffer_add(out, ",", i > 0);
        tl_json_column("{\"namespace\":\"tapline\",\"name\":", row, 0, out);
        tl_buffer_add_text(
            out, ",\"facets\":{" FACET("schema", "1-2-0", "SchemaDatasetFacet") "\"fields\":[");
        add_fields(store, sqlite3_column_int64(row, 2), out);
        tl_buffer_add_text(out,
                           "]}},\"outputFacets\":{" FACET("outputStatistics", "1-0-2",
                                                          "OutputStatisticsOutputDatasetFacet"));
        tl_buffer_printf(out, "\"rowCount\":%lld}}}", sqlite3_column_int64(row, 1));
    }
    tl_store_finish(store, row);
}

static void add_event(tl_payload *payload, sqlite3_stmt *row)
{
    tl_buffer *out = &payload->body;
    const char *type = tl_sql_column_text(row, TYPE);
    tl_buffer_add_text(out,
                       "{\"producer\":" PRODUCER ",\"schemaURL\":"
                       "\"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent\"");
    tl_json_column(",\"eventType\":", row, TYPE, out);
    tl_json_column(",\"eventTime\":", row, TIME, out);
    tl_json_column(",\"job\":{\"namespace\":\"tapline\",\"name\":", row, PACKAGE, out);
    tl_json_column("},\"run\":{\"runId\":", row, UUID, out);
    if (strcmp(type, "FAIL") == 0) {
        tl_buffer_add_text(out,
                           ",\"facets\":{" FACET("errorMessage", "1-0-1", "ErrorMessageRunFacet"));
        tl_json_column("\"programmingLanguage\":\"unknown\",\"message\":", row, FAILURE, out);
        tl_buffer_add_text(out, "}}");
    }
    tl_buffer_add_text(out, "},\"inputs\":[],\"outputs\":[");
    if (strcmp(type, "START") != 0)
        add_outputs(payload->store, sqlite3_column_int64(row, RUN), out);
}

/* A request takes one event. */
static const tl_feed feed = {"events", TL_OF_CHANGES, events_sql, "/api/v1/lineage",
                             1,        add_event,     "]}"};

const tl_target tl_target_openlineage = {"openlineage", "application/json", &feed, 1,
                                         .retries_500 = true};
