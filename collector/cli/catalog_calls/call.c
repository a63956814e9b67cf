#include "collector/cli/catalog_calls/call.h"

#include <inttypes.h>

int tl_call_open(tl_reading *reading, tl_cause missing, tl_refusal *refusal)
{
    int result = tl_reading_open(reading, NULL, &refusal->error);
    refusal->cause = result == -ENOENT ? missing : TL_CAUSE_OTHER;
    return result < 0 ? result : tl_reading_need_collector(reading, &refusal->error);
}

int tl_call_open_run(tl_call_run *run, int64_t id, tl_cause missing, tl_refusal *refusal)
{
    *run = (tl_call_run){.id = id};
    int result = tl_call_open(&run->reading, missing, refusal);
    if (result < 0)
        return result;
    tl_store *store = run->reading.store;
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT uuid, status FROM runs WHERE id = ?", tl_sql_int(id));
    if (tl_store_step(store, row) && tl_uuid_parse(tl_sql_column_text(row, 0), &run->uuid))
        run->status = (Tapline__Status)sqlite3_column_int(row, 1);
    tl_store_finish(store, row);
    if ((result = tl_store_check(store, &refusal->error)) < 0 || run->status)
        return result;
    return tl_refuse_call(refusal, missing, "there is no run %" PRId64 " in %s", id,
                          run->reading.home.path);
}

int tl_call_open_created(tl_call_run *run, int64_t id, tl_cause late, tl_refusal *refusal)
{
    int result = tl_call_open_run(run, id, TL_CAUSE_NO_RUN, refusal);
    if (result < 0 || run->status == TAPLINE__STATUS__CREATED)
        return result;
    return tl_refuse_call(refusal, late,
                          "run %" PRId64 " has already been %s; `tapline create` makes another", id,
                          run->status == TAPLINE__STATUS__CANCELED ? "canceled" : "started");
}
