#include "collector/store/pending_steps.h"

tl_pending_step tl_pending_steps_oldest(tl_store *store, const char *step)
{
    tl_pending_step oldest = {0};
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT id, run FROM pending_steps WHERE step = ? ORDER BY id LIMIT 1",
        tl_sql_text(step));
    if (tl_store_step(store, row))
        oldest = (tl_pending_step){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    tl_store_finish(store, row);
    return oldest;
}

int64_t tl_pending_steps_newest(tl_store *store, const char *step, int64_t run)
{
    if (run)
        return tl_store_int(store, "SELECT max(id) FROM pending_steps WHERE run = ? AND step = ?",
                            tl_sql_int(run), tl_sql_text(step));
    return tl_store_int(store,
                        "SELECT id FROM pending_steps WHERE step = ? ORDER BY id DESC LIMIT 1",
                        tl_sql_text(step));
}

bool tl_pending_steps_remove(tl_store *store, const char *step, int64_t run, int64_t last)
{
    return tl_store_run(store, "DELETE FROM pending_steps WHERE run = ? AND step = ? AND id <= ?",
                        tl_sql_int(run), tl_sql_text(step), tl_sql_int(last));
}
