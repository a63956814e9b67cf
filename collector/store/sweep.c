#include "collector/store/sweep.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/param.h>

#include "collector/store/migration.h"
#include "collector/store/properties.h"
#include "proto/base/id.h"

enum { REMEMBERED_RUNS = 10000, IMPORT_PATIENCE_SECONDS = 600 };
enum { RESERVED_SHARE = 16, LEAST_RESERVE = 256 << 10 };

#define PATHS "(SELECT id FROM paths WHERE run = ?1)"

static void hide_run(tl_store *store, tl_sql_value run)
{
    tl_store_run(store,
                 "INSERT INTO sweepings (run, folder)"
                 " SELECT id, iif(status = " TL_SQL_CREATED ", uuid, NULL) FROM runs WHERE id = ?",
                 run);
    tl_store_run(store,
                 "INSERT OR REPLACE INTO pruned_runs (run, uuid)"
                 " SELECT id, uuid FROM runs WHERE id = ?",
                 run);
    tl_store_run(store, "DELETE FROM pruned_runs WHERE id <= (SELECT max(id) FROM pruned_runs) - ?",
                 tl_sql_int(REMEMBERED_RUNS));
    tl_store_run(store, "UPDATE taps SET pruned = 1 WHERE run = ?", run);
    tl_store_run(store, "DELETE FROM runs WHERE id = ?", run);
}

void tl_sweep_begin(tl_store *store, const tl_pruning *pruning)
{
    tl_sql_value run = tl_sql_int(pruning->run), tap = tl_sql_int(pruning->tap);
    if (tl_retention_allows(store, pruning->run, NULL) < 0)
        return;
    if (pruning->kind == TL_PRUNE_RUN) {
        hide_run(store, run);
    } else if (pruning->kind == TL_PRUNE_LAST_ROWS) {
        tl_store_run(store, "DELETE FROM blocks WHERE path IN " PATHS " AND tap IS NULL", run);
        tl_store_run(store, "DELETE FROM examples WHERE run = ?", run);
        tl_store_run(store, "UPDATE runs SET last_rows_pruned = 1 WHERE id = ?", run);
    } else if (tl_store_run(store,
                            "UPDATE taps SET pruned = 1 WHERE run = ? AND id = ? AND NOT pruned",
                            run, tap)) {
        tl_store_run(store, "INSERT INTO sweepings (run, tap) VALUES (?, ?)", run, tap);
        /* A form can be large. The last of each opening stays, since it says how the input ended.
         */
        tl_store_run(store,
                     "UPDATE schemas SET title = NULL, form = iif(id ="
                     " (SELECT max(id) FROM schemas s WHERE s.path = schemas.path), form, NULL)"
                     " WHERE path IN " PATHS " AND derived AND form IS NOT NULL AND id NOT IN"
                     " (SELECT schema FROM blocks WHERE path IN " PATHS " AND tap IS NOT ?2)",
                     run, tap);
    }
}

bool tl_sweep_was_pruned(tl_store *store, const char *uuid)
{
    return tl_store_int(store,
                        "SELECT 1 FROM pruned_runs WHERE uuid = ?1"
                        " AND NOT EXISTS (SELECT 1 FROM runs WHERE uuid = ?1)",
                        tl_sql_text(uuid));
}

/* The tables that sweep_run does not name hold little of any run. */
static void sweep_small_tables(tl_store *store, tl_sql_value run)
{
    tl_buffer sql = {0};
    sqlite3_stmt *row = tl_store_select(store, TL_TABLES_OF_RUNS
                                        " AND s.name NOT IN ('schemas', 'paths', 'tasks', 'taps')");
    while (tl_store_step(store, row)) {
        tl_buffer_clear(&sql);
        tl_buffer_printf(&sql, "DELETE FROM %s WHERE run = ?", tl_sql_column_text(row, 0));
        tl_store_run(store, tl_buffer_text(&sql), run);
    }
    tl_store_finish(store, row);
    tl_buffer_free(&sql);
}

/* Deletes some events, and the segments of the search index that cover them. */
static bool sweep_events(tl_store *store, tl_sql_value run)
{
#define SOME_EVENTS " FROM events e WHERE run = ?1 ORDER BY clock, id LIMIT 2000"
    tl_store_run(store,
                 "DELETE FROM search_index WHERE last_event IN (SELECT"
                 " (SELECT iif(first_event <= e.id, last_event, NULL) FROM search_index"
                 "  WHERE last_event >= e.id ORDER BY last_event LIMIT 1)" SOME_EVENTS ")",
                 run);
    return tl_store_run(store, "DELETE FROM events WHERE id IN (SELECT id" SOME_EVENTS ")", run);
}

/* Deletes a little of a run. A row goes before those that it refers to, whose ids may come again.
 * Returns false once there is no more. */
static bool sweep_run(tl_store *store, tl_sql_value run)
{
#define SOME(table, count)                                                                         \
    "DELETE FROM " table " WHERE id IN (SELECT id FROM " table " WHERE run = ?1 LIMIT " #count ")"
#define FIRST(table) "(SELECT id FROM " table " WHERE run = ?1 ORDER BY key LIMIT 100)"
    if (sweep_events(store, run) || tl_store_run(store, SOME("task_values", 1000), run) ||
        tl_store_run(store,
                     "DELETE FROM blocks WHERE id IN"
                     " (SELECT id FROM blocks WHERE path IN " FIRST("paths") " LIMIT 4)",
                     run))
        return true;
    sweep_small_tables(store, run);
    tl_store_run(store, "DELETE FROM fields WHERE schema IN " FIRST("schemas"), run);
    tl_store_run(store, "DELETE FROM captures WHERE tap IN (SELECT id FROM taps WHERE run = ?)",
                 run);
    return tl_store_run(store, "DELETE FROM schemas WHERE id IN " FIRST("schemas"), run) ||
           tl_store_run(store, "DELETE FROM paths WHERE id IN " FIRST("paths"), run) ||
           tl_store_run(store, SOME("tasks", 1000), run) ||
           tl_store_run(store, SOME("taps", 1000), run);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

bool tl_sweep_some(tl_store *store)
{
    tl_store_run(store,
                 "UPDATE sweepings SET importer = NULL WHERE importer NOT NULL AND abs(unixepoch() "
                 "- heard) > ?",
                 tl_sql_int(IMPORT_PATIENCE_SECONDS));
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id, run, tap, folder FROM sweepings WHERE importer IS NULL ORDER BY id LIMIT 1");
    if (!tl_store_step(store, row)) {
        tl_store_finish(store, row);
        return false;
    }
    int64_t id = sqlite3_column_int64(row, 0), tap = sqlite3_column_int64(row, 2);
    tl_sql_value run = tl_sql_int(sqlite3_column_int64(row, 1));
    tl_uuid uuid;
    if (tl_uuid_parse(tl_sql_column_text(row, 3) ?: "", &uuid))
        nftw(tl_home_file(tl_store_home(store), "runs/%s", uuid.text).text, remove_entry, 4,
             FTW_DEPTH | FTW_PHYS);
    tl_store_finish(store, row);

    if (tap ? tl_store_run(store,
                           "DELETE FROM blocks WHERE id IN (SELECT id FROM blocks WHERE tap = ?1"
                           " AND path IN (SELECT path FROM captures WHERE tap = ?1) LIMIT 4)",
                           tl_sql_int(tap))
            : sweep_run(store, run))
        return true;
    tl_store_run(store, "DELETE FROM sweepings WHERE id = ?", tl_sql_int(id));
    return true;
}

/* Begins to prune the oldest rows that the cap may take. */
static bool begin_oldest_rows(tl_store *store)
{
    tl_buffer plan = {0};
    tl_retention_plan_rows(store, 1, TL_SIZE_GRACE, &plan);
    bool found = plan.size > 0;
    if (found)
        tl_sweep_begin(store, (const tl_pruning *)plan.data);
    tl_buffer_free(&plan);
    return found;
}

bool tl_sweep_make_room(tl_store *store, int64_t tap, size_t size)
{
    int64_t cap = tl_property_number(store, "MAX_STORE_SIZE");
    if (!cap || !tl_property_number(store, "OPERATION_CLEANUP_ENABLED"))
        return true;
    if (tl_store_int(store, "SELECT 1 FROM captures WHERE tap = ? AND over_cap", tl_sql_int(tap)))
        return false;
    /* The rest is for what the run has yet to say, and for its last rows. */
    int64_t room = cap - MAX(cap / RESERVED_SHARE, LEAST_RESERVE) - (int64_t)size;
    /* In a store that is far over the cap, a block need only pay for itself. Maintenance does the
     * rest.
     */
    int64_t goal = MAX(room, tl_retention_store_size(store) - (int64_t)size);
    while (tl_retention_store_size(store) > goal)
        if (!tl_sweep_some(store) && !begin_oldest_rows(store))
            return false;
    return true;
}
