#include "collector/answers/feeds.h"

#include "collector/answers/runs/runs.h"
#include "collector/store/event_types.h"
#include "proto/wire/provenance.h"

const char *const tl_feed_source_tables[TL_FEED_SOURCES] = {"changes", "events", "blocks"};

#define CHANGES                     " FROM changes c CROSS JOIN runs r ON r.id = c.run"
#define IN_RANGE(table)             " WHERE " table ".id > ?1 AND " table ".id <= ?2 ORDER BY " table ".id"
#define AS_VALUE(name, type, value) ", " value
#define SPAN_ID(task)                                                                              \
    " iif(" task ".key, printf('%016x', " task ".key), replace(substr(r.uuid, 20), '-', ''))"
#define SHARED_COLUMNS                                                                             \
    "r.id, coalesce(nullif(r.package, ''), 'unknown_service') AS 'service.name',"                  \
    " r.host AS 'host.name', replace(r.uuid, '-', '')," SPAN_ID("t")

/* clang-format off */
#define PARAMETER(name)                                                                            \
    "(SELECT value FROM task_values INDEXED BY parameters_of_run"                                  \
    " WHERE run = r.id AND kind = 0 AND name = '" name "')"
#define NAMED_BY(is_output, prefix)                                                                \
    " SELECT " is_output ", substr(v.name, length('" prefix "') + 1), t.package_path, v.value,"    \
    " NULL, NULL FROM task_values v CROSS JOIN tasks t ON t.id = v.task"                           \
    " WHERE v.run = ?1 AND v.kind = 2 AND v.name GLOB '" prefix "* *'"

/* The passes of a loop make one flow. What a data flow that failed had for its destinations was not
 * committed. A run that names no file or table has its paths as its outputs. */
static const char datasets[] =
    "WITH flows AS MATERIALIZED (SELECT t.package_path AS task, p.id_string AS path, p.source,"
    "  iif(max(p.uncounted), NULL, sum(p.rows)) AS rows, min(p.id) AS first,"
    "  max(t.kind = 2 AND t.status <> " TL_SQL_SUCCEEDED ") AS undone,"
    "  max((SELECT max(id) FROM schemas WHERE path = p.id AND NOT derived)) AS schema"
    "  FROM paths p JOIN tasks t ON t.id = p.task WHERE p.run = ?1 GROUP BY 1, 2),"
    " folders AS MATERIALIZED (SELECT t.package_path AS task, max(v.value) AS folder"
    "  FROM task_values v CROSS JOIN tasks t ON t.id = v.task"
    "  WHERE v.run = ?1 AND v.kind = 2 AND v.name = 'folder' GROUP BY 1),"
    " named (is_output, place, task, step, rows, bytes) AS MATERIALIZED ("
    NAMED_BY("0", TL_INPUT_DATASET) " UNION" NAMED_BY("1", TL_OUTPUT_DATASET) " UNION"
    "  SELECT direction = 'output', 'file ' || iif(file GLOB '/*', '', coalesce(folder || '/', ''))"
    "   || file, package_path, name, row_count, bytes"
    "  FROM execution_files LEFT JOIN folders ON task = package_path"
    "  WHERE execution_id = ?1 AND status IN ('table', 'file', 'unread')),"
    " linked AS (SELECT n.*, f.path, f.schema, f.rows AS passed,"
    "  count(*) OVER (PARTITION BY f.task, f.path, is_output) = 1 AND NOT (is_output AND undone) AS exact"
    "  FROM named n LEFT JOIN flows f ON f.task = n.task AND n.step IN (f.path, f.source))"
    " SELECT is_output, place,"
    "  coalesce(max(rows), iif(min(coalesce(exact AND passed NOT NULL, 0)), sum(passed), NULL)),"
    "  max(bytes), max(schema), max(task), iif(count(*) = 1 AND max(exact), max(path), NULL), 0 AS first"
    " FROM linked GROUP BY 1, 2"
    " UNION ALL SELECT 1, 'tapline ' || (SELECT package FROM runs WHERE id = ?1) || task || '.' || path,"
    "  rows, NULL, schema, task, path, first FROM flows WHERE NOT EXISTS (SELECT 1 FROM named)"
    " ORDER BY 1, first, 2";

static const char *const queries[] = {
    [TL_FEED_SPANS] =
        "SELECT c.id, " SHARED_COLUMNS ", (SELECT" SPAN_ID("p") " FROM tasks p WHERE p.id = t.parent),"
        " t.name, t.start_time, t.start_time + coalesce(t.duration, 0),"
        TL_SQL_STATUS("t.status") " AS 'tapline.status', r.id AS 'tapline.execution_id',"
        " t.package_path AS 'tapline.package_path', nullif(t.pass, 0) AS 'tapline.pass',"
        " t.exit_code AS 'process.exit.code'"
        CHANGES " CROSS JOIN tasks t ON t.id = c.task" IN_RANGE("c"),
    [TL_FEED_LOGS] =
        "SELECT e.id, " SHARED_COLUMNS ", e.time,"
        " CASE WHEN e.type IN (" TL_SQL_ERROR_EVENT ", 130) THEN 17 WHEN e.type = 110 THEN 13"
        "  WHEN e.type IN (30, 40, 60, 80, 90) THEN 5 ELSE 9 END, e.message,"
        " e.id AS 'tapline.event_message_id', e.type AS 'tapline.message_type',"
        " nullif(e.code, 0) AS 'tapline.message_code', e.subcomponent AS 'tapline.subcomponent',"
        " t.package_path AS 'tapline.package_path',"
        " CASE e.type WHEN 1001 THEN 'stdout' WHEN 1002 THEN 'stderr' END AS 'log.iostream'"
        " FROM events e CROSS JOIN runs r ON r.id = e.run AND r.id NOT IN imported_runs"
        " CROSS JOIN tasks t ON t.id = e.task" IN_RANGE("e"),
    [TL_FEED_LINEAGE] =
        "SELECT c.id, r.id, CASE WHEN c.kind = 'began' THEN 'START' WHEN r.status = " TL_SQL_SUCCEEDED " THEN 'COMPLETE'"
        "  WHEN r.status = " TL_SQL_CANCELED " THEN 'ABORT' ELSE 'FAIL' END,"
        " strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(iif(c.kind = 'ended', r.end_time, NULL),"
        "  r.start_time) / 1000000 / 1e3, 'unixepoch'), r.uuid, r.package,"
        " coalesce((SELECT message FROM events WHERE run = r.id AND type BETWEEN 110 AND 130"
        "  AND type = " TL_SQL_ERROR_EVENT " ORDER BY clock LIMIT 1), 'The run ' ||" TL_SQL_STATUS("r.status") "),"
        PARAMETER(TL_LINEAGE_PARENT_ID) "," PARAMETER(TL_LINEAGE_ROOT_ID)
        /* A run that was taken for crashed can end again, but OpenLineage allows one ending. */
        CHANGES " AND c.kind IN ('began', 'ended') AND NOT EXISTS (SELECT 1 FROM changes"
        "  WHERE run = c.run AND kind = 'ended' AND id < c.id)" IN_RANGE("c"),
    [TL_FEED_RUNS] =
        "SELECT c.id" TL_FLEET_RUNS(AS_VALUE) CHANGES " AND c.task IS NULL" IN_RANGE("c"),
    [TL_FEED_ROW_COUNTS] =
        "SELECT c.id" TL_FLEET_ROW_COUNTS(AS_VALUE) CHANGES " AND c.kind IN ('ended', 'amended')"
        " CROSS JOIN paths p ON p.run = r.id CROSS JOIN tasks t ON t.id = p.task" IN_RANGE("c"),
    [TL_FEED_EVENTS] =
        "SELECT e.id" TL_FLEET_EVENTS(AS_VALUE) ", e.task FROM events e" IN_RANGE("e"),
    [TL_FEED_BLOCKS] =
        "SELECT b.id" TL_FLEET_BLOCKS(AS_VALUE) ", b.schema, b.first_position, b.positioned, b.data"
        " FROM blocks b CROSS JOIN taps a ON a.id = b.tap AND NOT a.viewer AND NOT a.pruned"
        " CROSS JOIN runs r ON r.id = a.run AND r.id NOT IN imported_runs"
        " CROSS JOIN paths p ON p.id = b.path CROSS JOIN tasks t ON t.id = p.task" IN_RANGE("b"),
    [TL_FEED_TASK] =
        "SELECT t.id" TL_FLEET_OF_TASK(AS_VALUE) " FROM tasks t CROSS JOIN runs r ON r.id = t.run"
        " WHERE t.id = ? AND r.id NOT IN imported_runs",
    [TL_FEED_DATASETS] = datasets,
    [TL_FEED_FIELDS] = "SELECT name, type FROM fields WHERE schema = ? ORDER BY position",
};

#define OWN "r.id NOT IN imported_runs" /* a colleague's failure must raise no alarm here */
#define WENT_WELL " r.status = " TL_SQL_SUCCEEDED " AND" TL_SQL_TROUBLE("r.id") " IS NULL"
#define LAST_ENDED " FROM package_activity a CROSS JOIN runs r ON r.id = a.last_ended"
const tl_gauge tl_gauges[] = {
    {"runs", "Runs in the store.",
     "SELECT count(*), package," TL_SQL_STATUS("r.status") " AS status FROM runs r WHERE " OWN
     " GROUP BY package, r.status"},
    {"last_success_timestamp_seconds", "When a run of the package last ended well.",
     "SELECT max(end_time) / 1000000000, package FROM runs r WHERE" WENT_WELL " AND " OWN
     " GROUP BY package"},
    {"last_run_success", "1 if the package's run that ended last succeeded and is not in trouble, else 0.",
     "SELECT" WENT_WELL ", package FROM (SELECT id, status, package, max(end_time) FROM runs r"
     " WHERE status > " TL_SQL_RUNNING " AND " OWN " GROUP BY package) r"},
    {"last_run_duration_seconds", "How long the package's run that ended last took.",
     "SELECT r.duration / 1000000 / 1e3, a.package AS package" LAST_ENDED " WHERE r.duration NOT NULL"},
    {"last_run_rows", "Rows that passed a path in the package's run that ended last.",
     "SELECT sum(p.rows), a.package AS package, t.package_path AS task, p.id_string AS path"
     LAST_ENDED " CROSS JOIN paths p ON p.run = r.id CROSS JOIN tasks t ON t.id = p.task"
     " GROUP BY 2, 3, 4 HAVING NOT max(p.uncounted)"},
    {"lost_records", "Records of the stored runs that were dropped or damaged.",
     "SELECT sum(lost_records + damaged_records), package FROM runs r WHERE " OWN
     " GROUP BY package"},
    {"dropped_rows", "Rows that the stored runs' taps had to drop.",
     "SELECT sum(dropped), r.package AS package FROM captures c JOIN taps t ON t.id = c.tap"
     " JOIN runs r ON r.id = t.run WHERE " OWN " GROUP BY r.package"},
    {"forward_backlog", "Events, changes to runs or blocks of rows that a forwarder has yet to look at.",
     "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = source), 0) - position,"
     " forwarder, feed FROM forward_positions"},
    {"forward_missed_runs", "Runs that were pruned before a forwarder had sent all of them.",
     "SELECT max(missed), forwarder FROM forward_positions GROUP BY forwarder"},
    {NULL},
};
/* clang-format on */

static void visit_rows(tl_store *store, sqlite3_stmt *row, tl_feed_visitor *visit, void *context)
{
    while (tl_store_step(store, row) && visit(context, row))
        continue;
    tl_store_finish(store, row);
}

void tl_feed_read(tl_store *store, tl_feed_query query, int64_t after, int64_t last,
                  tl_feed_visitor *visit, void *context)
{
    visit_rows(store, tl_store_select(store, queries[query], tl_sql_int(after), tl_sql_int(last)),
               visit, context);
}

void tl_feed_read_details(tl_store *store, tl_feed_query query, int64_t id, tl_feed_visitor *visit,
                          void *context)
{
    visit_rows(store, tl_store_select(store, queries[query], tl_sql_int(id)), visit, context);
}

void tl_gauge_read(const tl_gauge *self, tl_store *store, tl_feed_visitor *visit, void *context)
{
    visit_rows(store, tl_store_select(store, self->sql), visit, context);
}

int64_t tl_feed_newest_id(tl_store *store, tl_feed_source source)
{
    return tl_store_int(store, "SELECT seq FROM sqlite_sequence WHERE name = ?",
                        tl_sql_text(tl_feed_source_tables[source]));
}

int64_t tl_feed_position(tl_store *store, const char *forwarder, const char *feed)
{
    return tl_store_int(store,
                        "SELECT position FROM forward_positions WHERE forwarder = ? AND feed = ?",
                        tl_sql_text(forwarder), tl_sql_text(feed));
}

int64_t tl_feed_missed_runs(tl_store *store, const char *forwarder)
{
    return tl_store_int(
        store, "SELECT coalesce(max(missed), -1) FROM forward_positions WHERE forwarder = ?",
        tl_sql_text(forwarder));
}
