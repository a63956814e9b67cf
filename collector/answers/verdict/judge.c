#include "collector/answers/verdict/judge.h"

#include <stdlib.h>

#include "collector/answers/verdict/amounts.h"
#include "collector/answers/verdict/columns.h"
#include "collector/answers/verdict/counts.h"
#include "proto/base/hash_table.h"

/* A path or a number, in the run that is judged and in each run of the baseline. */
typedef struct {
    const tl_path_facts *now, *past[TL_BASELINE_MAX];
} path_history;

typedef struct {
    const tl_number_facts *past[TL_BASELINE_MAX];
} number_history;

/* What is known to be wrong at a path, or before it. */
typedef struct {
    bool rows;
    uint32_t columns; /* a bit for each finding of the verdict that is about a column */
} damage;
_Static_assert(TL_VERDICT_FINDINGS_MAX <= 32, "a finding has a bit");

typedef struct {
    const tl_run_facts *run;
    const tl_baseline *baseline;
    tl_verdict *verdict;
    const char *others[TL_VERDICT_FINDINGS_MAX]; /* each finding's second column */
    bool rows_changed;
    bool failed;
    tl_buffer key;
    tl_arena scratch;
} trial;

static void *entry(trial *self, tl_hash_table *table, const char *task, const char *name, bool adds)
{
    tl_buffer_clear(&self->key);
    tl_buffer_add(&self->key, task, strlen(task) + 1);
    tl_buffer_add_text(&self->key, name);
    tl_span key = tl_buffer_span(&self->key);
    void *found = adds ? tl_hash_table_put(table, key) : tl_hash_table_get(table, key);
    self->failed |= self->key.failed || (adds && !found);
    return found;
}

/* Returns the finding's bit, or 0 if the verdict is full. */
static uint32_t keep(trial *self, const tl_suspect *suspect)
{
    tl_verdict *verdict = self->verdict;
    if (verdict->count == TL_VERDICT_FINDINGS_MAX)
        return 0;
    self->others[verdict->count] = suspect->other;
    verdict->findings[verdict->count] = suspect->finding;
    return 1U << verdict->count++;
}

static bool is_kind(const tl_suspect *suspect, const char *kind)
{
    return strcmp(suspect->finding.kind, kind) == 0;
}

/* Of the findings about whole rows, returns the one that accounts for the others, or NULL. A group
 * that vanished accounts for a low count only if it was about as large as what is missing. */
static const tl_suspect *cause_of_rows(const tl_suspect *suspects, size_t count)
{
    const tl_suspect *first = NULL, *group = NULL, *rows = NULL;
    for (const tl_suspect *each = suspects; each < suspects + count; each++) {
        if (each->cause != TL_CAUSE_ROWS)
            continue;
        if (is_kind(each, "group"))
            group = group && group->lost >= each->lost ? group : each;
        else
            first = first ?: each;
        rows = is_kind(each, "rows") ? each : rows;
    }
    if (group &&
        (!first || (first == rows && fabs(log((1 - group->lost) / (1 - rows->lost))) < 0.5)))
        return group;
    return first;
}

static bool is_known(const trial *self, uint32_t findings, const char *column)
{
    for (size_t i = 0; i < self->verdict->count; i++)
        if (findings >> i & 1 && (strcmp(self->verdict->findings[i].column, column) == 0 ||
                                  (self->others[i] && strcmp(self->others[i], column) == 0)))
            return true;
    return false;
}

static int compare_suspects(const void *left, const void *right)
{
    const tl_suspect *one = left, *other = right;
    if (one->cause != other->cause)
        return one->cause < other->cause ? -1 : 1;
    return (one->excess < other->excess) - (one->excess > other->excess)
               ?: one->number - other->number;
}

/* Keeps those of a path's findings that nothing before them accounts for. */
static void keep_causes(trial *self, tl_path_case *path, damage *known)
{
    tl_suspect *suspects = (tl_suspect *)path->suspects.data;
    size_t count = path->suspects.size / sizeof *suspects;
    if (!count)
        return;
    const tl_suspect *cause = cause_of_rows(suspects, count);
    int first_of_rows = cause ? cause->number : -1;
    qsort(suspects, count, sizeof *suspects, compare_suspects);
    for (const tl_suspect *each = suspects; each < suspects + count; each++) {
        const char *column = each->finding.column;
        if (column && is_known(self, known->columns, column))
            continue;
        if (each->cause == TL_CAUSE_ROWS) {
            if (each->number == first_of_rows && !known->rows)
                keep(self, each);
            known->rows |= each->number == first_of_rows;
        } else if (each->cause != TL_CAUSE_VALUES || !known->rows) {
            known->columns |= keep(self, each);
        }
    }
    self->rows_changed |= known->rows;
}

/* Lists the run's paths, and after them those that the latest good run had and it lacks. */
static void line_up_paths(trial *self, tl_hash_table *table)
{
    for (size_t i = 0; i < self->run->path_count; i++) {
        const tl_path_facts *path = &self->run->paths[i];
        path_history *history = entry(self, table, path->task, path->name, true);
        if (history)
            history->now = path;
    }
    self->failed |= table->count != self->run->path_count;
    for (size_t run = self->baseline->count; run-- > 0;) {
        const tl_run_facts *earlier = self->baseline->runs[run];
        for (size_t i = 0; i < earlier->path_count; i++) {
            const tl_path_facts *path = &earlier->paths[i];
            path_history *history =
                entry(self, table, path->task, path->name, run + 1 == self->baseline->count);
            if (history)
                history->past[run] = path;
        }
    }
}

static void judge_paths(trial *self)
{
    tl_hash_table table = {.value_size = sizeof(path_history)};
    line_up_paths(self, &table);
    const path_history *histories = (const path_history *)table.values.data;
    tl_path_case *paths = tl_arena_array(&self->scratch, table.count + 1, sizeof *paths);
    damage *known = tl_arena_array(&self->scratch, table.count + 1, sizeof *known);
    self->failed |= !paths || !known;
    for (size_t i = 0; i < table.count && !self->failed; i++) {
        const tl_path_facts *now = histories[i].now;
        const tl_path_facts *last = histories[i].past[self->baseline->count - 1];
        tl_path_facts absent = {now ? NULL : last->task, now ? NULL : last->name};
        tl_path_case *path = &paths[i];
        *path = (tl_path_case){self->baseline, now ?: &absent, histories[i].past,
                               .arena = &self->verdict->arena};
        known[i].rows = !now && self->rows_changed;
        for (size_t j = 0; now && j < now->input_count; j++) {
            known[i].rows |= known[now->inputs[j]].rows;
            known[i].columns |= known[now->inputs[j]].columns;
        }
        tl_judge_step(path, paths);
        tl_judge_rows(path);
        tl_judge_columns(path);
        keep_causes(self, path, &known[i]);
        self->failed |= path->suspects.failed;
        tl_buffer_free(&path->suspects);
        path->now = now;
    }
    tl_hash_table_free(&table);
}

/* A task that is slow makes those around it slow, so only the innermost is named. */
static void keep_numbers(trial *self, const tl_suspect *suspects, size_t count)
{
    const tl_suspect *slow = NULL;
    for (const tl_suspect *each = suspects; each < suspects + count; each++) {
        const char *task = each->finding.task;
        if (!is_kind(each, "duration"))
            keep(self, each);
        else if (!slow || strncmp(task, slow->finding.task, strlen(slow->finding.task)) == 0)
            slow = each;
    }
    if (slow && !self->rows_changed)
        keep(self, slow);
}

static void judge_numbers(trial *self)
{
    const tl_run_facts *run = self->run;
    tl_hash_table table = {.value_size = sizeof(number_history)};
    for (size_t i = 0; i < run->number_count; i++)
        entry(self, &table, run->numbers[i].task, run->numbers[i].name, true);
    for (size_t earlier = 0; earlier < self->baseline->count; earlier++) {
        const tl_run_facts *facts = self->baseline->runs[earlier];
        for (size_t i = 0; i < facts->number_count; i++) {
            const tl_number_facts *number = &facts->numbers[i];
            number_history *history = entry(self, &table, number->task, number->name, false);
            if (history)
                history->past[earlier] = number;
        }
    }
    tl_path_facts nameless = {0};
    tl_path_case task = {self->baseline, &nameless, .arena = &self->verdict->arena};
    for (size_t i = 0; i < run->number_count; i++) {
        const tl_number_facts *number = &run->numbers[i];
        const number_history *history = entry(self, &table, number->task, number->name, false);
        nameless.task = number->task;
        if (history)
            tl_judge_number(&task, number, history->past);
    }
    if (task.suspects.size)
        keep_numbers(self, (const tl_suspect *)task.suspects.data,
                     task.suspects.size / sizeof(tl_suspect));
    self->failed |= task.suspects.failed;
    tl_buffer_free(&task.suspects);
    tl_hash_table_free(&table);
}

/* What the log counts follows from what the paths carried, so it speaks only if they do not. The
 * first few counts say where the trouble began. */
static void judge_counts(trial *self)
{
    enum { MOST = 5 };
    if (self->rows_changed)
        return;
    tl_path_facts run = {"\\Package"};
    tl_path_case task = {self->baseline, &run, .arena = &self->verdict->arena};
    tl_judge_counts(&task, self->run);
    for (size_t i = 0; i < task.suspects.size / sizeof(tl_suspect) && i < MOST; i++)
        self->rows_changed |= keep(self, (const tl_suspect *)task.suspects.data + i) != 0;
    self->failed |= task.suspects.failed;
    tl_buffer_free(&task.suspects);
}

int tl_judge(const tl_run_facts *run, const tl_baseline *baseline, tl_verdict *verdict)
{
    *verdict = (tl_verdict){.baseline_runs = baseline->count};
    if (baseline->count < TL_VERDICT_RUNS_NEEDED)
        return 0;
    verdict->findings =
        tl_arena_array(&verdict->arena, TL_VERDICT_FINDINGS_MAX, sizeof(tl_finding));
    if (!verdict->findings)
        return -ENOMEM;
    trial self = {run, baseline, verdict};
    judge_paths(&self);
    judge_counts(&self);
    judge_numbers(&self);
    tl_buffer_free(&self.key);
    tl_arena_free(&self.scratch);
    return self.failed ? -ENOMEM : 0;
}
