#include "collector/store/age.h"

#include "proto/base/file.h"

#define LONGEST_RESTART (7 * TL_DAY)
#define NOTE_INTERVAL   (3600 * TL_SECOND)

typedef struct {
    char text[37];
} boot_id;

static boot_id this_boot(void)
{
    boot_id boot;
    (void)tl_read_start("/proc/sys/kernel/random/boot_id", boot.text, sizeof boot.text);
    return boot;
}

int64_t tl_age_now(tl_store *store)
{
    return tl_store_int(store,
                        "SELECT elapsed + max(0, iif(boot = ?, ? - clock, min(? - time, ?)))"
                        " FROM age_clock WHERE time",
                        tl_sql_text(this_boot().text), tl_sql_int(tl_clock()),
                        tl_sql_int(tl_wall_time()), tl_sql_int(LONGEST_RESTART));
}

void tl_age_settle_runs(tl_store *store)
{
    enum { MOST_AT_ONCE = 10000 };
    int64_t now = tl_age_now(store);
    int64_t settled =
        tl_store_run(store,
                     "UPDATE runs SET settled = ? WHERE id IN (SELECT id FROM runs"
                     " INDEXED BY runs_by_age WHERE status <> " TL_SQL_RUNNING " AND NOT pinned"
                     " AND settled IS NULL ORDER BY id LIMIT ?)",
                     tl_sql_int(now), tl_sql_int(MOST_AT_ONCE));
    tl_store_run(store,
                 "UPDATE age_clock SET elapsed = ?1, boot = ?2, clock = ?3, time = ?4"
                 " WHERE ?5 OR boot <> ?2 OR ?1 - elapsed > ?6",
                 tl_sql_int(now), tl_sql_text(this_boot().text), tl_sql_int(tl_clock()),
                 tl_sql_int(tl_wall_time()), tl_sql_int(settled), tl_sql_int(NOTE_INTERVAL));
}
