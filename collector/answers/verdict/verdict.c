/* Reads the facts of a run and of its baseline from the store. judge.h does the judging. */
#include "collector/answers/verdict/verdict.h"
#include "collector/answers/runs/processes.h"

#include <stdlib.h>

#include "collector/answers/flow/flow.h"
#include "collector/answers/verdict/checks.h"
#include "collector/answers/verdict/judge.h"
#include "collector/store/profiles.h"
#include "proto/base/hash.h"
#include "proto/value/value_text.h"

#define MEMORY ((size_t)128 << 20)
#define HOUR   INT64_C(3600000000000)

/* A job that runs many times a day is also compared with this time of day, so many days ago. */
static const int distant_days[] = {21, 14, 7, 1};

typedef struct {
    tl_store *store;
    int64_t run;
    tl_arena arena;
    tl_run_facts earlier[TL_COUNT(distant_days) + TL_CANDIDATE_RUNS];
    tl_run_facts *first; /* The list is filled from its end, and begins here. */
} reader;

static const char *text_at(reader *self, sqlite3_stmt *row, int column)
{
    const char *text = tl_arena_text(&self->arena, tl_sql_column_text(row, column) ?: "");
    if (!text)
        tl_store_fail_memory(self->store);
    return text ?: "";
}

/* Moves an array that has been gathered into the arena. */
static void *keep_array(reader *self, tl_buffer *array, size_t size, size_t *count)
{
    void *kept = array->size ? tl_arena_copy(&self->arena, array->data, array->size) : NULL;
    if (array->failed || (array->size && !kept))
        tl_store_fail_memory(self->store);
    *count = kept ? array->size / size : 0;
    tl_buffer_free(array);
    return kept;
}

static void read_findings(reader *self, tl_run_facts *run)
{
    tl_buffer hashes = {0};
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT json_array(task, path, column_name, figure), kind FROM findings WHERE run = ?"
        " ORDER BY position",
        tl_sql_int(run->id));
    while (tl_store_step(self->store, row)) {
        tl_span key = tl_sql_column_span(row, 0);
        uint64_t hash = tl_hash(key.data, key.size);
        if (!hashes.size)
            run->unusual_in_amount = tl_is_about_amount(text_at(self, row, 1));
        tl_buffer_add(&hashes, &hash, sizeof hash);
    }
    tl_store_finish(self->store, row);
    run->findings = keep_array(self, &hashes, sizeof(uint64_t), &run->finding_count);
}

#define TIME "coalesce(r.start_time, r.created_time)"

/* Earlier runs of the package with no other trouble than that they were unusual. */
#define CANDIDATES(index)                                                                          \
    "SELECT r.id, " TIME ", v.trouble NOT NULL FROM runs r INDEXED BY " index                      \
    " CROSS JOIN execution_verdicts v ON v.execution_id = r.id"                                    \
    " WHERE r.package = (SELECT package FROM runs WHERE id = ?1) AND r.id < ?1"                    \
    " AND r.status = " TL_SQL_SUCCEEDED " AND r.mark IS NOT 'bad' AND r.id NOT IN imported_runs"   \
    " AND coalesce(v.trouble, 'unusual') = 'unusual'"

static void add_candidates(reader *self, sqlite3_stmt *row, bool distant)
{
    while (tl_store_step(self->store, row)) {
        *--self->first = (tl_run_facts){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                        distant, .unusual = sqlite3_column_int(row, 2)};
        if (self->first->unusual)
            read_findings(self, self->first);
    }
    tl_store_finish(self->store, row);
}

static void choose_baseline(reader *self, int64_t time, tl_baseline *baseline)
{
    tl_run_facts *end = self->first = self->earlier + TL_COUNT(self->earlier);
    add_candidates(
        self,
        tl_store_select(self->store,
                        CANDIDATES("runs_by_package_and_status") " ORDER BY r.id DESC LIMIT ?2",
                        tl_sql_int(self->run), tl_sql_int(TL_CANDIDATE_RUNS)),
        false);
    tl_baseline_choose_runs(baseline, self->first, (size_t)(end - self->first), time);
    if (baseline->count < TL_RECENT_RUNS)
        return;
    int64_t oldest = baseline->runs[0]->time;
    for (size_t i = TL_COUNT(distant_days); i-- > 0;) {
        int64_t then = time - distant_days[i] * 24 * HOUR;
        if (then < oldest)
            add_candidates(
                self,
                tl_store_select(self->store,
                                CANDIDATES("runs_by_time") " AND v.trouble IS NULL AND " TIME
                                                           " BETWEEN ?2 AND ?3 ORDER BY " TIME
                                                           " LIMIT 1",
                                tl_sql_int(self->run), tl_sql_int(then),
                                tl_sql_int(then + HOUR < oldest ? then + HOUR : oldest - 1)),
                true);
    }
    tl_baseline_choose_runs(baseline, self->first, (size_t)(end - self->first), time);
}

tl_baseline_ids tl_verdict_baseline(tl_store *store, int64_t run)
{
    reader self = {store, run};
    tl_baseline baseline;
    choose_baseline(
        &self, tl_store_int(store, "SELECT " TIME " FROM runs r WHERE id = ?", tl_sql_int(run)),
        &baseline);
    tl_baseline_ids ids = {.count = baseline.count};
    for (size_t i = 0; i < baseline.count; i++) {
        ids.runs[i] = baseline.runs[i]->id;
        ids.moments[i] = baseline.moments[i];
    }
    tl_arena_free(&self.arena);
    return ids;
}

/* The store's readers give -1 for rows that nobody could count. */
static double counted(double rows)
{
    return rows < 0 ? NAN : rows;
}

static void read_paths(reader *self, tl_run_facts *run)
{
    tl_buffer paths = {0};
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT t.package_path, p.id_string, iif(max(p.uncounted), -1, total(p.rows)), p.source"
        " FROM paths p"
        " JOIN tasks t ON t.id = p.task WHERE p.run = ? AND p.id_string <> ''"
        " GROUP BY t.package_path, p.id_string ORDER BY min(p.open_clock) NULLS LAST, min(p.id)"
        " LIMIT ?",
        tl_sql_int(run->id), tl_sql_int(TL_FLOW_PATHS_MAX));
    while (tl_store_step(self->store, row)) {
        tl_path_facts path = {text_at(self, row, 0), text_at(self, row, 1),
                              counted(sqlite3_column_double(row, 2)),
                              .label = text_at(self, row, 3)};
        tl_buffer_add(&paths, &path, sizeof path);
    }
    tl_store_finish(self->store, row);
    run->paths = keep_array(self, &paths, sizeof *run->paths, &run->path_count);
}

/* A run with too many paths to follow keeps them in the order that they were opened. */
static int follow_flow(tl_store *store, tl_run_facts *run, tl_flow *flow, tl_error *error)
{
    int result = tl_flow_read(flow, store, run->id, error);
    if (result < 0)
        return result == -E2BIG ? 0 : result;
    for (size_t i = 0; flow->count == run->path_count && i < flow->count; i++) {
        const tl_flow_path *path = &flow->paths[i];
        run->paths[i] = (tl_path_facts){path->name.package_path,
                                        path->name.id_string,
                                        counted((double)path->rows),
                                        NULL,
                                        path->label,
                                        path->inputs,
                                        path->input_count};
    }
    return 0;
}

static int read_profiles(reader *self, tl_run_facts *run, tl_error *error)
{
    tl_profiles profiles;
    int result = tl_profiles_read(self->store, run->id, &self->arena, &profiles, error);
    for (size_t i = 0; result == 0 && i < run->path_count; i++)
        run->paths[i].profile = tl_profiles_find(&profiles, run->paths[i].task, run->paths[i].name);
    return result;
}

/* A task that ran several times counts with all of its time, and with its variables' last values.
 */
static void read_numbers(reader *self, tl_run_facts *run)
{
    tl_buffer numbers = {0};
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT t.package_path, v.name, v.value, max(v.id) FROM task_values v"
        " CROSS JOIN tasks t ON t.id = v.task WHERE v.run = ?1 AND v.kind = 1 AND v.name <> ''"
        " GROUP BY 1, 2 UNION ALL"
        " SELECT package_path, '', total(duration) / 1e9, NULL FROM tasks"
        " WHERE run = ?1 AND duration NOT NULL AND kind <> " TL_SQL_COMMAND
        " AND " TL_SQL_END_WAS_SEEN " GROUP BY 1 LIMIT ?2",
        tl_sql_int(run->id), tl_sql_int(TL_FLOW_PATHS_MAX));
    while (tl_store_step(self->store, row)) {
        double value = sqlite3_column_double(row, 2);
        if (!tl_text_is_number(tl_sql_column_span(row, 2)) || !(fabs(value) < 1e100))
            continue;
        tl_number_facts number = {text_at(self, row, 0), text_at(self, row, 1), value};
        tl_buffer_add(&numbers, &number, sizeof number);
    }
    tl_store_finish(self->store, row);
    run->numbers = keep_array(self, &numbers, sizeof *run->numbers, &run->number_count);
}

static void take_counts(reader *self, tl_run_facts *run, const tl_log_summary *log)
{
    if (!log || !log->n_counts)
        return;
    if (!(run->counts = tl_arena_array(&self->arena, log->n_counts, sizeof *run->counts))) {
        tl_store_fail_memory(self->store);
        return;
    }
    for (run->count_count = 0; run->count_count < log->n_counts; run->count_count++) {
        const tl_log_count *count = log->counts[run->count_count];
        tl_count_names names = run->id == self->run
                                   ? tl_log_count_names(self->store, count, &self->arena)
                                   : (tl_count_names){0};
        run->counts[run->count_count] =
            (tl_count_facts){count->series, count->value, names.line, names.figure};
    }
}

static void read_counts(reader *self, tl_run_facts *now, const tl_log_summary *log,
                        const tl_baseline *baseline)
{
    tl_arena scratch = {0};
    int logs_read = 0;
    take_counts(self, now, log ?: tl_log_summary_find(self->store, now->id, &scratch, &logs_read));
    for (size_t i = baseline->count; now->count_count && i-- > 0; tl_arena_clear(&scratch))
        take_counts(self, baseline->runs[i],
                    tl_log_summary_find(self->store, baseline->runs[i]->id, &scratch, &logs_read));
    tl_arena_free(&scratch);
}

/* `flow` is given for the run that is judged. */
static int read_facts(reader *self, tl_run_facts *run, tl_flow *flow, tl_error *error)
{
    read_paths(self, run);
    read_numbers(self, run);
    return (flow ? follow_flow(self->store, run, flow, error) : 0)
               ?: read_profiles(self, run, error);
}

/* A job with tens of thousands of columns is compared with fewer runs, to bound the memory. */
static int read_baseline(reader *self, tl_baseline *baseline, tl_error *error)
{
    size_t taken = 0;
    while (taken < baseline->count &&
           (taken < TL_VERDICT_RUNS_NEEDED || self->arena.total < MEMORY)) {
        int result = read_facts(self, baseline->runs[baseline->count - ++taken], NULL, error);
        if (result < 0)
            return result;
    }
    for (size_t i = 0; i < taken; i++) {
        baseline->runs[i] = baseline->runs[baseline->count - taken + i];
        baseline->moments[i] = baseline->moments[baseline->count - taken + i];
    }
    baseline->count = taken;
    return 0;
}

int tl_verdict_make(tl_store *store, int64_t run, const tl_log_summary *log, tl_verdict *verdict,
                    tl_error *error)
{
    reader self = {store, run};
    tl_flow flow = {0};
    tl_baseline baseline;
    tl_store_begin_snapshot(store);
    tl_run_facts now = {
        run, tl_store_int(store, "SELECT " TIME " FROM runs r WHERE id = ?", tl_sql_int(run))};
    choose_baseline(&self, now.time, &baseline);
    *verdict = (tl_verdict){.baseline_runs = baseline.count};

    int result = tl_store_check(store, error);
    bool compared = baseline.count >= TL_VERDICT_RUNS_NEEDED, checked = tl_checks_apply(store, run);
    if (result == 0 && (compared || checked))
        result = read_facts(&self, &now, &flow, error);
    if (result == 0 && compared) {
        result = read_baseline(&self, &baseline, error);
        read_counts(&self, &now, log, &baseline);
        result = result ?: tl_store_check(store, error);
        if (result == 0 && tl_judge(&now, &baseline, verdict) < 0)
            result = tl_fail_memory(error);
    }
    if (checked) { /* also if the comparison failed, which must not hide what a check caught */
        tl_checks_judge(store, &now, verdict);
        result = tl_store_check(store, error) ?: result;
    }
    tl_store_end_snapshot(store);
    tl_flow_free(&flow);
    tl_arena_free(&self.arena);
    return result;
}
