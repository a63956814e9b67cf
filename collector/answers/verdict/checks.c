#include "collector/answers/verdict/checks.h"

#include <math.h>
#include <string.h>

#include "collector/rows/row_source.h"

/* The run's own checks, and the standing ones that it should have had a copy of and has not. */
#define CHECKS                                                                                     \
    "(SELECT * FROM taps WHERE run = ?1 AND alert UNION ALL"                                       \
    " SELECT s.* FROM taps s, runs r WHERE s.run IS NULL AND s.alert AND r.id = ?1"                \
    " AND s.package = r.package AND s.standing_since < r.start_time"                               \
    " AND s.key NOT IN (SELECT key FROM taps WHERE run = ?1))"

enum { TASK, PATH, CONDITION, MATCHED, SAMPLED, DOUBT };

/* A row for each check on each path. DOUBT says why it may have missed rows, or is NULL. */
/* clang-format off */
static const char outcomes[] =
    "SELECT k.package_path, p.id_string, t.filter, sum(c.matched),"
    " t.sample_every OR t.sample_share, CASE"
    "  WHEN t.run IS NULL THEN 'it did not reach the host of this run'"
    "  WHEN count(c.path) = 0 THEN iif(t.removed, NULL, 'it met no path ' || t.path)"
    "  WHEN count(c.error) THEN max(c.error)"
    "  WHEN sum(c.dropped) THEN format('it lost %,d of the rows', sum(c.dropped))"
    "  WHEN max(p.uncounted) THEN 'rows passed that could not be read'"
    "  WHEN " TL_RUN_LOST_RECORDS("?1") " THEN 'the run lost records' END"
    " FROM " CHECKS " t LEFT JOIN captures c ON c.tap = t.id"
    " LEFT JOIN paths p ON p.id = c.path LEFT JOIN tasks k ON k.id = p.task"
    " GROUP BY t.id, k.package_path, p.id_string ORDER BY t.id, min(p.id)";
/* clang-format on */

bool tl_checks_apply(tl_store *store, int64_t run)
{
    return tl_store_int(store, "SELECT 1 FROM " CHECKS, tl_sql_int(run));
}

/* Returns false for want of memory. */
static bool describe(sqlite3_stmt *row, tl_arena *arena, tl_finding *finding)
{
    const char *path = tl_sql_column_text(row, PATH), *doubt = tl_sql_column_text(row, DOUBT);
    long long rows = sqlite3_column_int64(row, MATCHED);
    const char *condition =
        tl_arena_text(arena, tl_sql_column_text(row, CONDITION) ?: TL_CHECK_OF_ANY_ROW);
    if (!condition)
        return false;
    *finding = (tl_finding){.figure = condition, .usual = "none", .value = (double)rows};
    if (path) {
        finding->task = tl_arena_text(arena, tl_sql_column_text(row, TASK));
        finding->path = tl_arena_text(arena, path);
    }
    if (rows == 0) {
        finding->kind = TL_FINDING_UNCHECKED;
        finding->now = "not checked";
        finding->value = NAN;
        finding->message =
            tl_arena_printf(arena, "the check `%s` could not be made: %s", condition, doubt);
    } else {
        char count[32];
        sqlite3_snprintf(sizeof count, count, "%,lld %s", rows, rows == 1 ? "row" : "rows");
        bool partial = doubt || sqlite3_column_int(row, SAMPLED);
        finding->kind = TL_FINDING_CHECK;
        finding->now = tl_arena_printf(arena, "%s%s", partial ? "at least " : "", count);
        finding->message = tl_arena_printf(arena, "the check `%s` caught %s%s%s", condition,
                                           finding->now ?: "", doubt ? "; " : "", doubt ?: "");
    }
    return finding->message && finding->now && (!path || (finding->task && finding->path));
}

/* What concerns no path comes after all that do. */
static size_t place_in_flow(const tl_run_facts *run, const tl_finding *finding)
{
    for (size_t i = 0; finding->path && i < run->path_count; i++)
        if (!strcmp(run->paths[i].name, finding->path) &&
            !strcmp(run->paths[i].task, finding->task))
            return i;
    return run->path_count;
}

/* On its own path, a check comes ahead of what a comparison found, since the user asked for it. */
static void insert(tl_verdict *verdict, const tl_run_facts *run, const tl_finding *check)
{
    size_t place = place_in_flow(run, check), at = 0;
    for (; at < verdict->count; at++) {
        const tl_finding *other = &verdict->findings[at];
        size_t others = place_in_flow(run, other);
        if (others > place || (others == place && !tl_is_about_a_check(other->kind)))
            break;
    }
    if (verdict->count == TL_VERDICT_FINDINGS_MAX && at == verdict->count)
        at--;
    verdict->count += verdict->count < TL_VERDICT_FINDINGS_MAX;
    memmove(verdict->findings + at + 1, verdict->findings + at,
            (verdict->count - at - 1) * sizeof *check);
    verdict->findings[at] = *check;
}

void tl_checks_judge(tl_store *store, const tl_run_facts *run, tl_verdict *verdict)
{
    tl_finding finding;
    if (!verdict->findings)
        verdict->findings =
            tl_arena_array(&verdict->arena, TL_VERDICT_FINDINGS_MAX, sizeof finding);
    sqlite3_stmt *row = tl_store_select(store, outcomes, tl_sql_int(run->id));
    while (tl_store_step(store, row)) {
        if (!sqlite3_column_int64(row, MATCHED) && !tl_sql_column_text(row, DOUBT))
            continue;
        if (verdict->findings && describe(row, &verdict->arena, &finding))
            insert(verdict, run, &finding);
        else
            tl_store_fail_memory(store);
    }
    tl_store_finish(store, row);
}
