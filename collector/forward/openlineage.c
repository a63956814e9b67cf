/* openlineage.c - a RunEvent when a run begins and when it ends, with each path as an output. */
#include "collector/forward/forwarder.h"

#define PRODUCER             "urn:tapline"
#define SPEC                 "https://openlineage.io/spec/"
#define FACET(version, name) SPEC "facets/" version "/" name ".json#/$defs/" name

/* Opens a group of facets, and the one facet in it. */
static void begin_facet(tl_buffer *out, const char *group, const char *key, const char *schema)
{
    tl_json_begin_object(out, group);
    tl_json_begin_object(out, key);
    tl_json_text(out, "_producer", PRODUCER);
    tl_json_text(out, "_schemaURL", schema);
}

static void end_facet(tl_buffer *out)
{
    tl_json_end_object(out);
    tl_json_end_object(out);
}

static bool add_field(void *out, sqlite3_stmt *row)
{
    tl_json_begin_object(out, NULL);
    tl_json_column(out, "name", row, 0);
    tl_json_text(out, "type", tl_type_name(sqlite3_column_int(row, 1)));
    tl_json_end_object(out);
    return true;
}

static bool add_output(void *context, sqlite3_stmt *row)
{
    tl_payload *payload = context;
    tl_buffer *out = &payload->body;
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "namespace", "tapline");
    tl_json_column(out, "name", row, 0);
    begin_facet(out, "facets", "schema", FACET("1-2-0", "SchemaDatasetFacet"));
    tl_json_begin_array(out, "fields");
    tl_feed_read_details(payload->store, TL_FEED_FIELDS, sqlite3_column_int64(row, 2), add_field,
                         out);
    tl_json_end_array(out);
    end_facet(out);
    if (sqlite3_column_type(row, 1) != SQLITE_NULL) {
        begin_facet(out, "outputFacets", "outputStatistics",
                    FACET("1-0-2", "OutputStatisticsOutputDatasetFacet"));
        tl_json_int(out, "rowCount", sqlite3_column_int64(row, 1));
        end_facet(out);
    }
    tl_json_end_object(out);
    return true;
}

static void add_event(tl_payload *payload, sqlite3_stmt *row)
{
    tl_buffer *out = &payload->body;
    const char *type = tl_sql_column_text(row, TL_LINEAGE_TYPE);
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "producer", PRODUCER);
    tl_json_text(out, "schemaURL", SPEC "2-0-2/OpenLineage.json#/$defs/RunEvent");
    tl_json_text(out, "eventType", type);
    tl_json_column(out, "eventTime", row, TL_LINEAGE_TIME);
    tl_json_begin_object(out, "job");
    tl_json_text(out, "namespace", "tapline");
    tl_json_column(out, "name", row, TL_LINEAGE_PACKAGE);
    tl_json_end_object(out);
    tl_json_begin_object(out, "run");
    tl_json_column(out, "runId", row, TL_LINEAGE_UUID);
    if (strcmp(type, "FAIL") == 0) {
        begin_facet(out, "facets", "errorMessage", FACET("1-0-1", "ErrorMessageRunFacet"));
        tl_json_text(out, "programmingLanguage", "unknown");
        tl_json_column(out, "message", row, TL_LINEAGE_FAILURE);
        end_facet(out);
    }
    tl_json_end_object(out);
    tl_json_begin_array(out, "inputs");
    tl_json_end_array(out);
    tl_json_begin_array(out, "outputs");
    if (strcmp(type, "START") != 0)
        tl_feed_read_details(payload->store, TL_FEED_DATASETS,
                             sqlite3_column_int64(row, TL_LINEAGE_RUN), add_output, payload);
}

/* A request takes one event. */
static const tl_feed feed = {"events",  TL_OF_CHANGES, TL_FEED_LINEAGE, "/api/v1/lineage", 1,
                             add_event, "]}"};

const tl_target tl_target_openlineage = {"openlineage", "application/json", &feed, 1,
                                         .retries_500 = true};
