#include "collector/forward/clickhouse.h"

#include <endian.h>

#include "collector/query/runs.h"

enum { FULL_SIZE = 8 << 20 };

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
#define ROW_COUNTS(X)                                                                              \
    OF_RUN(X)                                                                                      \
    X(data_stats_id, INT, "p.id")                                                                  \
    X(package_path, TEXT, "t.package_path")                                                        \
    X(dataflow_path_id_string, TEXT, "p.id_string")                                                \
    X(rows_sent, INT, "p.rows")
#define EVENTS(X)                                                                                  \
    OF_RUN(X)                                                                                      \
    X(message_ns, INT, "e.time")                                                                   \
    X(message_type, INT, "e.type")                                                                 \
    X(message_code, INT, "e.code")                                                                 \
    X(package_path, TEXT, "t.package_path")                                                        \
    X(subcomponent_name, TEXT, "e.subcomponent")                                                   \
    X(message, TEXT, "e.message")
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

/* In the format RowBinary, which keeps a message's bytes as they came. */
static void add_row(tl_parcel *parcel, sqlite3_stmt *row)
{
    const column_type *types = ((const table *)parcel->detail)->types;
    for (int i = 0; types[i] != END; i++) {
        if (types[i] == TEXT) {
            add_text(tl_sql_column_span(row, i), &parcel->body);
            continue;
        }
        bool null = types[i] == INT_OR_NULL && sqlite3_column_type(row, i) == SQLITE_NULL;
        if (types[i] == INT_OR_NULL)
            tl_buffer_add_byte(&parcel->body, (char)null);
        uint64_t number = htole64(sqlite3_column_int64(row, i));
        tl_buffer_add(&parcel->body, &number, null ? 0 : sizeof number);
    }
}

/* clang-format off */
/* The insert is answered only once every shard has its rows. */
#define FEED(name, of_events, COLUMNS, id_name, id, from, engine)                                  \
    {name, of_events, "SELECT " id COLUMNS(AS_VALUE) from,                                         \
     "/?insert_distributed_sync=1&query=INSERT+INTO+tapline." name "_all+FORMAT+RowBinary",        \
     FULL_SIZE, add_row, "",                                                                       \
     &(const table){id_name " Int64" COLUMNS(AS_DEFINITION), engine,                               \
                    (const column_type[]){INT, COLUMNS(AS_TYPE) END}}}

static const tl_feed feeds[] = {
    FEED("runs", false, RUNS, "version", "c.id",
         TL_CHANGES " AND c.task IS NULL" TL_IN_TURN("c"),
         "ReplacingMergeTree(version) ORDER BY execution_uuid"),
    FEED("row_counts", false, ROW_COUNTS, "version", "c.id",
         TL_CHANGES " AND c.kind IN ('ended', 'amended') CROSS JOIN paths p ON p.run = r.id"
         " CROSS JOIN tasks t ON t.id = p.task" TL_IN_TURN("c"),
         "ReplacingMergeTree(version) ORDER BY (execution_uuid, data_stats_id)"),
    FEED("events", true, EVENTS, "event_message_id", "e.id", TL_EVENTS TL_IN_TURN("e"),
         "ReplacingMergeTree PARTITION BY intDiv(message_ns, 2592000000000000)" /* 30 days */
         " ORDER BY (execution_uuid, event_message_id)"),
};
/* clang-format on */

/* A shard that is down is a 500. */
const tl_target tl_target_clickhouse = {"clickhouse", "application/octet-stream", feeds,
                                        TL_COUNT(feeds), .retries_500 = true};

static int execute(tl_http *http, tl_error *error, const char *format, ...) TL_PRINTF(3);
static int execute(tl_http *http, tl_error *error, const char *format, ...)
{
    tl_buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&sql, format, arguments);
    va_end(arguments);
    int result =
        sql.failed ? tl_fail_memory(error) : tl_http_post(http, "/", tl_buffer_span(&sql), error);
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
