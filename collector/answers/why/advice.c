#include "collector/answers/why/advice.h"

#include <signal.h>

#include "collector/answers/diff/code.h"
#include "collector/answers/log/events.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/findings.h"
#include "collector/answers/runs/processes.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/runs/taps.h"
#include "collector/answers/runs/verdict_notes.h"
#include "collector/answers/why/steps.h"
#include "collector/answers/why/unusual.h"
#include "proto/base/escape.h"

/* Given an exit code with the signal after it. A shell passes a signal on as a code. */
static bool is_kill(const tl_value *exit)
{
    return exit[1].integer == SIGKILL || exit[0].integer == 128 + SIGKILL;
}

bool tl_why_was_killed(const tl_why *self)
{
    const tl_value *task = tl_why_first(self, TL_WHY_TASK);
    return is_kill(&tl_why_first(self, TL_WHY_RUN)[TL_RUN_EXIT_CODE]) ||
           (task && is_kill(&task[TL_CULPRIT_EXIT_CODE]));
}

/* ---- Notes ---- */

static void note_memory(tl_why *self)
{
    tl_table *notes = &self->tables[TL_WHY_NOTES];
    const tl_value *evidence = &tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_MEMORY];
    if (!evidence->null)
        tl_note(notes, "error", "it ran out of memory: %s", evidence->text.data);
    else if (tl_why_was_killed(self))
        tl_note(notes, "info",
                "SIGKILL alone does not say who sent it: a timeout, a scheduler, a person or the "
                "kernel. Nothing recorded points to memory");
    else if (tl_run_is(tl_why_first(self, TL_WHY_RUN), TAPLINE__STATUS__CRASHED))
        tl_note(notes, "info",
                "nothing saw how the process ended; under `tapline exec` its signal is recorded");
}

static void note_onset(tl_why *self, tl_store *store, int64_t onset)
{
    sqlite3_stmt *row =
        tl_store_select(store,
                        "SELECT strftime('%Y-%m-%d %H:%M:%S', coalesce(start_time, created_time)"
                        " / 1000000000, 'unixepoch', 'localtime') FROM runs WHERE id = ?",
                        tl_sql_int(onset));
    if (tl_store_step(store, row))
        tl_note(&self->tables[TL_WHY_NOTES], "warning",
                "it has been like this since run %lld, which started %s", (long long)onset,
                tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
}

static void note_history(tl_why *self, tl_store *store)
{
    tl_table *notes = &self->tables[TL_WHY_NOTES];
    const tl_value *compared = &tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_COMPARED];
    const tl_value *latest = tl_why_first(self, TL_WHY_SAME_CAUSE);
    long long count = compared->integer;
    int64_t onset = tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_ONSET].integer;
    if (tl_why_is_only_unusual(self) && onset != tl_why_run(self))
        note_onset(self, store, onset);
    else if (latest)
        tl_note(notes, "warning",
                "this has happened before, last in run %lld (%zu of %lld earlier %s)",
                (long long)latest[TL_RUN_ID].integer, self->tables[TL_WHY_SAME_CAUSE].rows, count,
                count == 1 ? "run" : "runs");
    else if (count == 1)
        tl_note(notes, "info", "this is new: it did not happen in the run before");
    else if (count)
        tl_note(notes, "info", "this is new: it did not happen in the %lld runs before", count);
    else if (!compared->null)
        tl_note(notes, "info", "there is no earlier run to compare with");
}

static void note_code(tl_why *self)
{
    tl_buffer changes = {0};
    bool in_files = tl_code_changes_describe(&self->tables[TL_WHY_CODE], &changes);
    if (changes.size)
        tl_note(&self->tables[TL_WHY_NOTES], in_files ? "warning" : "info",
                "the %s differs from run %lld, the last good one: %s",
                in_files ? "code" : "repository",
                (long long)tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_BASELINE].integer,
                tl_buffer_text(&changes));
    tl_buffer_free(&changes);
}

static bool has_changes(const tl_why *self)
{
    return self->tables[TL_WHY_PARAMETERS].rows || self->tables[TL_WHY_VARIABLES].rows ||
           self->tables[TL_WHY_SURROUNDINGS].rows;
}

static void note_run(tl_why *self, tl_store *store)
{
    tl_table *notes = &self->tables[TL_WHY_NOTES];
    const tl_value *run = tl_why_first(self, TL_WHY_RUN);
    long long baseline = tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_BASELINE].integer;
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT stopped_by FROM runs WHERE id = ? AND stopped_by NOT NULL",
                        tl_sql_int(run[TL_RUN_ID].integer));
    if (tl_store_step(store, row))
        tl_note(notes, "info", "%s stopped it with `tapline stop`", tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
    if (baseline && self->tables[TL_WHY_PARAMETERS].rows == 0 && tl_run_went_wrong(run) &&
        !tl_run_is_unusual(run))
        tl_note(notes, "info", "no parameter differs from run %lld, the last good one", baseline);
    if (!tl_run_is_unusual(run) && !tl_run_went_wrong(run))
        tl_note_verdict(notes, run);
    if (tl_run_is_unusual(run) && baseline && !has_changes(self))
        tl_note(notes, "info",
                "its parameters, variables and host are those of run %lld, the last good one",
                baseline);
    tl_note_mark(notes, run);
    tl_buffer loss = {0};
    tl_run_explain_loss(run, &loss);
    tl_note_take(notes, "warning", &loss);
}

/* Returns whether the last rows may lack the bad one. */
static bool note_rows(tl_why *self, const tl_value *path)
{
    tl_table *notes = &self->tables[TL_WHY_NOTES];
    if (path[TL_NEAR_ROWS].integer == 0)
        return false;
    if (self->rows[0].table.rows == 0) {
        tl_note(notes, "info", "no last rows are stored: %s",
                tl_run_has_ended(tl_why_first(self, TL_WHY_RUN))
                    ? "they were turned off, or have been pruned"
                    : "they come when the run ends");
        return true;
    }
    if (!path[TL_NEAR_BAD_ROW].null || strcmp(path[TL_NEAR_SIDE].text.data, "out of") == 0 ||
        self->kept_every_row || tl_why_first(self, TL_WHY_LIKELY))
        return false;
    /* A job may crash on a row. But nothing ties a silent exit to rows that were not going into the
     * step that failed. */
    const tl_value *run = tl_why_first(self, TL_WHY_RUN);
    if (run[TL_RUN_EXIT_CODE].integer && !run[TL_RUN_SIGNAL].integer &&
        !tl_why_first(self, TL_WHY_ERROR) && strcmp(path[TL_NEAR_SIDE].text.data, "on") == 0)
        return false;
    if (path[TL_NEAR_PIPED].boolean)
        tl_note(notes, "warning",
                "a pipe runs ahead of its reader, so a bad row may be earlier than these");
    else if (path[TL_NEAR_LAST_BATCH].integer > 1)
        tl_note(notes, "warning",
                "the last %lld rows came as one batch, so a bad row may be earlier than the last",
                (long long)path[TL_NEAR_LAST_BATCH].integer);
    return path[TL_NEAR_PIPED].boolean || path[TL_NEAR_LAST_BATCH].integer > 1;
}

/* ---- Commands ---- */

/* `words` ends with NULL. */
static void suggest_words(tl_why *self, const char *purpose, const char *const *words)
{
    tl_table *commands = &self->tables[TL_WHY_COMMANDS];
    tl_buffer text = {0};
    tl_buffer_add_text(&text, "tapline");
    for (; *words; words++) {
        tl_buffer_add(&text, " ", **words != '\0');
        if (**words)
            tl_shell_quote(*words, &text);
    }
    tl_table_add(commands, (tl_value[]){{.text = tl_buffer_span(&text)}, tl_text_value(purpose)});
    commands->cells.failed |= text.failed;
    tl_buffer_free(&text);
}

/* Empty words are left out. */
#define SUGGEST(self, purpose, ...)                                                                \
    suggest_words(self, purpose, (const char *const[]){__VA_ARGS__, NULL})

static const char *number(tl_why *self, int64_t value)
{
    return tl_arena_printf(&self->arena, "%lld", (long long)value) ?: "";
}

/* What --task needs, which is nothing for the run itself. */
static const char *task_option(const char *package_path)
{
    return strcmp(package_path, "\\Package") == 0 ? "" : package_path;
}

static void suggest_tap(tl_why *self, const char *purpose, const char *when, const char *path)
{
    const char *package = tl_why_first(self, TL_WHY_RUN)[TL_RUN_FULL_NAME].text.data;
    SUGGEST(self, purpose, "tap", "add", when, *package == '-' ? "--" : "", package, path);
}

static void suggest_rows(tl_why *self, tl_store *store, const tl_value *path, bool may_be_earlier)
{
    const tl_value *run = tl_why_first(self, TL_WHY_RUN);
    const char *id = number(self, run[TL_RUN_ID].integer);
    const char *name = path[TL_NEAR_ID_STRING].text.data;
    const char *task = task_option(path[TL_NEAR_PACKAGE_PATH].text.data);
    const char *option = *task ? "--task" : "";
    int64_t tap = tl_store_int(
        store,
        "SELECT t.id FROM taps t CROSS JOIN captures c ON c.tap = t.id WHERE t.run = ? AND c.path "
        "= ?"
        " AND NOT t.pruned AND c.kept = c.seen AND c.kept > 0 ORDER BY c.kept DESC LIMIT 1",
        tl_sql_int(run[TL_RUN_ID].integer), tl_sql_int(path[TL_NEAR_ID].integer));

    if (self->rows[0].table.rows > 0)
        SUGGEST(self, "the last rows, in full", "export", id, name, option, task, "--at-failure");
    if (may_be_earlier && tap)
        SUGGEST(self, "the rows that its tap kept", "export", id, name, option, task, "--tap",
                number(self, tap));
    else if (may_be_earlier)
        suggest_tap(self, "keep every row of its next run", "--next", name);
}

static void suggest_likely_row(tl_why *self, const tl_value *row)
{
    const char *task = task_option(row[TL_LIKELY_PACKAGE_PATH].text.data);
    SUGGEST(self, "that row alone", "export", number(self, tl_why_run(self)),
            row[TL_LIKELY_ID_STRING].text.data, *task ? "--task" : "", task, "--at-failure",
            "--offset", number(self, row[TL_LIKELY_OFFSET].integer), "-n1", "--original");
}

/* The input of an unusual run may be gone, so these look at what was kept. */
static void suggest_for_findings(tl_why *self, tl_store *store)
{
    const tl_value *finding = tl_why_first(self, TL_WHY_FINDINGS);
    const tl_value *verdict = tl_why_first(self, TL_WHY_VERDICT);
    const char *id = number(self, tl_why_run(self));
    if (tl_why_first(self, TL_WHY_RUN)[TL_RUN_MARK].null)
        SUGGEST(self, "if the run was right after all", "mark", id, "good");
    if (verdict[TL_VERDICT_BASELINE].null)
        SUGGEST(self, "its findings, tasks and row counts", "report", id);
    else
        SUGGEST(self, "all that differs from the last good run", "diff", id);
    int64_t tap = 0;
    finding = tl_why_find_check(self, store, &tap) ?: finding;
    if (finding[TL_UNUSUAL_PATH].null)
        return;

    tl_row_source source = {tl_why_run(self), tl_finding_path(finding)};
    const char *name = source.path.id_string, *task = task_option(source.path.package_path);
    tap = tap
              ?: tl_store_int(store,
                              "SELECT tap, ?4 FROM taps t CROSS JOIN captures c ON c.tap = t.id"
                              " WHERE t.run = ?1 AND NOT t.pruned AND c.path IN " TL_SOURCE_PATHS
                              " GROUP BY tap HAVING sum(kept) > 0 ORDER BY sum(kept) DESC",
                              TL_SOURCE_VALUES(&source));
    const tl_value *examples = tl_why_first(self, TL_WHY_EXAMPLES);
    if (!tap && examples && examples[TL_EXAMPLES_ARE_LAST].boolean)
        SUGGEST(self, "the last rows, in full", "export", id, name, *task ? "--task" : "", task,
                "--at-failure");
    if (tap)
        SUGGEST(self, "the rows that its tap kept", "export", id, name, *task ? "--task" : "", task,
                "--tap", number(self, tap));
    else if (!tl_taps_stand_on(store, source.run, name))
        suggest_tap(self, "keep the rows of such a run", "--always", name);
}

static void suggest(tl_why *self, tl_store *store, bool may_be_earlier)
{
    const tl_value *run = tl_why_first(self, TL_WHY_RUN), *path = tl_why_first(self, TL_WHY_PATHS);
    const char *id = number(self, run[TL_RUN_ID].integer);
    if (tl_run_is(run, TAPLINE__STATUS__CREATED)) {
        SUGGEST(self, "start it", "start", id);
    } else if (tl_run_is(run, TAPLINE__STATUS__RUNNING)) {
        SUGGEST(self, "see whether it is slow, stalled or held", "top");
        SUGGEST(self, "follow it to its end", "report", id, "--follow");
    } else if (tl_run_went_wrong(tl_why_first(self, TL_WHY_RUN))) {
        SUGGEST(self, "every message", "log", id);
        if (path)
            suggest_rows(self, store, path, may_be_earlier);
        if (tl_why_first(self, TL_WHY_LIKELY))
            suggest_likely_row(self, tl_why_first(self, TL_WHY_LIKELY));
    } else if (tl_why_is_only_unusual(self)) {
        suggest_for_findings(self, store);
    } else {
        SUGGEST(self, "its tasks, times and row counts", "report", id);
        if (!tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_BASELINE].null)
            SUGGEST(self, "what changed since the last good run", "diff", id);
    }
}

void tl_why_advise(tl_why *self, tl_store *store)
{
    const tl_value *path = tl_why_first(self, TL_WHY_PATHS);
    bool may_be_earlier =
        path && tl_run_went_wrong(tl_why_first(self, TL_WHY_RUN)) && note_rows(self, path);
    tl_note_processes(&self->tables[TL_WHY_NOTES], store, tl_why_run(self), 1);
    note_memory(self);
    tl_why_note_steps(self, store);
    note_code(self);
    note_history(self, store);
    note_run(self, store);
    suggest(self, store, may_be_earlier);
}
