#include <stdio.h>

#include "collector/store/sweep.h"
#include "collector/store/transfer.h"
#include "tests/unit/unit.h"

#define UUID "00000000-0000-4000-8000-000000000001"

static int keep_first(void *context, const Tapline__StoredRows *page, tl_error *error)
{
    tl_store *store = context;
    Tapline__Import import = TAPLINE__IMPORT__INIT;
    import.run = UUID;
    import.importer = 7;
    import.number = 1;
    import.page = (Tapline__StoredRows *)page;
    int64_t run;
    return tl_transfer_import(store, &import, &run, error);
}

static tl_store *open_store(const char *name)
{
    tl_home home;
    tl_store *store;
    snprintf(home.path, sizeof home.path, "%s/%s", unit_folder(), name);
    ck_assert(tl_home_create(&home, NULL) == 0 && tl_store_open_writer(&home, &store, NULL) == 0);
    return store;
}

/* Every page is sent as the first, so all but the first are repeats. */
UNIT_TEST(an_import_that_falls_silent_is_never_seen_and_is_swept_away)
{
    tl_store *from = open_store("from"), *to = open_store("to");
    tl_store_run(from, "INSERT INTO runs (uuid, created_time, status) VALUES ('" UUID "', 1, 7)");
    tl_store_run(from, "INSERT INTO tasks (run, key) VALUES (1, 0)");
    ck_assert_int_eq(tl_transfer_read(from, 1, keep_first, to, NULL), 0);
    ck_assert(!tl_sweep_some(to));
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM tasks"), 1);
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM runs"), 0);

    tl_store_run(to, "UPDATE sweepings SET heard = heard - 3600");
    while (tl_sweep_some(to))
        continue;
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM tasks"), 0);
    ck_assert_int_eq(tl_store_check(to, NULL), 0);
    tl_store_close(from);
    tl_store_close(to);
}
