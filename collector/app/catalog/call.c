#include "collector/app/catalog/call.h"

#include <inttypes.h>

int tl_catalog_open(tl_reader *reading, tl_cause missing, tl_refusal *refusal)
{
    int result = tl_reader_open(reading, NULL, &refusal->error);
    refusal->cause = result == -ENOENT ? missing : TL_CAUSE_OTHER;
    return result < 0 ? result : tl_reader_need_collector(reading, &refusal->error);
}

static int find_run(tl_catalog_run *run, tl_cause missing, tl_refusal *refusal)
{
    int64_t id = run->id;
    tl_store *store = run->reading.store;
    run->state = tl_run_state_of(store, id);
    int result = tl_store_check(store, &refusal->error);
    if (result < 0 || run->state.status)
        return result;
    return tl_refuse_call(refusal, missing, "there is no run %" PRId64 " in %s", id,
                          run->reading.home.path);
}

static int check_created(const tl_catalog_run *run, tl_cause late, tl_refusal *refusal)
{
    if (run->state.status == TAPLINE__STATUS__CREATED)
        return 0;
    return tl_refuse_call(
        refusal, late, "run %" PRId64 " has already been %s; `tapline create` makes another",
        run->id, run->state.status == TAPLINE__STATUS__CANCELED ? "canceled" : "started");
}

int tl_catalog_open_run(tl_catalog_run *run, int64_t id, tl_cause missing, tl_refusal *refusal)
{
    *run = (tl_catalog_run){.id = id};
    int result = tl_catalog_open(&run->reading, missing, refusal);
    return result < 0 ? result : find_run(run, missing, refusal);
}

int tl_catalog_open_created(tl_catalog_run *run, int64_t id, tl_cause late, tl_refusal *refusal)
{
    int result = tl_catalog_open_run(run, id, TL_CAUSE_NO_RUN, refusal);
    return result < 0 ? result : check_created(run, late, refusal);
}

int tl_catalog_open_to_start(tl_catalog_run *run, int64_t id, tl_refusal *refusal)
{
    *run = (tl_catalog_run){.id = id};
    tl_reader *reading = &run->reading;
    int result = tl_home_find(&reading->home, &refusal->error);
    if (result == 0)
        result = tl_store_open_reader(&reading->home, &reading->store, &refusal->error);
    refusal->cause = result == -ENOENT ? TL_CAUSE_NO_RUN : TL_CAUSE_OTHER;
    if (result == 0)
        result = find_run(run, TL_CAUSE_NO_RUN, refusal);
    return result < 0 ? result : check_created(run, TL_CAUSE_STARTED_ALREADY, refusal);
}
