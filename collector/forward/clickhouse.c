#include "collector/forward/clickhouse.h"

#include <endian.h>

#include "proto/rows/block.h"

/* Each insert makes a part, and merging many small ones is much of what ClickHouse does. */
enum { FULL_SIZE = 8 << 20, FULL_OF_EVENTS = 24 << 20 };

typedef enum { END, TEXT, INT, INT_OR_NULL } column_type;
#define TEXT_NAME        "String"
#define INT_NAME         "Int64"
#define INT_OR_NULL_NAME "Nullable(Int64)"

#define AS_TYPE(name, type, value)       type,
#define AS_DEFINITION(name, type, value) ", " #name " " type##_NAME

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

static bool remember_task(void *memo, sqlite3_stmt *row)
{
    add_columns(row, 1, (const column_type[]){TL_FLEET_OF_TASK(AS_TYPE) END}, memo);
    return false;
}

/* Most events have the task of the one before, and a join for each would double their cost. */
static void add_event(tl_payload *payload, sqlite3_stmt *row)
{
    int64_t task = sqlite3_column_int64(row, sqlite3_column_count(row) - 1);
    if (task != payload->group) {
        payload->group = task;
        tl_buffer_clear(&payload->memo);
        tl_feed_read_details(payload->store, TL_FEED_TASK, task, remember_task, &payload->memo);
        payload->body.failed |= payload->memo.failed;
    }
    if (payload->memo.size == 0) /* its run is imported, or is being pruned */
        return;
    add_row(payload, row);
    tl_buffer_add(&payload->body, payload->memo.data, payload->memo.size);
}

/* The columns' names as keys of JSON, with a NUL after each. They are escaped once for a block. */
typedef struct {
    tl_buffer text;
    size_t count;
} json_keys;

static bool add_key(void *context, sqlite3_stmt *field)
{
    json_keys *keys = context;
    tl_buffer_add(&keys->text, ",", keys->count++ > 0);
    tl_json_string(tl_sql_column_span(field, 0), &keys->text);
    tl_buffer_add(&keys->text, ":", sizeof ":");
    return true;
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
        tl_json_begin_object(&json, NULL);
        const char *key = keys;
        for (size_t i = 0; i < width; i++, key += strlen(key) + 1) {
            tl_value value = cell_of(rows, i, row);
            tl_buffer_add_text(&json, key);
            tl_json_scalar(rows->columns[i].type, rows->columns[i].scale, &value, &json);
        }
        tl_json_end_object(&json);
        add_row(payload, block);
        add_int(width < rows->width ? cell_of(rows, width, row).integer
                                    : sqlite3_column_int64(block, TL_FEED_POSITION) + (int64_t)row,
                &payload->body);
        add_text(tl_buffer_span(&json), &payload->body);
        payload->body.failed |= json.failed;
    }
    tl_buffer_free(&json);
}

static void add_block(tl_payload *payload, sqlite3_stmt *block)
{
    json_keys keys = {0};
    tl_builder rows = {0};
    tl_feed_read_details(payload->store, TL_FEED_FIELDS,
                         sqlite3_column_int64(block, TL_FEED_SCHEMA), add_key, &keys);
    tl_block_codec *codec = tl_block_codec_new();
    int result = codec && !keys.text.failed
                     ? tl_block_decode(codec, tl_sql_column_span(block, TL_FEED_DATA), &rows)
                     : -ENOMEM;
    if (result == -ENOMEM)
        payload->body.failed = true;
    else if (result < 0 || rows.width != keys.count + sqlite3_column_int(block, TL_FEED_POSITIONED))
        payload->result =
            tl_fail(&payload->error, -EBADMSG,
                    "a tap's rows are damaged; `tapline prune --tap %lld` lets the rest go on",
                    sqlite3_column_int64(block, TL_FEED_TAP));
    else
        add_tapped_rows(payload, block, &rows, keys.text.data, keys.count);
    tl_block_codec_free(codec);
    tl_builder_free(&rows);
    tl_buffer_free(&keys.text);
}

/* clang-format off */
/* An insert is answered only once every shard has its rows. */
#define INSERT(name)                                                                               \
    "/?insert_distributed_sync=1&query=INSERT+INTO+tapline." name "_all+FORMAT+RowBinary"
#define TYPES(COLUMNS) (const column_type[]){INT, COLUMNS(AS_TYPE) END}

static const tl_feed feeds[] = {
    {"runs", TL_OF_CHANGES, TL_FEED_RUNS, INSERT("runs"), FULL_SIZE, add_row, "",
     &(const table){"version Int64" TL_FLEET_RUNS(AS_DEFINITION),
                    "ReplacingMergeTree(version) ORDER BY execution_uuid", TYPES(TL_FLEET_RUNS)}},
    {"row_counts", TL_OF_CHANGES, TL_FEED_ROW_COUNTS, INSERT("row_counts"), FULL_SIZE, add_row, "",
     &(const table){"version Int64" TL_FLEET_ROW_COUNTS(AS_DEFINITION),
                    "ReplacingMergeTree(version) ORDER BY (execution_uuid, data_stats_id)",
                    TYPES(TL_FLEET_ROW_COUNTS)}},
    {"events", TL_OF_EVENTS, TL_FEED_EVENTS, INSERT("events"), FULL_OF_EVENTS, add_event, "",
     &(const table){"event_message_id Int64" TL_FLEET_EVENTS(AS_DEFINITION)
                    TL_FLEET_OF_TASK(AS_DEFINITION),
                    "ReplacingMergeTree ORDER BY (execution_uuid, event_message_id)"
                    " PARTITION BY intDiv(message_ns, 2592000000000000)", /* 30 days */
                    TYPES(TL_FLEET_EVENTS)}},
    {"tapped_rows", TL_OF_BLOCKS, TL_FEED_BLOCKS, INSERT("tapped_rows"), FULL_SIZE, add_block, "",
     &(const table){"block Int64" TL_FLEET_BLOCKS(AS_DEFINITION) ", row_number Int64, data String",
                    "ReplacingMergeTree ORDER BY (execution_uuid, block, row_number)",
                    TYPES(TL_FLEET_BLOCKS)}},
};
/* clang-format on */

/* A server answers 500 while a shard is down. It gives each insert only one core, so two are sent
 * at once, which is safe because rows carry their version. */
const tl_target tl_target_clickhouse = {
    "clickhouse",          "application/octet-stream", feeds, TL_COUNT(feeds), .retries_500 = true,
    .answers_empty = true, .takes_any_order = true};

static int execute(tl_http *http, tl_error *error, const char *format, ...) TL_PRINTF(3);
static int execute(tl_http *http, tl_error *error, const char *format, ...)
{
    tl_buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&sql, format, arguments);
    va_end(arguments);
    int result = sql.failed ? tl_fail_memory(error)
                            : tl_http_post_expect_empty(http, "/", tl_buffer_span(&sql), error);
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
