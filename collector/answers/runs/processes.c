#include "collector/answers/runs/processes.h"

#include "collector/answers/notes.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/runs/state.h"
#include "collector/answers/words.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/wire/wire.h"

enum { PIPELINES_NAMED = 3, STAGES_COMPARED = 50, NAME_SIZE = 60 };

/* An `exec` inside another has these details on its own task. */
#define DETAILS(name)                                                                              \
    " FROM task_values v CROSS JOIN tasks t ON t.id = v.task CROSS JOIN runs r ON r.id = v.run"    \
    " WHERE v.run = ?3 AND v.kind = 2 AND v.name = '" name "' AND v.value NOT NULL"

int64_t tl_run_wait_read(tl_store *store, int64_t run, tl_buffer *sentences)
{
    /* clang-format off */
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT v.value, max(0," TL_SQL_DURATION("t") " - ((SELECT value FROM task_values WHERE"
        " run = ?3 AND task = t.id AND kind = 2 AND name = '" TL_WAIT_CLOCK_DETAIL "')"
        " - t.start_clock) / 1000000)" DETAILS(TL_WAIT_DETAIL)
        " AND (t.status = " TL_SQL_RUNNING " OR r.status NOT IN (" TL_SQL_RUNNING ", " TL_SQL_SUCCEEDED "))"
        " ORDER BY t.id DESC LIMIT 1",
        TL_SQL_HERE_AND_NOW, tl_sql_int(run));
    /* clang-format on */
    int64_t waited = tl_store_step(store, row) ? sqlite3_column_int64(row, 1) : -1;
    if (waited >= 0)
        tl_buffer_add_text(sentences, tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
    return waited;
}

static const char *wait_lead(tl_store *store, int64_t run)
{
    return tl_run_is_live(store, run) ? "For the last" : "For its last";
}

void tl_processes_summarise(tl_store *store, int64_t run, tl_buffer *out)
{
    tl_buffer text = {0};
    int64_t waited = tl_run_wait_read(store, run, &text);
    const char *first = tl_buffer_text(&text);
    if (waited >= 0)
        tl_buffer_printf(out, " %s %s: %.*s.", wait_lead(store, run),
                         tl_duration_words(waited).text, (int)strcspn(first, "\n"), first);
    tl_buffer_free(&text);
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT v.value, ?1, ?2" DETAILS(TL_ERREXIT_DETAIL) " ORDER BY t.id DESC LIMIT 1",
        TL_SQL_HERE_AND_NOW, tl_sql_int(run));
    if (tl_store_step(store, row))
        tl_buffer_printf(out, " `set -e` stopped it %s.", tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
}

/* Of the stages that ran at once under one parent, only the worst is named. */
static void note_held_up(tl_table *notes, tl_store *store, int64_t run)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "WITH held AS MATERIALIZED (SELECT t.id, t.name, parent, t.duration, t.start_clock AS "
        "start,"
        " min(t.duration / 1e6, v.value * 1000) AS time" DETAILS(
            TL_HELD_UP_DETAIL) " AND t.duration NOT NULL ORDER BY time DESC LIMIT ?1)"
                               " SELECT name, max(time), duration / 1000000 FROM held h WHERE NOT "
                               "EXISTS"
                               " (SELECT 1 FROM held WHERE parent = h.parent AND time > h.time"
                               "  AND start < h.start + h.duration AND h.start < start + duration)"
                               " GROUP BY name ORDER BY 2 DESC LIMIT ?2",
        tl_sql_int(STAGES_COMPARED), tl_sql_int(PIPELINES_NAMED), tl_sql_int(run));
    while (tl_store_step(store, row)) {
        tl_span whole = tl_sql_column_span(row, 0), name = tl_utf8_first(whole, NAME_SIZE);
        tl_note(notes, "info", "the stage `%.*s%s` held its pipeline up, for about %s of its %s",
                (int)name.size, name.data, name.size < whole.size ? "…" : "",
                tl_duration_words(sqlite3_column_int64(row, 1)).text,
                tl_duration_words(sqlite3_column_int64(row, 2)).text);
    }
    tl_store_finish(store, row);
}

void tl_note_processes(tl_table *notes, tl_store *store, int64_t run, size_t skipped)
{
    tl_buffer text = {0};
    (void)tl_run_wait_read(store, run, &text);
    const char *lead = tl_run_is_live(store, run) ? "" : "at the end, ";
    for (const char *at = tl_buffer_text(&text), *end; *at; at = end + (*end != '\0')) {
        end = strchrnul(at, '\n');
        if (skipped)
            skipped--;
        else
            tl_note(notes, "warning", "%s%.*s", lead, (int)(end - at), at);
    }
    tl_buffer_free(&text);
    note_held_up(notes, store, run);
}
