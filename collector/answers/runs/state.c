#include "collector/answers/runs/state.h"

#include <inttypes.h>

#include "collector/answers/runs/runs.h"

tl_run_state tl_run_state_of(tl_store *store, int64_t run)
{
    tl_run_state state = {0};
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT uuid, status, owner, starter, pid FROM runs WHERE id = ?", tl_sql_int(run));
    if (tl_store_step(store, row) && tl_uuid_parse(tl_sql_column_text(row, 0), &state.uuid)) {
        state.status = (Tapline__Status)sqlite3_column_int(row, 1);
        state.owner = (uint64_t)sqlite3_column_int64(row, 2);
        state.starter = (uint64_t)sqlite3_column_int64(row, 3);
        state.pid = sqlite3_column_int64(row, 4);
    }
    tl_store_finish(store, row);
    return state;
}

bool tl_run_is_live(tl_store *store, int64_t run)
{
    return tl_store_int(store, "SELECT status <= " TL_SQL_RUNNING " FROM runs WHERE id = ?",
                        tl_sql_int(run));
}

bool tl_any_run_is_running(tl_store *store)
{
    return tl_store_int(store, "SELECT 1 FROM runs WHERE status = " TL_SQL_RUNNING " LIMIT 1");
}

bool tl_run_is_in_trouble(tl_store *store, int64_t run)
{
    return tl_store_int(store, "SELECT" TL_SQL_TROUBLE("?") " NOT NULL", tl_sql_int(run));
}

int64_t tl_tap_run(tl_store *store, int64_t tap, bool of_viewer)
{
    return tl_store_int(store, "SELECT run FROM taps WHERE id = ? AND (viewer OR NOT ?)",
                        tl_sql_int(tap), tl_sql_int(of_viewer));
}

int64_t tl_tap_with_key(tl_store *store, const tl_uuid *run, uint64_t key)
{
    return tl_store_int(
        store, "SELECT t.id FROM taps t JOIN runs r ON r.id = t.run WHERE r.uuid = ? AND t.key = ?",
        tl_sql_text(run->text), tl_sql_int(key));
}

int64_t tl_tap_owing_a_dump(tl_store *store, int64_t run, tl_buffer *file)
{
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT id, file FROM owed_dumps WHERE run = ? ORDER BY id LIMIT 1",
                        tl_sql_int(run));
    int64_t tap = tl_store_step(store, row) ? sqlite3_column_int64(row, 0) : 0;
    tl_buffer_clear(file);
    if (tap)
        tl_buffer_add_text(file, tl_sql_column_text(row, 1));
    tl_store_finish(store, row);
    return tap;
}

bool tl_tap_is_named(tl_store *store, int64_t run, const char *task, const char *path)
{
    return tl_store_int(store, "SELECT 1 FROM taps WHERE run = ? AND task = ? AND path = ?",
                        tl_sql_int(run), tl_sql_text(task), tl_sql_text(path));
}

bool tl_path_was_tapped(tl_store *store, const tl_row_source *source)
{
    return tl_store_int(store,
                        "SELECT 1, ?4 FROM captures JOIN taps ON id = tap"
                        " WHERE NOT viewer AND captures.path IN " TL_SOURCE_PATHS,
                        TL_SOURCE_VALUES(source));
}

bool tl_column_is_masked(tl_store *store, const tl_rowset *rows, const char *name)
{
    if (rows->block_count == 0)
        return false;
    int64_t schema = rows->versions[rows->blocks[rows->block_count - 1].version].schema;
    return tl_store_int(store, "SELECT masked FROM fields WHERE schema = ? AND name = ?",
                        tl_sql_int(schema), tl_sql_text(name));
}

int tl_event_message(tl_store *store, int64_t run, int64_t event, tl_buffer *out, tl_error *error)
{
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT message FROM events WHERE id = ? AND run = ?",
                        tl_sql_int(event), tl_sql_int(run));
    bool found = tl_store_step(store, row);
    if (found) {
        tl_span message = tl_sql_column_span(row, 0);
        tl_buffer_add(out, message.data, message.size);
    }
    tl_store_finish(store, row);
    int result = out->failed ? tl_fail_memory(error) : tl_store_check(store, error);
    if (result < 0 || found)
        return result;
    return tl_fail(error, -ENOENT, "run %" PRId64 " has no event %" PRId64, run, event);
}
