#include "collector/forward/clickhouse.h"

#include <endian.h>

#include "collector/answers/runs/runs.h"
#include "proto/rows/block.h"
#include "proto/value/json_text.h"

/* Each insert makes a part, and merging many small ones is much of what ClickHouse does. */
enum { FULL_SIZE = 8 << 20, FULL_OF_EVENTS = 24 << 20 };

/* Each column: its name, its type, and its value in the store. */
/* clang-format off */
#define OF_RUN(X)                                                                                  \
    X(execution_uuid, TEXT, "r.uuid")                                                              \
    X(package_name, TEXT, "r.package")
#define RUNS(X)                                                                                    \
    OF_RUN(X)                                                                                      \
    X(execution_id, INT, "r.id")                                                                   \
    X(status, TEXT, TL_SQL_STATUS("r.status"))                                                     \
    X(exit_code, INT_OR_NULL, "r.exit_code")                                                       \
    X(start_ns, INT, "r.start_time")                                                               \
    X(end_ns, INT_OR_NULL, "r.end_time")                                                           \
    X(execution_duration, INT_OR_NULL, "r.duration / 1000000")                                     \
    X(failed_tasks, INT, "r.failed_tasks")                                                         \
    X(lost_records, INT, "r.lost_records")                                                         \
    X(damaged_records, INT, "r.damaged_records")                                                   \
    X(machine_name, TEXT, "r.host")                                                                \
    X(executed_as_name, TEXT, "r.user")
#define OF_TASK(X)                                                                                 \
    OF_RUN(X)                                                                                      \
    X(package_path, TEXT, "t.package_path")
#define OF_PATH(X)                                                                                 \
    OF_TASK(X)                                                                                     \
    X(dataflow_path_id_string, TEXT, "p.id_string")
#define ROW_COUNTS(X)                                                                              \
    OF_PATH(X)                                                                                     \
    X(data_stats_id, INT, "p.id")                                                                  \
    X(rows_sent, INT, "p.rows")
#define EVENTS(X)                                                                                  \
    X(message_ns, INT, "e.time")                                                                   \
    X(message_type, INT, "e.type")                                                                 \
    X(message_code, INT, "e.code")                                                                 \
    X(subcomponent_name, TEXT, "e.subcomponent")                                                   \
    X(message, TEXT, "e.message")
#define BLOCKS(X)                                                                                  \
    X(data_tap_id, INT, "b.tap")                                                                   \
    OF_PATH(X)
/* clang-format on */

typedef enum { END, TEXT, INT, INT_OR_NULL } column_type;
#define TEXT_NAME        "String"
#define INT_NAME         "Int64"
#define INT_OR_NULL_NAME "Nullable(Int64)"

#define AS_TYPE(name, type, value)       type,
#define AS_DEFINITION(name, type, value) ", " #name " " type##_NAME
#define AS_VALUE(name, type, value)      ", " value

typedef struct {
    const char *columns, *engine;
    const column_type *types;
} table;

static void add_text(tl_span text, tl_buffer *out)
{
    size_t size = text.size;
    for (; size >= 0x80; size >>= 7)
        tl_buffer_add_byte(out, (char)(size | 0x80));
    tl_buffer_add_byte(out, (char)size);
    tl_buffer_add(out, text.data, text.size);
}

static void add_int(int64_t number, tl_buffer *out)
{
    tl_buffer_add(out, &(uint64_t){htole64(number)}, sizeof number);
}

/* In the format RowBinary, which keeps a message's bytes as they came. */
static void add_columns(sqlite3_stmt *row, int first, const column_type *types, tl_buffer *out)
{
    for (int i = first; *types != END; i++, types++) {
        sqlite3_value *value = sqlite3_column_value(row, i);
        if (*types == TEXT) {
            const char *text = sqlite3_value_blob(value);
            add_text((tl_span){text, (size_t)sqlite3_value_bytes(value)}, out);
            continue;
        }
        bool null = *types == INT_OR_NULL && sqlite3_value_type(value) == SQLITE_NULL;
        if (*types == INT_OR_NULL)
            tl_buffer_add_byte(out, (char)null);
        if (!null)
            add_int(sqlite3_value_int64(value), out);
    }
}

static void add_row(tl_payload *payload, sqlite3_stmt *row)
{
    add_columns(row, 0, ((const table *)payload->detail)->types, &payload->body);
}

/* Leaves the memo empty for a task whose run is imported, or is being pruned. */
static void look_up_task(tl_payload *payload)
{
    sqlite3_stmt *row = tl_store_select(
        payload->store,
        "SELECT t.id" OF_TASK(AS_VALUE) " FROM tasks t CROSS JOIN runs r ON r.id = t.run"
                                        " WHERE t.id = ? AND r.id NOT IN imported_runs",
        tl_sql_int(payload->group));
    tl_buffer_clear(&payload->memo);
    if (tl_store_step(payload->store, row))
        add_columns(row, 1, (const column_type[]){OF_TASK(AS_TYPE) END}, &payload->memo);
    tl_store_finish(payload->store, row);
    payload->body.failed |= payload->memo.failed;
}

/* Most events have the task of the one before, and a join for each would double their cost. */
static void add_event(tl_payload *payload, sqlite3_stmt *row)
{
    int64_t task = sqlite3_column_int64(row, sqlite3_column_count(row) - 1);
    if (task != payload->group) {
        payload->group = task;
        look_up_task(payload);
    }
    if (payload->memo.size == 0)
        return;
    add_row(payload, row);
    tl_buffer_add(&payload->body, payload->memo.data, payload->memo.size);
}

/* What the statement for blocks gives after their id and BLOCKS. */
enum { TAP = 1, SCHEMA = 6, FIRST_POSITION, POSITIONED, DATA };

/* Lists what goes before each of a row's values in JSON, with a NUL after each. */
static size_t read_keys(tl_store *store, int64_t schema, tl_buffer *keys)
{
    size_t width = 0;
    sqlite3_stmt *field = tl_store_select(
        store, "SELECT name FROM fields WHERE schema = ? ORDER BY position", tl_sql_int(schema));
    while (tl_store_step(store, field)) {
        tl_buffer_add(keys, ",", width++ > 0);
        tl_json_string(tl_sql_column_span(field, 0), keys);
        tl_buffer_add(keys, ":", sizeof ":");
    }
    tl_store_finish(store, field);
    return width;
}

static tl_value cell_of(const tl_builder *rows, size_t place, size_t row)
{
    tl_column column = tl_column_builder_view(&rows->columns[place]);
    return tl_column_value(&column, row);
}

static void add_tapped_rows(tl_payload *payload, sqlite3_stmt *block, const tl_builder *rows,
                            const char *keys, size_t width)
{
    tl_buffer json = {0};
    for (size_t row = 0; row < tl_builder_rows(rows) && !payload->body.failed; row++) {
        tl_buffer_clear(&json);
        tl_buffer_add_byte(&json, '{');
        const char *key = keys;
        for (size_t i = 0; i < width; i++, key += strlen(key) + 1) {
            tl_value value = cell_of(rows, i, row);
            tl_buffer_add_text(&json, key);
            tl_json_scalar(rows->columns[i].type, rows->columns[i].scale, &value, &json);
        }
        tl_buffer_add_byte(&json, '}');
        add_row(payload, block);
        add_int(width < rows->width ? cell_of(rows, width, row).integer
                                    : sqlite3_column_int64(block, FIRST_POSITION) + (int64_t)row,
                &payload->body);
        add_text(tl_buffer_span(&json), &payload->body);
        payload->body.failed |= json.failed;
    }
    tl_buffer_free(&json);
}

static void add_block(tl_payload *payload, sqlite3_stmt *block)
{
    tl_buffer keys = {0};
    tl_builder rows = {0};
    size_t width = read_keys(payload->store, sqlite3_column_int64(block, SCHEMA), &keys);
    tl_block_codec *codec = tl_block_codec_new();
    int result = codec && !keys.failed
                     ? tl_block_decode(codec, tl_sql_column_span(block, DATA), &rows)
                     : -ENOMEM;
    if (result == -ENOMEM)
        payload->body.failed = true;
    else if (result < 0 || rows.width != width + sqlite3_column_int(block, POSITIONED))
        payload->result =
            tl_fail(&payload->error, -EBADMSG,
                    "a tap's rows are damaged; `tapline prune --tap %lld` lets the rest go on",
                    sqlite3_column_int64(block, TAP));
    else
        add_tapped_rows(payload, block, &rows, keys.data, width);
    tl_block_codec_free(codec);
    tl_builder_free(&rows);
    tl_buffer_free(&keys);
}

/* clang-format off */
/* An insert is answered only once every shard has its rows. */
#define INSERT(name)                                                                               \
    "/?insert_distributed_sync=1&query=INSERT+INTO+tapline." name "_all+FORMAT+RowBinary"
#define TYPES(COLUMNS) (const column_type[]){INT, COLUMNS(AS_TYPE) END}

static const tl_feed feeds[] = {
    {"runs", TL_OF_CHANGES,
     "SELECT c.id" RUNS(AS_VALUE) TL_CHANGES " AND c.task IS NULL" TL_IN_TURN("c"),
     INSERT("runs"), FULL_SIZE, add_row, "",
     &(const table){"version Int64" RUNS(AS_DEFINITION),
                    "ReplacingMergeTree(version) ORDER BY execution_uuid", TYPES(RUNS)}},
    {"row_counts", TL_OF_CHANGES,
     "SELECT c.id" ROW_COUNTS(AS_VALUE) TL_CHANGES " AND c.kind IN ('ended', 'amended')"
     " CROSS JOIN paths p ON p.run = r.id CROSS JOIN tasks t ON t.id = p.task" TL_IN_TURN("c"),
     INSERT("row_counts"), FULL_SIZE, add_row, "",
     &(const table){"version Int64" ROW_COUNTS(AS_DEFINITION),
                    "ReplacingMergeTree(version) ORDER BY (execution_uuid, data_stats_id)",
                    TYPES(ROW_COUNTS)}},
    {"events", TL_OF_EVENTS, "SELECT e.id" EVENTS(AS_VALUE) ", e.task FROM events e" TL_IN_TURN("e"),
     INSERT("events"), FULL_OF_EVENTS, add_event, "",
     &(const table){"event_message_id Int64" EVENTS(AS_DEFINITION) OF_TASK(AS_DEFINITION),
                    "ReplacingMergeTree ORDER BY (execution_uuid, event_message_id)"
                    " PARTITION BY intDiv(message_ns, 2592000000000000)", /* 30 days */
                    TYPES(EVENTS)}},
    {"tapped_rows", TL_OF_BLOCKS,
     "SELECT b.id" BLOCKS(AS_VALUE) ", b.schema, b.first_position, b.positioned, b.data"
     " FROM blocks b CROSS JOIN taps a ON a.id = b.tap AND NOT a.viewer AND NOT a.pruned"
     " CROSS JOIN runs r ON r.id = a.run AND r.id NOT IN imported_runs"
     " CROSS JOIN paths p ON p.id = b.path CROSS JOIN tasks t ON t.id = p.task" TL_IN_TURN("b"),
     INSERT("tapped_rows"), FULL_SIZE, add_block, "",
     &(const table){"block Int64" BLOCKS(AS_DEFINITION) ", row_number Int64, data String",
                    "ReplacingMergeTree ORDER BY (execution_uuid, block, row_number)",
                    TYPES(BLOCKS)}},
};
/* clang-format on */

/* A shard that is down is a 500. A server gives each insert one core, and rows carry their version.
 */
const tl_target tl_target_clickhouse = {
    "clickhouse",      "application/octet-stream", feeds, TL_COUNT(feeds), .retries_500 = true,
    .is_silent = true, .takes_any_order = true};

static int execute(tl_http *http, tl_error *error, const char *format, ...) TL_PRINTF(3);
static int execute(tl_http *http, tl_error *error, const char *format, ...)
{
    tl_buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&sql, format, arguments);
    va_end(arguments);
    int result = sql.failed ? tl_fail_memory(error)
                            : tl_http_post_for_silence(http, "/", tl_buffer_span(&sql), error);
    tl_buffer_free(&sql);
    return result;
}

static int create_table(tl_http *http, const tl_feed *feed, const char *cluster, tl_error *error)
{
    const table *shape = feed->detail;
    int result = execute(http, error, "CREATE TABLE IF NOT EXISTS tapline.%s_%s (%s) ENGINE = %s",
                         feed->name, cluster ? "shard" : "all", shape->columns, shape->engine);
    if (result == 0 && cluster)
        result =
            execute(http, error,
                    "CREATE TABLE IF NOT EXISTS tapline.%1$s_all AS tapline.%1$s_shard ENGINE ="
                    " Distributed('%2$s', tapline, %1$s_shard, cityHash64(execution_uuid))",
                    feed->name, cluster);
    return result
               ?: execute(http, error,
                          "CREATE VIEW IF NOT EXISTS tapline.%1$s AS"
                          " SELECT * FROM tapline.%1$s_all FINAL",
                          feed->name);
}

int tl_clickhouse_create(tl_http *http, const char *cluster, tl_error *error)
{
    if (cluster && strpbrk(cluster, "'\\"))
        return tl_fail(error, -EINVAL, "a cluster's name has no quote or backslash");
    int result = execute(http, error, "CREATE DATABASE IF NOT EXISTS tapline");
    for (size_t i = 0; result == 0 && i < TL_COUNT(feeds); i++)
        result = create_table(http, &feeds[i], cluster, error);
    return result;
}
