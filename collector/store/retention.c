#include "collector/store/retention.h"

#include <stdlib.h>

#include "collector/store/age.h"
#include "collector/store/properties.h"

/* Spelt as in runs_by_age. */
#define PRUNABLE " status <> 2 AND NOT pinned"

/* Each gives a run and a tap. */
#define RUNS "SELECT id, 0 FROM runs r WHERE" PRUNABLE
#define TAPS                                                                                       \
    "SELECT r.id, t.id FROM taps t INDEXED BY taps_with_rows CROSS JOIN runs r ON r.id = t.run"    \
    " WHERE NOT pruned AND status > 2 AND" PRUNABLE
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
    int64_t now = tl_age_now(store), taken_before[] = {INT64_MIN, INT64_MIN, INT64_MIN};
    for (size_t i = 0; i < TL_COUNT(rules); i++) {
        int64_t edge = now - tl_property_number(store, rules[i].window) * TL_DAY;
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

static int by_number(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Returns the bytes that the plan frees, and lists in order the runs that it takes whole. */
static int64_t weigh(tl_store *store, const tl_buffer *plan, tl_buffer *runs)
{
    int64_t bytes = 0;
    const tl_pruning *prunings = (const tl_pruning *)plan->data;
    for (size_t i = 0; i < plan->size / sizeof *prunings; i++) {
        bytes += tl_pruning_size(&prunings[i], store);
        if (prunings[i].kind == TL_PRUNE_RUN)
            tl_buffer_add(runs, &prunings[i].run, sizeof(int64_t));
    }
    if (runs->size > 0)
        qsort(runs->data, runs->size / sizeof(int64_t), sizeof(int64_t), by_number);
    return bytes;
}

void tl_retention_plan_by_size(tl_store *store, int64_t most, int64_t grace, tl_buffer *plan)
{
    int64_t cap = tl_property_number(store, "MAX_STORE_SIZE");
    int64_t excess = cap ? tl_retention_store_size(store) - cap : 0;
    if (excess <= 0)
        return;
    tl_buffer taken = {0};
    excess -= weigh(store, plan, &taken);
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id FROM runs r WHERE +status > 2 AND NOT pinned AND id < (SELECT max(id) FROM runs)"
        " AND (?1 = 0 OR +settled <= ?2 - ?1) AND NOT EXISTS (SELECT 1 FROM taps WHERE run = r.id"
        " AND file IS NOT NULL AND dump_file IS NULL AND dump_error IS NULL) ORDER BY id",
        tl_sql_int(grace), tl_sql_int(tl_age_now(store)));
    while (excess > 0 && most > 0 && tl_store_step(store, row)) {
        tl_pruning pruning = {TL_PRUNE_RUN, sqlite3_column_int64(row, 0), 0, "MAX_STORE_SIZE"};
        if (bsearch(&pruning.run, tl_buffer_span(&taken).data, taken.size / sizeof(int64_t),
                    sizeof(int64_t), by_number))
            continue;
        tl_buffer_add(plan, &pruning, sizeof pruning);
        if (--most > 0)
            excess -= tl_pruning_size(&pruning, store);
    }
    tl_store_finish(store, row);
    plan->failed |= taken.failed;
    tl_buffer_free(&taken);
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
    if (tl_store_int(store, "SELECT status = 2 FROM runs WHERE id = ?", tl_sql_int(run)))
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
    /* The numbers are what a row's other columns and its index entries take, on the high side. */
    return tl_store_int(store, BLOCKS, run) +
           tl_store_int(store,
                        "SELECT 1000 + 200 * (SELECT count(*) FROM tasks WHERE run = ?1)"
                        " + total(80 + length(CAST(message AS BLOB))"
                        " + coalesce(length(subcomponent), 0)) FROM events WHERE run = ?1",
                        run);
}

int64_t tl_retention_store_size(tl_store *store)
{
    enum {
        WAL_INDEX_SIZE = 32 << 10
    }; /* the `-shm` file, which is there whenever the store is open */
    return WAL_INDEX_SIZE + (tl_store_int(store, "PRAGMA page_count") -
                             tl_store_int(store, "PRAGMA freelist_count")) *
                                tl_store_int(store, "PRAGMA page_size");
}
