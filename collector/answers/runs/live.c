#include "collector/answers/runs/live.h"

#include <math.h>
#include <stdlib.h>

#include "collector/answers/diff/baseline.h"
#include "collector/answers/runs/processes.h"
#include "collector/answers/runs/runs.h"

static const tl_field fields[TL_LIVE_FIELDS] = {
    {"execution_id", TL_INT},       {"package_name", TL_TEXT},  {"state", TL_TEXT},
    {"execution_duration", TL_INT}, {"rows_sent", TL_INT},      {"rows_per_second", TL_INT},
    {"since_last_row", TL_INT},     {"usual_duration", TL_INT}, {"time_left", TL_INT},
    {"task_name", TL_TEXT},         {"machine_name", TL_TEXT},  {"waiting", TL_TEXT},
};
const tl_schema tl_live_schema = {fields, TL_LIVE_FIELDS};

enum { USUAL_RUNS = 5, SLOW_MARGIN_MS = 1000 };

#define DEAD_SHOWN  (600 * TL_SECOND)
#define SLOW_FACTOR 1.5
#define LEAST_SHARE 0.02 /* of the usual rows, below which they say little about the time left */

/* A run's rows and signs of life. Its times count back from its own present, in milliseconds. */
typedef struct {
    int64_t all_rows; /* of all its paths together */
    int64_t silence;  /* since its last row or message */
    bool has_open_rows;
    bool held;
} activity;

typedef struct {
    int64_t duration;
    int64_t all_rows;
} history;

static int by_duration(const void *left, const void *right)
{
    int64_t a = ((const history *)left)->duration, b = ((const history *)right)->duration;
    return (a > b) - (a < b);
}

static bool read_usual(tl_store *store, int64_t run, history *usual)
{
    history earlier[USUAL_RUNS];
    size_t count = 0;
    for (; count < USUAL_RUNS && (run = tl_baseline_of(store, run)); count++)
        earlier[count] = (history){
            tl_store_int(store, "SELECT duration / 1000000 FROM runs WHERE id = ?",
                         tl_sql_int(run)),
            tl_store_int(store, "SELECT total(rows) FROM paths WHERE run = ?", tl_sql_int(run)),
        };
    if (count == 0)
        return false;
    qsort(earlier, count, sizeof *earlier, by_duration);
    *usual = earlier[count / 2];
    return true;
}

static tl_value number(int64_t value)
{
    return (tl_value){.integer = value};
}

static activity read_activity(tl_store *store, tl_value *live)
{
    /* Once its rows stop, a path's rate fades over the same 3 s that it is averaged over. */
    /* clang-format off */
    static const char sql[] =
        "SELECT " TL_SQL_BUSIEST_PATH("?1") ","
        " max(p.rate * max(0, min(1, 1.1 - (now - p.rows_clock) / 3e9))),"
        " max(0, now - max(iif(p.rows, p.rows_clock, NULL))) / 1000000, total(p.rows),"
        " max(0, now - max(coalesce(max(p.rows_clock), 0), coalesce(said, 0))) / 1000000,"
        " max(p.rows > 0 AND t.status = " TL_SQL_RUNNING "),"
        " EXISTS (SELECT 1 FROM taps JOIN captures ON tap = taps.id"
        "  WHERE taps.run = ?1 AND hold AND NOT removed)"
        " FROM (SELECT start_clock + ?2 * 1000000 AS now, coalesce((SELECT max(clock) FROM events"
        "  WHERE run = ?1), start_clock) AS said FROM runs WHERE id = ?1)"
        " LEFT JOIN paths p ON p.run = ?1 LEFT JOIN tasks t ON t.id = p.task";
    /* clang-format on */
    sqlite3_stmt *row = tl_store_select(store, sql, tl_sql_int(live[TL_LIVE_RUN].integer),
                                        tl_sql_int(live[TL_LIVE_ELAPSED].integer));
    activity found = {0};
    if (tl_store_step(store, row)) {
        for (int i = 0; i <= TL_LIVE_SINCE_ROW - TL_LIVE_ROWS; i++)
            live[TL_LIVE_ROWS + i] = (tl_value){.integer = llround(sqlite3_column_double(row, i)),
                                                .null = sqlite3_column_type(row, i) == SQLITE_NULL};
        found = (activity){sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4),
                           sqlite3_column_int(row, 5), sqlite3_column_int(row, 6)};
    }
    tl_store_finish(store, row);
    return found;
}

/* Fills in the usual time and the time left, and returns whether the run is slow. */
static bool judge_pace(tl_store *store, tl_value *live, const activity *now)
{
    history usual;
    if (!read_usual(store, live[TL_LIVE_RUN].integer, &usual))
        return false;
    int64_t elapsed = live[TL_LIVE_ELAPSED].integer;
    double share = usual.all_rows ? (double)now->all_rows / (double)usual.all_rows : 0;
    bool by_rows = share >= LEAST_SHARE && share < 1;
    int64_t total = by_rows ? (int64_t)((double)elapsed / share) : usual.duration;
    live[TL_LIVE_USUAL] = number(usual.duration);
    if (total > elapsed)
        live[TL_LIVE_LEFT] = number(total - elapsed);
    /* Rows come unevenly, as behind a sort, so only time that has passed is held against it. */
    return (double)elapsed > SLOW_FACTOR * (double)usual.duration + SLOW_MARGIN_MS;
}

static const char *judge(tl_store *store, tl_value *live, int64_t waited, int64_t stall)
{
    bool dead = strcmp(live[TL_LIVE_STATE].text.data, "crashed") == 0;
    activity now = read_activity(store, live);
    bool slow = judge_pace(store, live, &now);
    bool stalled = (now.has_open_rows || waited >= stall / TL_MILLISECOND) &&
                   now.silence >= stall / TL_MILLISECOND;
    bool silent = tl_store_int(
        store,
        "SELECT 1 FROM runs r JOIN hosts h ON h.id = r.origin WHERE r.id = ? AND silent_since",
        tl_sql_int(live[TL_LIVE_RUN].integer));
    if (dead || silent || now.held || stalled)
        live[TL_LIVE_LEFT].null = true;
    if (dead || silent)
        live[TL_LIVE_RATE].null = live[TL_LIVE_SINCE_ROW].null = true;
    return dead                         ? "dead"
           : silent                     ? "out of contact"
           : now.held                   ? "held"
           : stalled                    ? "stalled"
           : slow                       ? "slow"
           : live[TL_LIVE_RATE].integer ? "moving"
                                        : "quiet";
}

void tl_live_read(tl_store *store, int64_t stall, tl_table *table)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT r.id, r.package," TL_SQL_STATUS("r.status") "," TL_SQL_DURATION("r") ","
        " NULL, NULL, NULL, NULL, NULL, (SELECT name FROM tasks WHERE run = r.id AND key <> 0"
        "  AND status = r.status ORDER BY +id DESC LIMIT 1), r.host, NULL FROM runs r"
        " WHERE r.status = " TL_SQL_RUNNING " OR r.id IN (SELECT id FROM (SELECT id, end_time"
        "  FROM runs WHERE status = " TL_SQL_CRASHED " ORDER BY id DESC LIMIT 100)"
        " WHERE end_time > ?3) ORDER BY r.id";
    /* clang-format on */
    size_t first = table->rows;
    tl_table_read(
        table, store,
        tl_store_select(store, sql, TL_SQL_HERE_AND_NOW, tl_sql_int(tl_wall_time() - DEAD_SHOWN)));
    for (size_t i = first; i < table->rows; i++) {
        tl_value *live = tl_table_row(table, i);
        tl_buffer wait = {0};
        int64_t waited = tl_run_wait_read(store, live[TL_LIVE_RUN].integer, &wait);
        const char *text = tl_buffer_text(&wait);
        live[TL_LIVE_WAIT] = tl_text_value(
            waited < 0 ? NULL : tl_arena_copy(&table->text, text, strcspn(text, "\n")));
        tl_buffer_free(&wait);
        live[TL_LIVE_STATE] = tl_text_value(judge(store, live, waited, stall));
    }
}
