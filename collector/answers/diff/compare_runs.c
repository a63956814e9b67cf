/* Findings about two runs as wholes: how they ended, and how long their tasks took. */
#include "collector/answers/diff/comparison.h"
#include "collector/answers/runs/runs.h"

static void describe_outcome(tl_store *store, const tl_value *run, tl_buffer *out)
{
    tl_buffer_add_text(out, run[TL_RUN_STATUS].text.data);
    if (run[TL_RUN_EXIT_CODE].integer || run[TL_RUN_SIGNAL].integer) {
        tl_buffer_add_text(out, ", ");
        tl_exit_words(&run[TL_RUN_EXIT_CODE], out);
    }
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT group_concat(name, ', ') FROM (SELECT DISTINCT name FROM tasks"
        " WHERE ?2 AND run = ?1 AND key <> 0 AND status IN (" TL_SQL_FAILED ", " TL_SQL_CRASHED
        ") ORDER BY name LIMIT 5)",
        tl_sql_int(run[TL_RUN_ID].integer), tl_sql_int(run[TL_RUN_FAILED_TASKS].integer));
    if (tl_store_step(store, row) && tl_sql_column_text(row, 0))
        tl_buffer_printf(out, " (%s failed)", tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
}

void tl_compare_outcomes(tl_comparison *self)
{
    tl_buffer texts[TL_SIDES] = {0};
    for (int side = 0; side < TL_SIDES; side++)
        describe_outcome(self->store, tl_table_row(&self->diff->sections[TL_DIFF_RUNS], side),
                         &texts[side]);
    const char *before = tl_buffer_text(&texts[TL_BEFORE]);
    const char *after = tl_buffer_text(&texts[TL_AFTER]);
    if (strcmp(before, after) != 0)
        tl_comparison_find(self, (tl_finding){"outcome", .weight = TL_WEIGHT_OUTCOME},
                           "the outcome changed: %s → %s", before, after);
    for (int side = 0; side < TL_SIDES; side++) {
        self->findings.failed |= texts[side].failed;
        tl_buffer_free(&texts[side]);
    }
}

/* The tasks whose time, over all their passes, halved or doubled, and moved by a second or more. */
void tl_compare_durations(tl_comparison *self)
{
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT iif(min(key = 0), 'the run', max(name)),"
        " sum(iif(run = ?1, duration, NULL)) / 1000000 AS was,"
        " sum(iif(run = ?2, duration, NULL)) / 1000000 AS now FROM tasks WHERE run IN (?1, ?2)"
        " GROUP BY package_path HAVING abs(now - was) >= 1000 AND max(now, was) >= 2 * min(now, "
        "was)"
        " ORDER BY abs(now - was) DESC LIMIT 5",
        tl_sql_int(self->request->runs[TL_BEFORE]), tl_sql_int(self->request->runs[TL_AFTER]));
    while (tl_store_step(self->store, row)) {
        int64_t before = sqlite3_column_int64(row, 1), after = sqlite3_column_int64(row, 2);
        tl_comparison_find(
            self, (tl_finding){"duration", .weight = TL_WEIGHT_DURATION, .harmless = true},
            "%s was %s: %s → %s", tl_sql_column_text(row, 0), after > before ? "slower" : "quicker",
            tl_duration_words(before).text, tl_duration_words(after).text);
    }
    tl_store_finish(self->store, row);
}
