/* feeds.h - what `forward` and `metrics` read from the store.
 *
 * A forwarder reads every event of a home, so these rows go to a visitor straight from SQLite, and
 * are not copied into a table. */
#ifndef TL_ANSWERS_FEEDS_H
#define TL_ANSWERS_FEEDS_H

#include "collector/rows/lookup.h"

/* The tables whose ids only rise, so that a forwarder's position in each is one number. */
typedef enum { TL_OF_CHANGES, TL_OF_EVENTS, TL_OF_BLOCKS, TL_FEED_SOURCES } tl_feed_source;
extern const char *const tl_feed_source_tables[TL_FEED_SOURCES];

int64_t tl_feed_newest_id(tl_store *store, tl_feed_source source);

/* Returns the last id that a forwarder has sent of a feed, or 0. */
int64_t tl_feed_position(tl_store *store, const char *forwarder, const char *feed);

/* Returns how many runs were pruned before a forwarder had sent them, or -1 if it is unknown. */
int64_t tl_feed_missed_runs(tl_store *store, const char *forwarder);

typedef enum {
    /* The first column of these is an id of their source, and they come in its order. */
    TL_FEED_SPANS,
    TL_FEED_LOGS,
    TL_FEED_LINEAGE,
    TL_FEED_RUNS,
    TL_FEED_ROW_COUNTS,
    TL_FEED_EVENTS, /* its last column is the id of the task */
    TL_FEED_BLOCKS,

    /* These give the details of one id. */
    TL_FEED_TASK,     /* the id and TL_FLEET_OF_TASK; no row if the run is imported or pruned */
    TL_FEED_DATASETS, /* of a run: its inputs, and then its outputs */
    TL_FEED_FIELDS,   /* of a schema: each name and type */
} tl_feed_query;

/* Spans and logs begin with the same columns. The names of their last ones are attributes' keys. */
enum { TL_OTLP_RUN = 1, TL_OTLP_SERVICE, TL_OTLP_HOST, TL_OTLP_TRACE, TL_OTLP_SPAN, TL_OTLP_OWN };
enum { TL_SPAN_PARENT = TL_OTLP_OWN, TL_SPAN_NAME, TL_SPAN_START, TL_SPAN_END, TL_SPAN_STATUS };
enum { TL_OTLP_TIME = TL_OTLP_OWN, TL_OTLP_SEVERITY, TL_OTLP_MESSAGE, TL_OTLP_EVENT_ID };

enum {
    TL_LINEAGE_RUN = 1,
    TL_LINEAGE_TYPE,
    TL_LINEAGE_TIME,
    TL_LINEAGE_UUID,
    TL_LINEAGE_PACKAGE,
    TL_LINEAGE_FAILURE,
    TL_LINEAGE_PARENT,
    TL_LINEAGE_ROOT,
};

/* The place is a namespace, a space and a name. The rest is NULL where it is not known, and the
 * task and the path are given only if that path had all of the dataset's rows and no others. */
enum {
    TL_DATASET_IS_OUTPUT,
    TL_DATASET_PLACE,
    TL_DATASET_ROWS,
    TL_DATASET_BYTES,
    TL_DATASET_SCHEMA,
    TL_DATASET_TASK,
    TL_DATASET_PATH,
};

/* The columns of the fleet's tables. Each has a name, a type, and its value in the store. */
/* clang-format off */
#define TL_FLEET_OF_RUN(X)                                                                         \
    X(execution_uuid, TEXT, "r.uuid")                                                              \
    X(package_name, TEXT, TL_SQL_OWN_NAME("r"))
#define TL_FLEET_RUNS(X)                                                                           \
    TL_FLEET_OF_RUN(X)                                                                             \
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
#define TL_FLEET_OF_TASK(X)                                                                        \
    TL_FLEET_OF_RUN(X)                                                                             \
    X(package_path, TEXT, "t.package_path")
#define TL_FLEET_OF_PATH(X)                                                                        \
    TL_FLEET_OF_TASK(X)                                                                            \
    X(dataflow_path_id_string, TEXT, "p.id_string")
#define TL_FLEET_ROW_COUNTS(X)                                                                     \
    TL_FLEET_OF_PATH(X)                                                                            \
    X(data_stats_id, INT, "p.id")                                                                  \
    X(rows_sent, INT_OR_NULL, "iif(p.uncounted, NULL, p.rows)")
#define TL_FLEET_EVENTS(X)                                                                         \
    X(message_ns, INT, "e.time")                                                                   \
    X(message_type, INT, "e.type")                                                                 \
    X(message_code, INT, "e.code")                                                                 \
    X(subcomponent_name, TEXT, "e.subcomponent")                                                   \
    X(message, TEXT, "e.message")
#define TL_FLEET_BLOCKS(X)                                                                         \
    X(data_tap_id, INT, "b.tap")                                                                   \
    TL_FLEET_OF_PATH(X)
/* clang-format on */

/* The last columns of TL_FEED_BLOCKS follow its id and TL_FLEET_BLOCKS. */
enum { TL_FEED_TAP = 1, TL_FEED_SCHEMA = 6, TL_FEED_POSITION, TL_FEED_POSITIONED, TL_FEED_DATA };

/* Returns whether to go on to the next row. */
typedef bool tl_feed_visitor(void *context, sqlite3_stmt *row);

/* Visits the rows whose ids are above `after`, up to `last`. */
void tl_feed_read(tl_store *store, tl_feed_query query, int64_t after, int64_t last,
                  tl_feed_visitor *visit, void *context);
void tl_feed_read_details(tl_store *store, tl_feed_query query, int64_t id, tl_feed_visitor *visit,
                          void *context);

/* Every metric is a gauge, since pruning can lower it. */
typedef struct {
    const char *name, *help, *sql;
} tl_gauge;
extern const tl_gauge tl_gauges[]; /* the last has no name */

/* Each row has the value, and then the labels. */
void tl_gauge_read(const tl_gauge *self, tl_store *store, tl_feed_visitor *visit, void *context);

#endif
