#include "collector/forward/fleet.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "collector/forward/clickhouse.h"
#include "collector/forward/http.h"
#include "collector/rows/local_time.h"
#include "proto/base/id.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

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

/* The answer is asked for as a line of names, a line of types and then the rows, with tabs between
 * the cells. In JSON, NaN would come as null and a decimal would lose digits. */
#define ANSWER_FORMAT "TabSeparatedWithNamesAndTypes"

typedef struct {
    tl_fleet_answer *answer;
    tl_span rest;
    bool *nested; /* of each column: an array or the like, which comes as its literal */
} reader;

/* Takes a cell, with the tab or line end that must follow it. */
static bool take_cell(tl_span *text, bool is_last, tl_span *cell)
{
    size_t size = 0;
    while (size < text->size && text->data[size] != '\t' && text->data[size] != '\n')
        size++;
    if (size == text->size || text->data[size] != (is_last ? '\n' : '\t'))
        return false;
    *cell = tl_span_first(*text, size);
    *text = tl_span_after(*text, size + 1);
    return true;
}

/* A copy with a NUL after it, or NULL for `data`. */
static tl_span unescape(tl_span cell, tl_arena *arena)
{
    static const char letters[] = "0bfnrt", meanings[] = "\0\b\f\n\r\t";
    char *plain = tl_arena_array(arena, cell.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; plain && i < cell.size; i++) {
        bool escaped = cell.data[i] == '\\' && i + 1 < cell.size;
        const char *letter = escaped ? strchr(letters, cell.data[++i]) : NULL;
        plain[size++] = (char)(letter ? meanings[letter - letters] : cell.data[i]);
    }
    return (tl_span){plain, size};
}

/* With `has_times`, a column whose name ends in `_time` holds nanoseconds. */
static int read_columns(reader *self, bool has_times)
{
    tl_fleet_answer *answer = self->answer;
    size_t width = 1;
    for (size_t i = 0; i < self->rest.size && self->rest.data[i] != '\n'; i++)
        width += self->rest.data[i] == '\t';
    tl_field *fields = tl_arena_array(&answer->arena, width, sizeof *fields);
    tl_grid_column *columns = tl_arena_array(&answer->arena, width, sizeof *columns);
    size_t *widths = tl_arena_array(&answer->arena, width, sizeof *widths);
    self->nested = tl_arena_array(&answer->arena, width, sizeof *self->nested);
    if (!fields || !columns || !widths || !self->nested)
        return -ENOMEM;
    tl_span cell;
    for (size_t i = 0; i < width; i++) {
        if (!take_cell(&self->rest, i + 1 == width, &cell))
            return -EPROTO;
        if (!(fields[i].name = unescape(cell, &answer->arena).data))
            return -ENOMEM;
    }
    for (size_t i = 0; i < width; i++) {
        if (!take_cell(&self->rest, i + 1 == width, &cell) || !isupper((uint8_t)*cell.data))
            return -EPROTO;
        const char *name = fields[i].name, *type = unescape(cell, &answer->arena).data ?: "";
        bool is_time = has_times && strcmp(strrchr(name, '_') ?: "", "_time") == 0;
        fields[i] = is_time ? (tl_field){name, TL_TIMESTAMPTZ, TL_MICROSECONDS}
                            : (tl_field){name, type_named(type)};
        columns[i] = (tl_grid_column){name, i, .right = fields[i].type != TL_TEXT};
        self->nested[i] =
            tl_word_is_among((tl_span){type, strcspn(type, "(")}, "Array Tuple Map", strncmp);
    }
    answer->schema = (tl_schema){fields, width};
    answer->table.schema = &answer->schema;
    answer->grid = (tl_grid){.columns = columns, .count = width, .own_widths = widths};
    return 0;
}

static int read_value(const reader *self, size_t column, tl_span cell, tl_arena *scratch,
                      tl_value *value)
{
    tl_type type = self->answer->schema.fields[column].type;
    *value = (tl_value){.null = cell.size == 2 && memcmp(cell.data, "\\N", 2) == 0};
    if (value->null)
        return 0;
    if (type == TL_TEXT) {
        value->text = self->nested[column] ? cell : unescape(cell, scratch);
        return value->text.data ? 0 : -ENOMEM;
    }
    if (tl_value_parse(type == TL_TIMESTAMPTZ ? TL_INT : type, 0, cell, value) < 0)
        return -EPROTO;
    if (type == TL_TIMESTAMPTZ)
        value->zoned = tl_local_time(value->integer);
    return 0;
}

static int read_rows(reader *self)
{
    tl_fleet_answer *answer = self->answer;
    size_t width = answer->schema.width;
    tl_value *row = tl_arena_array(&answer->arena, width, sizeof *row);
    tl_arena scratch = {0};
    int result = row ? 0 : -ENOMEM;
    for (tl_span cell; result == 0 && self->rest.size; tl_arena_clear(&scratch)) {
        /* The row of WITH TOTALS comes after an empty line. */
        if ((width > 1 || answer->schema.fields->type != TL_TEXT) && *self->rest.data == '\n')
            self->rest = tl_span_after(self->rest, 1);
        for (size_t i = 0; result == 0 && i < width; i++)
            result = take_cell(&self->rest, i + 1 == width, &cell)
                         ? read_value(self, i, cell, &scratch, &row[i])
                         : -EPROTO;
        if (result == 0)
            tl_table_add(&answer->table, row);
    }
    tl_arena_free(&scratch);
    return result ?: answer->table.cells.failed ? -ENOMEM : 0;
}

static int read_answer(tl_span text, bool has_times, tl_fleet_answer *answer, tl_error *error)
{
    reader self = {answer, text};
    int result = read_columns(&self, has_times) ?: read_rows(&self);
    if (result == -EPROTO)
        return tl_fail(error, result, "the answer is no table; give ClickHouse's URL");
    return result < 0 ? tl_fail_memory(error) : 0;
}

#define READONLY "Code: 164" /* the error for what a read-only user may not do */

/* The server makes a GET read-only by itself. A user with readonly=1 may change no setting, so for
 * that user only the client keeps the time limit. */
static int get(tl_http *http, tl_span query, int64_t seconds, tl_error *error)
{
    static const char start[] = "/?database=tapline&wait_end_of_query=1&";
    char path[128];
    if (seconds) {
        snprintf(path, sizeof path, "%smax_execution_time=%" PRId64 "&query=", start, seconds);
        int result = tl_http_get(http, path, query, error);
        tl_span answer = tl_http_answer(http);
        if (result == 0 || !memmem(answer.data ?: "", answer.size, READONLY, strlen(READONLY)))
            return result;
    }
    snprintf(path, sizeof path, "%squery=", start);
    return tl_http_get(http, path, query, error);
}

static int ask(const char *url, tl_span query, int64_t seconds, bool has_times,
               tl_fleet_answer *answer, tl_error *error)
{
    enum { SECONDS_TO_ANSWER = 2 };
    tl_http_options options = {url, .if_missing = TL_CLICKHOUSE_IF_MISSING,
                               .milliseconds = seconds ? (seconds + SECONDS_TO_ANSWER) * 1000 : 0};

    /* With the format in the query, the server refuses one that has a format of its own. */
    tl_buffer body = {0};
    query = tl_span_trimmed(query);
    tl_buffer_add(&body, query.data,
                  query.size - (query.size && query.data[query.size - 1] == ';'));
    tl_buffer_add_text(&body, "\nFORMAT " ANSWER_FORMAT);
    tl_http *http = NULL;
    int result =
        body.failed ? tl_fail_memory(error) : tl_http_open(&options, "text/plain", &http, error);
    result = result ?: get(http, tl_buffer_span(&body), seconds, error);
    result = result ?: read_answer(tl_http_answer(http), has_times, answer, error);
    tl_http_close(http);
    tl_buffer_free(&body);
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
        {"STATUS", STATUS, tl_show_status},
        {"STARTED", START, tl_show_date_time},
        {"TOOK", DURATION, tl_show_duration, .right = true},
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
        {"TIME", TIME, tl_show_date_time},
        {"MESSAGE", MESSAGE},
    };
    tl_uuid uuid;
    if (run && !tl_uuid_parse(run, &uuid))
        return tl_fail(error, -EINVAL, "in the fleet a run is named by its UUID, which `ls` shows");
    tl_buffer sql = {0};
    tl_buffer_printf(
        &sql,
        "WITH message_type AS type"
        " SELECT execution_uuid, package_name, message_ns AS message_time, message,"
        " message_type, message_code, package_path, subcomponent_name, event_message_id"
        " FROM events_all FINAL WHERE message_ns >= %" PRId64 " AND message_ns < %" PRId64,
        filter->since, filter->until ?: INT64_MAX);
    tl_buffer_add_text(&sql, tl_level_sql[filter->level]);
    tl_buffer_add_text(&sql, tl_stream_sql[filter->stream]);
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
