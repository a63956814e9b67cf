/* Findings about two runs' logs: the counts in the lines that both of them printed. */
#include <stdlib.h>

#include "collector/answers/diff/comparison.h"
#include "collector/answers/log/summary.h"

enum { MOST_COUNTS = 20 };

typedef struct {
    const tl_log_count *count;
    double was, weight;
} change;

static int compare_changes(const void *left, const void *right)
{
    const change *one = left, *other = right;
    return (one->weight < other->weight) - (one->weight > other->weight)
               ?: (one->count > other->count) - (one->count < other->count);
}

/* A small count moves by a large factor for no reason, so a few are added to both sides. */
static double weigh(double was, double now, bool is_usual)
{
    double few = was == round(was) && now == round(now) ? 20 : 0;
    double weight = tl_weight_of_change(was + few, now + few);
    double large = tl_weight_of_change(1, 1.7);
    return weight < large || is_usual ? fmin(weight, large) : fmax(weight, TL_WEIGHT_STEP_ROWS);
}

/* Two runs cannot tell a count from an id, or a fault from a weekend. The verdict has seen more. */
static bool is_usual(tl_comparison *self, const tl_log_count *count)
{
    const int64_t *runs = self->request->runs;
    return tl_store_int(
        self->store,
        "SELECT (verdict = 'usual' OR id IN (SELECT run FROM findings WHERE run = ?2"
        " AND usual_low NOT NULL)) AND NOT EXISTS (SELECT 1 FROM findings"
        " WHERE run IN (?1, ?2) AND figure = ?3) FROM runs WHERE id = ?2",
        tl_sql_int(runs[TL_BEFORE]), tl_sql_int(runs[TL_AFTER]),
        tl_sql_text(tl_log_count_names(self->store, count, &self->arena).figure));
}

static void find_count(tl_comparison *self, const change *found)
{
    double was = found->was, now = found->count->value;
    tl_finding finding = {"count", .weight = found->weight};
    tl_count_names names = tl_log_count_names(self->store, found->count, &self->arena);
    const char *line = names.line;
    /* A bare number does not say what it counts, so it adds nothing to a path that differs. */
    bool is_bare = strcmp(names.figure, "N") == 0 || strncmp(names.figure, "N (", 3) == 0;
    if (is_bare && !self->summary[TL_DIFF_FIRST_PATH].null)
        return;
    if (was != 0 && now / was >= 1.5)
        tl_comparison_find(self, finding, "the count in %s is %s times what it was: %s → %s", line,
                           tl_number_words(round(now / was * 10) / 10).text,
                           tl_number_words(was).text, tl_number_words(now).text);
    else
        tl_comparison_find(self, finding, "the count in %s changed: %s → %s", line,
                           tl_number_words(was).text, tl_number_words(now).text);
}

void tl_compare_logs(tl_comparison *self)
{
    int logs_read = 0;
    const int64_t *runs = self->request->runs;
    const tl_log_summary *before =
        tl_log_summary_find(self->store, runs[TL_BEFORE], &self->arena, &logs_read);
    const tl_log_summary *after =
        tl_log_summary_find(self->store, runs[TL_AFTER], &self->arena, &logs_read);
    change *changes =
        after ? tl_arena_array(&self->arena, after->n_counts + 1, sizeof *changes) : NULL;
    self->findings.failed |= !before || !changes;
    if (!before || !changes)
        return;
    size_t count = 0;
    for (size_t i = 0; i < after->n_counts; i++)
        for (size_t j = 0; j < before->n_counts; j++) {
            const tl_log_count *was = before->counts[j], *now = after->counts[i];
            if (was->series != now->series)
                continue;
            if (was->value != now->value)
                changes[count++] =
                    (change){now, was->value, weigh(was->value, now->value, is_usual(self, now))};
            break;
        }
    qsort(changes, count, sizeof *changes, compare_changes);
    for (size_t i = 0; i < count && i < MOST_COUNTS; i++)
        find_count(self, &changes[i]);
}
