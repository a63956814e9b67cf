#include "collector/answers/verdict/files.h"

#include <math.h>

#include "collector/answers/diff/baseline.h"
#include "collector/answers/log/events.h"
#include "proto/wire/path_match.h"

/* The files of one name in one task, which are parameters 2 to 4. */
#define OF_SET   " package_path = ?2 AND name = ?3 AND direction = ?4"
#define IS_EMPTY " (row_count = 0 OR unpacked_bytes = 0)"

/* The latest runs before run 1 that did their work, so that to read their input again repeats it.
 */
#define EARLIER_RUNS                                                                               \
    "SELECT id FROM runs r INDEXED BY runs_by_package_and_status"                                  \
    " CROSS JOIN execution_verdicts v ON v.execution_id = r.id"                                    \
    " WHERE package = (SELECT package FROM runs WHERE id = ?1) AND r.id < ?1"                      \
    " AND r.status = " TL_SQL_SUCCEEDED " AND r.mark IS NOT 'bad' AND r.id NOT IN imported_runs"   \
    " AND coalesce(v.trouble, 'unusual') = 'unusual' ORDER BY r.id DESC"

typedef struct {
    tl_store *store;
    int64_t run, last_good;
    const char *task, *name, *direction;
    tl_arena *arena;
} file_set;

#define SET_VALUES(self, run)                                                                      \
    tl_sql_int(run), tl_sql_text((self)->task), tl_sql_text((self)->name),                         \
        tl_sql_text((self)->direction)

typedef struct {
    int64_t files, empty;
    const char *missing, *first_empty; /* names, or NULL */
    bool has_header;                   /* an empty file has */
} census;

static census count_files(const file_set *self, int64_t run)
{
    census found = {0};
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT count(*), total(" IS_EMPTY "), min(iif(status = 'missing', file, NULL)),"
        " min(iif(" IS_EMPTY ", file, NULL)), min(iif(" IS_EMPTY ", unpacked_bytes, NULL))"
        " FROM execution_files WHERE execution_id = ?1 AND" OF_SET,
        SET_VALUES(self, run));
    if (tl_store_step(self->store, row))
        found = (census){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                         tl_arena_text(self->arena, tl_sql_column_text(row, 2)),
                         tl_arena_text(self->arena, tl_sql_column_text(row, 3)),
                         sqlite3_column_int64(row, 4) > 0};
    tl_store_finish(self->store, row);
    return found;
}

#define FINDING(self, word, now_, usual_, ...)                                                     \
    ((tl_finding){word, .message = tl_arena_printf((self)->arena, __VA_ARGS__), .now = (now_),     \
                  .usual = (usual_)})

/* Each run of the set has how many of its files are new, and how many an earlier run had read. */
/* clang-format off */
static const char repeats[] =
    "WITH files AS MATERIALIZED (SELECT execution_id AS run, file, unpacked_hash AS hash"
    "  FROM execution_files WHERE execution_id IN (SELECT * FROM (" EARLIER_RUNS " LIMIT 30)"
    "   UNION ALL SELECT ?1) AND" OF_SET " AND unpacked_hash NOT NULL AND" IS_EMPTY " IS NOT 1),"
    " origins AS MATERIALIZED (SELECT hash, min(run) AS first_run, file AS first_file FROM files"
    "  GROUP BY hash),"
    " tallies AS MATERIALIZED (SELECT run, sum(first_run = run) AS new, sum(first_run < run) AS old"
    "  FROM files JOIN origins USING (hash) GROUP BY run),"
    /* A run that was itself reported for this does not show what is usual. */
    " habit AS (SELECT avg(new > 0) > 0.5 AS some_new, avg(old = 0) > 0.5 AS all_new FROM tallies t"
    "  WHERE run > (SELECT min(run) FROM tallies) AND run < ?1 AND NOT EXISTS (SELECT 1"
    "   FROM findings f JOIN runs r ON r.id = f.run WHERE f.run = t.run AND r.mark IS NOT 'good'"
    "   AND f.kind = 'repeated' AND f.task = ?2 AND f.figure = 'input ' || ?3))"
    "SELECT file, first_file, first_run, old FROM habit, tallies JOIN files USING (run)"
    " JOIN origins USING (hash) WHERE run = ?1 AND first_run < ?1"
    " AND (all_new OR some_new AND new = 0) ORDER BY first_run DESC, file = first_file LIMIT 1";
/* clang-format on */

/* A lookup file is the same on most nights, and a folder may keep its old files. So a repeat counts
 * only if most runs had nothing but new files, or if most had some new file and this one has none.
 */
static tl_finding find_repeat(const file_set *self)
{
    tl_finding finding = {0};
    sqlite3_stmt *row = tl_store_select(self->store, repeats, SET_VALUES(self, self->run));
    if (tl_store_step(self->store, row)) {
        const char *file = tl_sql_column_text(row, 0), *earlier = tl_sql_column_text(row, 1);
        long long run = sqlite3_column_int64(row, 2), count = sqlite3_column_int64(row, 3);
        bool renamed = strcmp(file, earlier) != 0;
        finding = FINDING(
            self, "repeated", tl_arena_printf(self->arena, "as in run %lld", run), "new",
            "the input %s is repeated: %s has the same content as %s%sin run %lld%s", self->name,
            file, renamed ? earlier : "", renamed ? " " : "", run,
            count > 1
                ? tl_arena_printf(self->arena, " (%lld of its files were read before)", count) ?: ""
                : "");
    }
    tl_store_finish(self->store, row);
    return finding;
}

/* What the last good run had too is no finding, so `tapline mark` can accept an optional input. */
static tl_finding judge_input(const file_set *self, const census *now)
{
    census good = count_files(self, self->last_good);
    if (now->missing && !good.missing)
        return FINDING(self, "missing", "missing", "present",
                       "the input %s is missing: no file matches %s", self->name, now->missing);
    /* Some writers leave an empty part among their files every time. */
    if (now->empty < now->files && !self->last_good)
        good = count_files(
            self, tl_store_int(self->store, EARLIER_RUNS " LIMIT 1", tl_sql_int(self->run)));
    bool all_empty = now->empty == now->files;
    if (now->empty && (!good.empty || (all_empty && good.empty < good.files)))
        return FINDING(self, "empty", "empty", "not empty", "the input %s %s: %s has no %s",
                       self->name, all_empty ? "is empty" : "has an empty file",
                       now->first_empty ?: "", now->has_header ? "rows" : "bytes");
    return find_repeat(self);
}

/* A job may write a file only on some nights, as it does one of rejected rows. */
static tl_finding judge_output(const file_set *self, const census *now)
{
    enum { GOOD_RUNS = 5 };
    if (!now->missing || !self->last_good ||
        !tl_store_int(self->store, "SELECT status = " TL_SQL_SUCCEEDED " FROM runs WHERE id = ?",
                      tl_sql_int(self->run)))
        return (tl_finding){0};
    int64_t run = self->last_good;
    for (int i = 0; run && i < GOOD_RUNS; i++, run = tl_baseline_of(self->store, run)) {
        census good = count_files(self, run);
        if (good.missing || !good.files)
            return (tl_finding){0};
    }
    return FINDING(self, "missing", "not written", "written",
                   "the output %s is missing: the job wrote no file that matches %s", self->name,
                   now->missing);
}

static bool judge_set(const file_set *self, bool is_plain_file, tl_finding *finding)
{
    census now = count_files(self, self->run);
    *finding = (strcmp(self->direction, "input") == 0 ? judge_input : judge_output)(self, &now);
    if (!finding->kind)
        return false;
    finding->task = tl_arena_text(self->arena, self->task);
    finding->figure = tl_arena_printf(self->arena, "%s %s", self->direction, self->name);
    if (!is_plain_file)
        finding->path = tl_arena_printf(self->arena, TL_ID_STRING_FORMAT, self->name, "Output");
    finding->value = finding->low = finding->high = NAN;
    if (finding->task && finding->figure && finding->message && finding->now)
        return true;
    tl_store_fail_memory(self->store);
    return false;
}

/* Some jobs count on their loader to drop repeated keys, so what the last good run had is usual. */
static bool judge_bad_line(tl_store *store, int64_t run, tl_finding *finding)
{
    if (!tl_events_find_bad_line(store, run) ||
        !tl_store_int(store, "SELECT status = " TL_SQL_SUCCEEDED " FROM runs WHERE id = ?",
                      tl_sql_int(run)))
        return false;
    int64_t last_good = tl_baseline_of(store, run);
    *finding = (tl_finding){"bad_line",
                            .task = "\\Package",
                            .figure = "bad lines",
                            .now = "some",
                            .usual = "none",
                            .message = "the job reported a bad line in its input, and carried on"};
    finding->value = finding->low = finding->high = NAN;
    return last_good && !tl_events_find_bad_line(store, last_good);
}

/* A finding about a path's files accounts for those about its rows as a whole. */
static bool is_explained(const tl_finding *other, const tl_finding *findings, size_t count)
{
    for (size_t i = 0; other->path && !other->column && i < count; i++)
        if (findings[i].path && !strcmp(findings[i].path, other->path) &&
            !strcmp(findings[i].task, other->task))
            return !tl_is_about_a_check(other->kind);
    return false;
}

void tl_files_judge(tl_store *store, int64_t run, tl_verdict *verdict)
{
    tl_finding *all = tl_arena_array(&verdict->arena, TL_VERDICT_FINDINGS_MAX, sizeof *all);
    if (!all) {
        tl_store_fail_memory(store);
        return;
    }
    size_t count = judge_bad_line(store, run, all);
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT package_path, name, direction, min(status = 'file') FROM execution_files"
        " WHERE execution_id = ? GROUP BY 3, 1, 2 ORDER BY 3, 1, 2",
        tl_sql_int(run));
    while (count < TL_VERDICT_FINDINGS_MAX && tl_store_step(store, row)) {
        file_set set = {store,
                        run,
                        tl_baseline_of(store, run),
                        tl_sql_column_text(row, 0),
                        tl_sql_column_text(row, 1),
                        tl_sql_column_text(row, 2),
                        &verdict->arena};
        count += judge_set(&set, sqlite3_column_int(row, 3), &all[count]);
    }
    tl_store_finish(store, row);

    size_t total = count;
    for (size_t i = 0; i < verdict->count && total < TL_VERDICT_FINDINGS_MAX; i++)
        if (!is_explained(&verdict->findings[i], all, count))
            all[total++] = verdict->findings[i];
    verdict->findings = all;
    verdict->count = total;
}
