#include "collector/forward/fleet.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "collector/forward/http.h"
#include "collector/query/local_time.h"
#include "proto/id.h"

static tl_type type_named(const char *name)
{
    static const char nullable[] = "Nullable(";
    if (strncmp(name, nullable, strlen(nullable)) == 0)
        name += strlen(nullable);
    if (strstr(name, "128") || strstr(name, "256"))
        return TL_TEXT;
    if (strncmp(name, "Int", 3) == 0 && strncmp(name, "Interval", 8) != 0)
        return TL_INT;
    return strncmp(name, "UInt", 4) == 0    ? TL_UINT
           : strncmp(name, "Float", 5) == 0 ? TL_DOUBLE
                                            : TL_TEXT;
}

/* With `has_times`, a column whose name ends in `_time` holds nanoseconds. */
static bool read_columns(tl_fleet_answer *self, const json_t *meta, bool has_times)
{
    size_t width = json_array_size(meta);
    tl_field *fields = tl_arena_take(&self->arena, width * sizeof *fields);
    tl_grid_column *columns = tl_arena_take(&self->arena, width * sizeof *columns);
    size_t *widths = tl_arena_take(&self->arena, width * sizeof *widths);
    if (!fields || !columns || !widths)
        return false;
    for (size_t i = 0; i < width; i++) {
        const json_t *column = json_array_get(meta, i);
        const char *name =
            tl_arena_text(&self->arena, json_string_value(json_object_get(column, "name")) ?: "");
        if (!name)
            return false;
        tl_type type = type_named(json_string_value(json_object_get(column, "type")) ?: "");
        bool is_time = has_times && strcmp(strrchr(name, '_') ?: "", "_time") == 0;
        fields[i] =
            is_time ? (tl_field){name, TL_TIMESTAMPTZ, TL_MICROSECONDS} : (tl_field){name, type};
        columns[i] = (tl_grid_column){name, i, .right = type != TL_TEXT};
        widths[i] = 0;
    }
    self->schema = (tl_schema){fields, width};
    self->table.schema = &self->schema;
    self->grid = (tl_grid){.columns = columns, .count = width, .own_widths = widths};
    return true;
}

/* 64-bit numbers come as strings. Arrays and the like are shown as JSON, which `spelt` keeps. */
static tl_value read_cell(const json_t *cell, tl_type type, json_t *spelt)
{
    if (!cell || json_is_null(cell))
        return (tl_value){.null = true};
    if (type == TL_DOUBLE)
        return (tl_value){.real = json_number_value(cell)};
    if (type == TL_TEXT && !json_is_string(cell)) {
        char *text = json_dumps(cell, JSON_COMPACT | JSON_ENCODE_ANY);
        json_array_append_new(spelt, json_string(text));
        free(text);
        cell = json_array_get(spelt, json_array_size(spelt) - 1);
    }
    const char *text = json_string_value(cell);
    if (type == TL_TEXT)
        return (tl_value){.text = {text ?: "", json_string_length(cell)}};
    int64_t number = text ? (int64_t)strtoull(text, NULL, 10) : json_integer_value(cell);
    return type == TL_TIMESTAMPTZ ? (tl_value){.zoned = tl_local_time(number)}
                                  : (tl_value){.integer = number};
}

static bool read_rows(tl_fleet_answer *self, const json_t *data)
{
    tl_value *row = tl_arena_take(&self->arena, self->schema.width * sizeof *row);
    json_t *spelt = json_array();
    for (size_t i = 0; row && i < json_array_size(data); i++) {
        for (size_t place = 0; place < self->schema.width; place++)
            row[place] = read_cell(json_array_get(json_array_get(data, i), place),
                                   self->schema.fields[place].type, spelt);
        tl_table_add(&self->table, row);
        json_array_clear(spelt);
    }
    json_decref(spelt);
    return row && !self->table.cells.failed;
}

static int ask(const char *url, tl_span query, int64_t seconds, bool has_times,
               tl_fleet_answer *answer, tl_error *error)
{
    char path[256];
    int size = snprintf(path, sizeof path,
                        "/?database=tapline&default_format=JSONCompact&wait_end_of_query=1"
                        "&output_format_json_quote_64bit_integers=1&readonly=2");
    if (seconds)
        snprintf(path + size, sizeof path - size, "&max_execution_time=%" PRId64, seconds);
    tl_http *http = NULL;
    int result = tl_http_open(&(tl_http_options){url}, "text/plain", &http, error);
    result = result ?: tl_http_post(http, path, query, error);
    tl_span text = result == 0 ? tl_http_answer(http) : tl_span_of("");
    json_t *reply = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    tl_http_close(http);
    const json_t *meta = json_object_get(reply, "meta");
    if (result == 0 && json_array_size(meta) == 0)
        result =
            tl_fail(error, -EPROTO,
                    "the answer is no table; give ClickHouse's URL, and a query with no FORMAT");
    if (result == 0 && !(read_columns(answer, meta, has_times) &&
                         read_rows(answer, json_object_get(reply, "data"))))
        result = tl_fail_memory(error);
    json_decref(reply);
    return result;
}

/* A user's text goes as hexadecimal, so it can be nothing but text. */
static void add_condition(tl_buffer *sql, const char *before, tl_span text, const char *after)
{
    tl_buffer_printf(sql, " AND %sunhex('", before);
    for (size_t i = 0; i < text.size; i++)
        tl_buffer_printf(sql, "%02x", (uint8_t)text.data[i]);
    tl_buffer_printf(sql, "')%s", after);
}

/* Finishes the query, asks it and frees it. */
static int list_newest(const char *url, tl_buffer *sql, const char *package, const char *order,
                       int64_t limit, tl_fleet_answer *answer, tl_error *error)
{
    if (package)
        add_condition(sql, "lower(package_name) = lower(", tl_span_of(package), ")");
    tl_buffer_printf(sql, " ORDER BY %s", order);
    if (limit < INT64_MAX)
        tl_buffer_printf(sql, " LIMIT %" PRId64, limit + 1);
    int result =
        sql->failed ? tl_fail_memory(error) : ask(url, tl_buffer_span(sql), 0, true, answer, error);
    answer->more = result == 0 && tl_table_cut(&answer->table, limit);
    tl_buffer_free(sql);
    return result;
}

int tl_fleet_runs(const char *url, const tl_run_filter *filter, tl_fleet_answer *answer,
                  tl_error *error)
{
    enum { UUID, MACHINE, PACKAGE, STATUS, START, DURATION };
    static const tl_grid_column columns[] = {
        {"RUN", UUID},
        {"MACHINE", MACHINE, .most = 40},
        {"PACKAGE", PACKAGE, .most = 40},
        {"STATUS", STATUS, tl_look_status},
        {"STARTED", START, tl_look_date_time},
        {"TOOK", DURATION, tl_look_duration, .right = true},
    };
    tl_buffer sql = {0};
    tl_buffer_printf(&sql,
                     "SELECT execution_uuid, machine_name, package_name, status,"
                     " start_ns AS start_time, execution_duration, end_ns AS end_time, exit_code,"
                     " failed_tasks, lost_records, damaged_records, executed_as_name, execution_id"
                     " FROM runs_all FINAL WHERE start_ns >= %" PRId64,
                     filter->since);
    if (filter->status)
        add_condition(&sql, "status = ", tl_span_of(tl_status_words[filter->status]), "");
    int result =
        list_newest(url, &sql, filter->package, "start_time DESC", filter->limit, answer, error);
    answer->grid = TL_GRID(columns);
    return result;
}

int tl_fleet_search(const char *url, const tl_search_filter *filter, const char *run,
                    tl_fleet_answer *answer, tl_error *error)
{
    enum { UUID, PACKAGE, TIME, MESSAGE };
    static const tl_grid_column columns[] = {
        {"RUN", UUID},
        {"PACKAGE", PACKAGE, .most = 24},
        {"TIME", TIME, tl_look_date_time},
        {"MESSAGE", MESSAGE},
    };
    tl_uuid uuid;
    if (run && !tl_uuid_parse(run, &uuid))
        return tl_fail(error, -EINVAL, "in the fleet a run is named by its UUID, which `ls` shows");
    tl_buffer sql = {0};
    tl_buffer_printf(
        &sql,
        "SELECT execution_uuid, package_name, message_ns AS message_time, message,"
        " message_type, message_code, package_path, subcomponent_name, event_message_id"
        " FROM events_all FINAL WHERE message_ns >= %" PRId64 " AND message_ns < %" PRId64,
        filter->since, filter->until ?: INT64_MAX);
    static const char *const levels[] = {
        [TL_LEVEL_ALL] = "",
        [TL_LEVEL_INFO] = " AND message_type NOT IN (30, 40, 60, 80, 90)",
        [TL_LEVEL_WARNING] = " AND message_type IN (110, 120, 130)",
        [TL_LEVEL_ERROR] = " AND message_type IN (120, 130)",
    };
    tl_buffer_add_text(&sql, levels[filter->level]);
    if (run)
        tl_buffer_printf(&sql, " AND execution_uuid = '%s'", uuid.text);
    add_condition(&sql, "positionCaseInsensitiveUTF8(message, ", filter->text, ") > 0");
    int result = list_newest(url, &sql, filter->package, "message_time DESC, event_message_id DESC",
                             filter->limit, answer, error);
    answer->grid = TL_GRID(columns);
    return result;
}

int tl_fleet_sql(const char *url, const char *query, int64_t seconds, tl_fleet_answer *answer,
                 tl_error *error)
{
    return ask(url, tl_span_of(query), seconds, false, answer, error);
}

void tl_fleet_answer_free(tl_fleet_answer *self)
{
    tl_table_free(&self->table);
    tl_arena_free(&self->arena);
}
