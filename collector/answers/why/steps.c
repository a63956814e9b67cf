#include "collector/answers/why/steps.h"

#include "collector/answers/notes.h"
#include "collector/answers/verdict/finding.h"

enum { MOST_STEPS = 3 };

void tl_why_note_steps(tl_why *self, tl_store *store)
{
    tl_table *notes = &self->tables[TL_WHY_NOTES];
    bool compared =
        tl_why_first(self, TL_WHY_RUN)[TL_RUN_BASELINE_RUNS].integer >= TL_VERDICT_RUNS_NEEDED;
    int64_t baseline =
        compared ? tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_BASELINE].integer : 0;
    sqlite3_stmt *row = tl_store_select(
        store,
        "WITH steps AS (SELECT id, task, substr(name, 6) AS name, value FROM task_values"
        "  WHERE run = ?1 AND kind = 2 AND name GLOB 'path *')"
        " SELECT s.name, s.value, m.value, (SELECT min(position) FROM findings f WHERE f.run = ?1"
        "  AND f.task = t.package_path AND (f.path = 'Paths[' || s.name || '.Output]'"
        "  OR f.path IS NULL AND instr(f.figure, s.name || ': ') = 1)) AS finding"
        " FROM steps s CROSS JOIN tasks t ON t.id = s.task LEFT JOIN task_values m"
        "  ON m.run = ?1 AND m.task = s.task AND m.kind = 2 AND m.name = 'merge ' || s.name"
        " WHERE finding = 1 OR m.value NOT NULL AND (finding OR NOT EXISTS ("
        "  SELECT 1 FROM task_values WHERE run = ?2 AND kind = 2 AND name = m.name))"
        " ORDER BY finding NULLS LAST, s.id LIMIT ?3",
        tl_sql_int(tl_why_run(self)), tl_sql_int(baseline), tl_sql_int(MOST_STEPS));
    while (tl_store_step(store, row)) {
        const char *name = tl_sql_column_text(row, 0), *pairing = tl_sql_column_text(row, 2);
        tl_note(notes, "info", "%s is made at %s", name, tl_sql_column_text(row, 1) ?: "");
        if (pairing)
            tl_note(notes, sqlite3_column_int(row, 3) ? "warning" : "info", "in that merge, %s",
                    pairing);
    }
    tl_store_finish(store, row);
}
