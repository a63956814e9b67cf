#include "collector/store/retention.h"

#include <stdlib.h>

#include "collector/store/properties.h"
#include "proto/base/file.h"

#define DAY             (86400 * TL_SECOND)
#define LONGEST_RESTART (7 * DAY)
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

/* Runs grow old by the store's own time, in nanoseconds. It follows the boot clock, so neither a
 * wall clock that jumps nor a publisher's wrong one can age a run. Only across a restart of the
 * machine is the wall clock believed, and for a week at most. */
static int64_t store_time(tl_store *store)
{
    return tl_store_int(store,
                        "SELECT elapsed + max(0, iif(boot = ?, ? - clock, min(? - time, ?)))"
                        " FROM age_clock WHERE time",
                        tl_sql_text(this_boot().text), tl_sql_int(tl_clock()),
                        tl_sql_int(tl_wall_time()), tl_sql_int(LONGEST_RESTART));
}

void tl_retention_start_ageing(tl_store *store)
{
    enum { MOST_AT_ONCE = 10000 };
    int64_t now = store_time(store);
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

/* This must match the condition of the index runs_by_age, or SQLite will not use that. */
#define PRUNABLE " status <> " TL_SQL_RUNNING " AND NOT pinned"

/* Each gives a run and a tap. */
#define RUNS "SELECT id, 0 FROM runs r WHERE" PRUNABLE
#define TAPS                                                                                       \
    "SELECT r.id, t.id FROM taps t INDEXED BY taps_with_rows CROSS JOIN runs r ON r.id = t.run"    \
    " WHERE NOT pruned AND status > " TL_SQL_RUNNING " AND" PRUNABLE
#define LAST_ROWS                                                                                  \
    "SELECT DISTINCT r.id, 0 FROM blocks b INDEXED BY blocks_of_last_rows"                         \
    " CROSS JOIN paths p ON p.id = b.path CROSS JOIN runs r ON r.id = p.run"                       \
    " WHERE b.tap IS NULL AND" PRUNABLE

static void add_all(tl_store *store, sqlite3_stmt *row, tl_prune_kind kind, const char *reason,
                    tl_buffer *plan)
{
    while (tl_store_step(store, row)) {
        tl_pruning pruning = {kind, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                              reason};
        tl_buffer_add(plan, &pruning, sizeof pruning);
    }
    tl_store_finish(store, row);
}

void tl_retention_plan_standing(tl_store *store, int64_t run, tl_buffer *plan)
{
    add_all(
        store,
        tl_store_select(
            store,
            "SELECT run, id FROM (SELECT t.run, t.id, t.keep, r.pinned,"
            " row_number() OVER (PARTITION BY t.key ORDER BY r.start_time DESC, r.id DESC) AS age"
            " FROM taps own CROSS JOIN taps t INDEXED BY taps_standing ON t.key = own.key"
            " AND t.keep NOT NULL AND NOT t.pruned CROSS JOIN runs r ON r.id = t.run"
            " WHERE own.run = ? AND own.keep NOT NULL AND r.status > " TL_SQL_RUNNING
            " AND r.id NOT IN imported_runs) old WHERE age > keep AND NOT pinned"
            " AND NOT EXISTS (SELECT 1 FROM pending_steps WHERE run = old.run"
            " AND step IN ('verdict', 'dumps'))"
            " AND (SELECT trouble IS NULL FROM execution_verdicts WHERE execution_id = old.run)"
            " ORDER BY run",
            tl_sql_int(run)),
        TL_PRUNE_TAP, "--keep", plan);
}

void tl_retention_plan_by_age(tl_store *store, int64_t most, tl_buffer *plan)
{
#define AGED " AND settled < ? AND settled >= ?"
    /* Each rule leaves out what those before it take. */
    static const struct {
        tl_prune_kind kind;
        const char *window, *sql;
    } rules[] = {
        {TL_PRUNE_RUN, "RETENTION_WINDOW", RUNS AGED " ORDER BY settled, id LIMIT ?"},
        {TL_PRUNE_TAP, "ROWS_RETENTION_WINDOW", TAPS AGED " LIMIT ?"},
        {TL_PRUNE_LAST_ROWS, "ROWS_RETENTION_WINDOW", LAST_ROWS AGED " LIMIT ?"},
        {TL_PRUNE_LAST_ROWS, "LAST_ROWS_RETENTION_WINDOW", LAST_ROWS AGED " LIMIT ?"},
    };
    int64_t now = store_time(store), taken_before[] = {INT64_MIN, INT64_MIN, INT64_MIN};
    for (size_t i = 0; i < TL_COUNT(rules); i++) {
        int64_t edge = now - tl_property_number(store, rules[i].window) * DAY;
        int64_t *taken = &taken_before[rules[i].kind];
        if (*taken < taken_before[TL_PRUNE_RUN])
            *taken = taken_before[TL_PRUNE_RUN];
        if (edge <= *taken)
            continue;
        add_all(store,
                tl_store_select(store, rules[i].sql, tl_sql_int(edge), tl_sql_int(*taken),
                                tl_sql_int(most)),
                rules[i].kind, rules[i].window, plan);
        *taken = edge;
    }
}

/* What a run takes besides its rows. The numbers are what the other columns and the index entries
 * of a task or event take, on the high side. */
static int64_t history_size(tl_store *store, int64_t run)
{
    return tl_store_int(store,
                        "SELECT 1000 + 200 * (SELECT count(*) FROM tasks WHERE run = ?1)"
                        " + total(80 + length(CAST(message AS BLOB))"
                        " + coalesce(length(subcomponent), 0)) FROM events WHERE run = ?1",
                        tl_sql_int(run));
}

static int in_order(const void *left, const void *right)
{
    const tl_pruning *a = left, *b = right;
    if (a->run != b->run)
        return a->run > b->run ? 1 : -1;
    if (a->kind != b->kind)
        return a->kind > b->kind ? 1 : -1;
    return (a->tap > b->tap) - (a->tap < b->tap);
}

/* A plan that is being extended until it frees enough. */
typedef struct {
    tl_store *store;
    tl_buffer *plan;
    tl_buffer earlier; /* what it began with, in order */
    int64_t excess;    /* bytes that have yet to be freed */
    int64_t most;      /* prunings that may yet be added */
    int64_t grace;
} sizing;

static bool was_planned(const sizing *self, tl_pruning pruning)
{
    return bsearch(&pruning, tl_buffer_span(&self->earlier).data,
                   self->earlier.size / sizeof pruning, sizeof pruning, in_order);
}

/* A run is spared while it is young, and until its dumps are written. */
#define UNSPARED                                                                                   \
    " AND +status > " TL_SQL_RUNNING                                                               \
    " AND (?1 = 0 OR +settled <= ?2 - ?1) AND NOT EXISTS (SELECT 1 FROM taps"                      \
    " WHERE run = r.id AND file IS NOT NULL AND dump_file IS NULL AND dump_error IS NULL)"

static void add_until_it_fits(sizing *self, tl_prune_kind kind, const char *sql)
{
    sqlite3_stmt *row = tl_store_select(self->store, sql, tl_sql_int(self->grace),
                                        tl_sql_int(store_time(self->store)));
    while (self->excess > 0 && self->most > 0 && tl_store_step(self->store, row)) {
        tl_pruning pruning = {kind, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                              "MAX_STORE_SIZE"};
        if (was_planned(self, pruning) ||
            was_planned(self, (tl_pruning){TL_PRUNE_RUN, pruning.run}))
            continue;
        tl_buffer_add(self->plan, &pruning, sizeof pruning);
        if (--self->most > 0)
            self->excess -= kind == TL_PRUNE_RUN ? history_size(self->store, pruning.run)
                                                 : tl_pruning_size(&pruning, self->store);
    }
    tl_store_finish(self->store, row);
}

static void add_rows(sizing *self)
{
    add_until_it_fits(self, TL_PRUNE_TAP,
                      TAPS UNSPARED " AND EXISTS (SELECT 1 FROM captures WHERE tap = t.id AND kept)"
                                    " ORDER BY t.run, t.id");
    add_until_it_fits(self, TL_PRUNE_LAST_ROWS, LAST_ROWS UNSPARED " ORDER BY b.path");
}

void tl_retention_plan_rows(tl_store *store, int64_t most, int64_t grace, tl_buffer *plan)
{
    add_rows(&(sizing){store, plan, .excess = INT64_MAX, most, grace});
}

/* What all the rows take that can go now or later, on the high side: a block may leave half of a
 * page unused. */
static int64_t size_of_unpinned_rows(tl_store *store)
{
    return tl_store_int(store, "SELECT total(length(data) + min(length(data), 8192) + 100)"
                               " FROM runs r CROSS JOIN paths p ON p.run = r.id"
                               " CROSS JOIN blocks b ON b.path = p.id WHERE NOT pinned");
}

void tl_retention_plan_by_size(tl_store *store, int64_t most, int64_t grace, tl_buffer *plan)
{
    int64_t cap = tl_property_number(store, "MAX_STORE_SIZE");
    int64_t excess = cap ? tl_retention_store_size(store) - cap : 0;
    if (excess <= 0)
        return;
    sizing self = {store, plan, .excess = excess, most, grace};
    tl_buffer_add(&self.earlier, tl_buffer_span(plan).data, plan->size);
    tl_pruning *earlier = (tl_pruning *)self.earlier.data;
    size_t count = self.earlier.size / sizeof *earlier;
    if (count > 0)
        qsort(earlier, count, sizeof *earlier, in_order);
    for (size_t i = 0; i < count; i++) {
        self.excess -= tl_pruning_size(&earlier[i], store);
        excess -= earlier[i].kind == TL_PRUNE_RUN ? history_size(store, earlier[i].run) : 0;
    }
    add_rows(&self);

    /* No run goes for the sake of rows, even of those that must be spared for now. */
    if (self.excess > 0 && self.most > 0) {
        self.excess = excess - size_of_unpinned_rows(store);
        add_until_it_fits(&self, TL_PRUNE_RUN,
                          "SELECT id, 0 FROM runs r WHERE NOT pinned"
                          " AND id < (SELECT max(id) FROM runs)" UNSPARED " ORDER BY id");
    }
    plan->failed |= self.earlier.failed;
    tl_buffer_free(&self.earlier);
}

void tl_retention_plan_chosen(tl_store *store, const tl_prune_choice *choice, tl_buffer *plan)
{
#define CHOSEN                                                                                     \
    " AND coalesce(r.id = ?1, 1) AND coalesce(r.package = ?2, 1)"                                  \
    " AND coalesce(coalesce(end_time, created_time) < ?3, 1)"
    const tl_sql_value *values =
        TL_SQL_VALUES(tl_sql_int_or_null(choice->run), tl_sql_text(choice->package),
                      tl_sql_int_or_null(choice->ended_before), tl_sql_int_or_null(choice->tap));
    if (choice->tap || choice->only_rows)
        add_all(store,
                tl_store_select_with(store, TAPS CHOSEN " AND coalesce(t.id = ?4, 1)", values),
                TL_PRUNE_TAP, "asked", plan);
    if (choice->tap)
        return;
    const char *sql = choice->only_rows ? LAST_ROWS CHOSEN " AND ?4 IS NULL"
                                        : RUNS CHOSEN " AND ?4 IS NULL ORDER BY id";
    add_all(store, tl_store_select_with(store, sql, values),
            choice->only_rows ? TL_PRUNE_LAST_ROWS : TL_PRUNE_RUN, "asked", plan);
}

int tl_retention_allows(tl_store *store, int64_t run, tl_error *error)
{
    long long id = run;
    if (tl_store_int(store, "SELECT status = " TL_SQL_RUNNING " FROM runs WHERE id = ?",
                     tl_sql_int(run)))
        return tl_fail(error, -EBUSY,
                       "run %lld is running; wait for its end, or `tapline stop %lld`", id, id);
    if (tl_store_int(store, "SELECT pinned FROM runs WHERE id = ?", tl_sql_int(run)))
        return tl_fail(error, -EBUSY, "run %lld is pinned; `tapline unpin %lld` lets it go", id,
                       id);
    return 0;
}

int64_t tl_pruning_size(const tl_pruning *self, tl_store *store)
{
#define BLOCKS                                                                                     \
    "SELECT total(length(data)) FROM paths p JOIN blocks b ON b.path = p.id WHERE p.run = ?"
    tl_sql_value run = tl_sql_int(self->run);
    if (self->kind != TL_PRUNE_RUN)
        return tl_store_int(store, BLOCKS " AND b.tap IS ?", run, tl_sql_int_or_null(self->tap));
    return tl_store_int(store, BLOCKS, run) + history_size(store, self->run);
}

int64_t tl_retention_store_size(tl_store *store)
{
    enum { WAL_INDEX_SIZE = 32 << 10 }; /* the `-shm` file, which an open store always has */
    return WAL_INDEX_SIZE + (tl_store_int(store, "PRAGMA page_count") -
                             tl_store_int(store, "PRAGMA freelist_count")) *
                                tl_store_int(store, "PRAGMA page_size");
}
