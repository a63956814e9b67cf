/* openlineage.c - a RunEvent when a run begins, and one with its files and tables when it ends. */
#include <math.h>
#include <stdio.h>

#include "collector/forward/forwarder.h"
#include "collector/store/profiles.h"
#include "proto/base/id.h"

#define PRODUCER             "urn:tapline"
#define SPEC                 "https://openlineage.io/spec/"
#define FACET(version, name) SPEC "facets/" version "/" name ".json#/$defs/" name

typedef struct {
    tl_payload *payload;
    tl_arena arena;
    tl_profiles profiles;
    bool in_outputs;
} dataset_list;

static void begin_facet(tl_buffer *out, const char *key, const char *schema)
{
    tl_json_begin_object(out, key);
    tl_json_text(out, "_producer", PRODUCER);
    tl_json_text(out, "_schemaURL", schema);
}

/* ---- Datasets ---- */

/* Every job must spell a file alike, so this takes out `.`, `..` and doubled slashes. */
static const char *normal_path(const char *path, tl_arena *arena)
{
    char *normal = *path == '/' ? tl_arena_text(arena, path) : NULL, *end = normal;
    if (!normal)
        return path;
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (size == 2 && strncmp(path, "..", size) == 0)
            end = memrchr(normal, '/', (size_t)(end - normal)) ?: normal;
        else if (size > 1 || *path != '.')
            end = mempcpy(end, path - 1, size + 1);
    }
    end[end == normal] = '\0';
    return normal;
}

static bool add_field(void *out, sqlite3_stmt *row)
{
    tl_json_begin_object(out, NULL);
    tl_json_column(out, "name", row, 0);
    tl_json_text(out, "type", tl_type_name(sqlite3_column_int(row, 1)));
    tl_json_end_object(out);
    return true;
}

static void add_quantiles(tl_buffer *out, const tl_column_profile *column)
{
    /* A profile's numbers have three significant digits, which hold only a small integer exactly.
     */
    double least = column->quantiles[0], most = column->quantiles[TL_QUANTILES - 1];
    if (column->sampled == column->rows && (tl_type)column->read_as == TL_INT &&
        fmax(fabs(least), fabs(most)) < 1000) {
        tl_json_real(out, "min", least);
        tl_json_real(out, "max", most);
    }
    tl_json_begin_object(out, "quantiles");
    for (size_t i = 1; i < TL_QUANTILES - 1; i++) {
        char rank[8];
        snprintf(rank, sizeof rank, "%g", tl_quantile_ranks[i]);
        tl_json_real(out, rank, column->quantiles[i]);
    }
    tl_json_end_object(out);
}

/* The facet cannot mark an estimate, so a count is given only if every row was seen. */
static void add_quality(tl_buffer *out, const char *schema, const tl_profile *profile)
{
    begin_facet(out, "dataQualityMetrics", schema);
    tl_json_uint(out, "rowCount", profile->rows);
    tl_json_begin_object(out, "columnMetrics");
    for (size_t i = 0; i < profile->n_columns; i++) {
        const tl_column_profile *column = profile->columns[i];
        bool is_whole = column->sampled == column->rows;
        bool is_text = (tl_type)column->read_as == TL_TEXT;
        tl_json_begin_object(out, column->name);
        if (is_whole)
            tl_json_uint(out, "nullCount", column->nulls + (is_text ? 0 : column->empty));
        if (is_whole && !column->masked && !column->distinct_estimated)
            tl_json_uint(out, "distinctCount", column->distinct);
        if (column->n_quantiles && tl_type_is_number((tl_type)column->read_as))
            add_quantiles(out, column);
        tl_json_end_object(out);
    }
    tl_json_end_object(out);
    tl_json_end_object(out);
}

static void add_statistics(tl_buffer *out, const char *key, const char *schema, sqlite3_stmt *row)
{
    bool has_rows = sqlite3_column_type(row, TL_DATASET_ROWS) != SQLITE_NULL;
    bool has_size = sqlite3_column_type(row, TL_DATASET_BYTES) != SQLITE_NULL;
    if (!has_rows && !has_size)
        return;
    begin_facet(out, key, schema);
    if (has_rows)
        tl_json_int(out, "rowCount", sqlite3_column_int64(row, TL_DATASET_ROWS));
    if (has_size)
        tl_json_int(out, "size", sqlite3_column_int64(row, TL_DATASET_BYTES));
    tl_json_end_object(out);
}

static void add_facets(dataset_list *self, sqlite3_stmt *row)
{
    tl_buffer *out = &self->payload->body;
    const char *task = tl_sql_column_text(row, TL_DATASET_TASK);
    const char *path = tl_sql_column_text(row, TL_DATASET_PATH);
    const tl_profile *profile = path ? tl_profiles_find(&self->profiles, task, path) : NULL;
    int64_t schema = sqlite3_column_int64(row, TL_DATASET_SCHEMA);
    tl_json_begin_object(out, "facets");
    if (schema) {
        begin_facet(out, "schema", FACET("1-2-0", "SchemaDatasetFacet"));
        tl_json_begin_array(out, "fields");
        tl_feed_read_details(self->payload->store, TL_FEED_FIELDS, schema, add_field, out);
        tl_json_end_array(out);
        tl_json_end_object(out);
    }
    if (profile && self->in_outputs)
        add_quality(out, FACET("1-0-0", "DataQualityMetricsDatasetFacet"), profile);
    tl_json_end_object(out);

    tl_json_begin_object(out, self->in_outputs ? "outputFacets" : "inputFacets");
    if (self->in_outputs)
        add_statistics(out, "outputStatistics",
                       FACET("1-0-2", "OutputStatisticsOutputDatasetFacet"), row);
    else
        add_statistics(out, "inputStatistics", FACET("1-0-0", "InputStatisticsInputDatasetFacet"),
                       row);
    if (profile && !self->in_outputs)
        add_quality(out, FACET("1-0-2", "DataQualityMetricsInputDatasetFacet"), profile);
    tl_json_end_object(out);
}

static void begin_outputs(dataset_list *self)
{
    if (self->in_outputs)
        return;
    self->in_outputs = true;
    tl_json_end_array(&self->payload->body);
    tl_json_begin_array(&self->payload->body, "outputs");
}

static bool add_dataset(void *context, sqlite3_stmt *row)
{
    dataset_list *self = context;
    tl_buffer *out = &self->payload->body;
    const char *place = tl_sql_column_text(row, TL_DATASET_PLACE) ?: "";
    const char *space = strchr(place, ' ');
    if (!space)
        return true;
    if (sqlite3_column_int(row, TL_DATASET_IS_OUTPUT))
        begin_outputs(self);
    bool is_file = strncmp(place, "file ", strlen("file ")) == 0;
    tl_json_begin_object(out, NULL);
    tl_json_span(out, "namespace", (tl_span){place, (size_t)(space - place)});
    tl_json_text(out, "name", is_file ? normal_path(space + 1, &self->arena) : space + 1);
    add_facets(self, row);
    tl_json_end_object(out);
    return true;
}

/* Leaves the outputs open. A `run` of 0 has no datasets. */
static void add_datasets(tl_payload *payload, int64_t run)
{
    dataset_list self = {payload};
    tl_json_begin_array(&payload->body, "inputs");
    if (run)
        payload->result =
            tl_profiles_read(payload->store, run, &self.arena, &self.profiles, &payload->error);
    if (run && payload->result == 0)
        tl_feed_read_details(payload->store, TL_FEED_DATASETS, run, add_dataset, &self);
    begin_outputs(&self);
    tl_arena_free(&self.arena);
}

/* ---- Runs ---- */

typedef struct {
    tl_span namespace, job;
    tl_uuid run;
} run_name;

/* Reads NAMESPACE/JOB/RUN_ID from its end, since a namespace may be a URL. */
static bool parse_run_name(const char *text, run_name *name)
{
    const char *last = text ? strrchr(text, '/') : NULL;
    const char *before = last ? memrchr(text, '/', (size_t)(last - text)) : NULL;
    if (!before)
        return false;
    name->namespace = (tl_span){text, (size_t)(before - text)};
    name->job = (tl_span){before + 1, (size_t)(last - before - 1)};
    return name->namespace.size && name->job.size && tl_uuid_parse(last + 1, &name->run);
}

static void add_job(tl_buffer *out, tl_span namespace, tl_span name)
{
    tl_json_begin_object(out, "job");
    tl_json_span(out, "namespace", namespace);
    tl_json_span(out, "name", name);
    tl_json_end_object(out);
}

static void add_run_name(tl_buffer *out, const run_name *name)
{
    add_job(out, name->namespace, name->job);
    tl_json_begin_object(out, "run");
    tl_json_text(out, "runId", name->run.text);
    tl_json_end_object(out);
}

static void add_parent(tl_buffer *out, sqlite3_stmt *row)
{
    run_name name;
    if (!parse_run_name(tl_sql_column_text(row, TL_LINEAGE_PARENT), &name))
        return;
    begin_facet(out, "parent", FACET("1-1-0", "ParentRunFacet"));
    add_run_name(out, &name);
    if (parse_run_name(tl_sql_column_text(row, TL_LINEAGE_ROOT), &name)) {
        tl_json_begin_object(out, "root");
        add_run_name(out, &name);
        tl_json_end_object(out);
    }
    tl_json_end_object(out);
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
    add_job(out, tl_span_of("tapline"), tl_sql_column_span(row, TL_LINEAGE_PACKAGE));
    tl_json_begin_object(out, "run");
    tl_json_column(out, "runId", row, TL_LINEAGE_UUID);
    tl_json_begin_object(out, "facets");
    add_parent(out, row);
    if (strcmp(type, "FAIL") == 0) {
        begin_facet(out, "errorMessage", FACET("1-0-1", "ErrorMessageRunFacet"));
        tl_json_text(out, "programmingLanguage", "unknown");
        tl_json_column(out, "message", row, TL_LINEAGE_FAILURE);
        tl_json_end_object(out);
    }
    tl_json_end_object(out);
    tl_json_end_object(out);
    add_datasets(payload, strcmp(type, "START") ? sqlite3_column_int64(row, TL_LINEAGE_RUN) : 0);
}

/* A request takes one event. */
static const tl_feed feed = {"events",  TL_OF_CHANGES, TL_FEED_LINEAGE, "/api/v1/lineage", 1,
                             add_event, "]}"};

const tl_target tl_target_openlineage = {"openlineage", "application/json", &feed, 1,
                                         .retries_500 = true};
